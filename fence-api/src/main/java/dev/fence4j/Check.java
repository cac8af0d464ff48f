package dev.fence4j;

import dev.fence4j.internal.boundary.BackendCheck;
import dev.fence4j.spi.Mechanism;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** The evidence that a backend works on this machine, or why it does not. Immutable. */
public final class Check {
  private final BackendCheck check;

  Check(BackendCheck check) {
    this.check = check;
  }

  /** The backend's id. */
  public String backend() {
    return check.backend();
  }

  /** Whether launches can use this backend. */
  public boolean usable() {
    return check.usable();
  }

  /** The programs and folders of the mechanism that passed admission. */
  public List<Path> admitted() {
    return check.admitted();
  }

  /** The mechanism's version, if it was found and has one. */
  public Optional<String> version() {
    return check.mechanism().version();
  }

  /** Whether the backend was tested with this version. An untested one is used all the same. */
  public boolean versionTested() {
    return check.mechanism().versionTested();
  }

  /** What the backend keeps on this machine. */
  public Set<Guarantee> guarantees() {
    return check.guarantees();
  }

  /**
   * What keeps limits on this machine, such as {@code cgroup v2}, in words that may change. {@link
   * #guarantees} says which limits those are.
   */
  public Optional<String> limitMechanism() {
    return check.mechanism().fact(Mechanism.LIMITS);
  }

  /** What a passed trial showed, a line each. Empty if it failed, or nothing is enforced. */
  public List<String> trial() {
    return check.trial();
  }

  /** The cause and the remedy, if the backend is not usable. */
  public Optional<FenceException> failure() {
    return check.failure();
  }

  /**
   * The commands that would install a missing mechanism, in order, each as an argv. Fence never
   * runs them: they act with all that the account can do, so a person must approve them.
   */
  public List<List<String>> installCommands() {
    return check.installCommands();
  }

  @Override
  public String toString() {
    return backend()
        + version().map(version -> " " + version).orElse("")
        + ": "
        + failure().map(Throwable::getMessage).orElse("usable");
  }
}
