package dev.fence4j;

import dev.fence4j.spi.Mechanism;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** The evidence that a backend works on this machine, or why it does not. Immutable. */
public final class Check {
  private final String backend;
  private final List<Path> admitted;
  private final Mechanism mechanism;
  private final Set<Guarantee> guarantees;
  private final List<String> trial;
  private final Optional<FenceException> failure;
  private final List<List<String>> installCommands;

  Check(
      String backend,
      List<Path> admitted,
      Mechanism mechanism,
      Set<Guarantee> guarantees,
      List<String> trial,
      Optional<FenceException> failure,
      List<List<String>> installCommands) {
    this.backend = backend;
    this.admitted = List.copyOf(admitted);
    this.mechanism = mechanism;
    this.guarantees = Set.copyOf(guarantees);
    this.trial = List.copyOf(trial);
    this.failure = failure;
    this.installCommands = installCommands.stream().<List<String>>map(List::copyOf).toList();
  }

  /** The backend's id. */
  public String backend() {
    return backend;
  }

  /** Whether launches can use this backend. */
  public boolean usable() {
    return failure.isEmpty();
  }

  /** The programs and folders of the mechanism that passed admission. */
  public List<Path> admitted() {
    return admitted;
  }

  /** The mechanism's version, if it was found and has one. */
  public Optional<String> version() {
    return mechanism.version();
  }

  /** Whether the backend was tested with this version. An untested one is used all the same. */
  public boolean versionTested() {
    return mechanism.versionTested();
  }

  /** What the backend keeps on this machine. */
  public Set<Guarantee> guarantees() {
    return guarantees;
  }

  /** What a passed trial showed, a line each. Empty if it failed, or nothing is enforced. */
  public List<String> trial() {
    return trial;
  }

  /** The cause and the remedy, if the backend is not usable. */
  public Optional<FenceException> failure() {
    return failure;
  }

  /**
   * The commands that would install a missing mechanism, in order, each as an argv. Fence never
   * runs them: they act with all that the account can do, so a person must approve them.
   */
  public List<List<String>> installCommands() {
    return installCommands;
  }

  Check failedBy(FenceException cause) {
    return new Check(
        backend, admitted, mechanism, guarantees, List.of(), Optional.of(cause), List.of());
  }

  Mechanism mechanism() {
    return mechanism;
  }

  @Override
  public String toString() {
    return backend
        + version().map(version -> " " + version).orElse("")
        + ": "
        + failure.map(Throwable::getMessage).orElse("usable");
  }
}
