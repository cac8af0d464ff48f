package dev.fence4j.spi;

import dev.fence4j.FenceException;
import dev.fence4j.Guarantee;
import dev.fence4j.Mode;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * A backend: one mechanism that enforces a policy. Found by {@link java.util.ServiceLoader}, or
 * given to the sandbox's builder. Must be thread-safe, and cheap to construct.
 *
 * <p>A backend only renders. The core resolves the policy, runs the trial, writes the files,
 * spawns, stops and cleans up.
 */
public interface Fence {
  /** The name that selects this backend. */
  String id();

  /** False on an operating system that never has the mechanism: there it is used only by name. */
  default boolean suitsThisSystem() {
    return true;
  }

  /**
   * Finds the mechanism on this machine. It must {@linkplain CheckRequest#admit admit} each program
   * before running it. The result is kept until an admitted file changes.
   *
   * @throws FenceException with the cause and the exact remedy, if the mechanism cannot be used
   */
  Mechanism check(CheckRequest request) throws FenceException;

  /**
   * The commands that would install what {@link #check} found missing, each as an argv, for a
   * person to approve. Nothing in Fence's library runs them.
   */
  default List<List<String>> installCommands(CheckRequest request) {
    return List.of();
  }

  /**
   * What the backend keeps with this mechanism. Anything unlisted is a gap. For a plan on a machine
   * that lacks the mechanism, it is given {@link Mechanism#ABSENT}.
   */
  Set<Guarantee> guarantees(Mechanism mechanism);

  /** A sentence on how to get a guarantee that this backend lacks, for the refusal. */
  default Optional<String> remedy(Guarantee gap, Mechanism mechanism) {
    return Optional.empty();
  }

  /** Renders one launch, with no side effect: a plan calls this too. */
  Wrapping wrap(WrapRequest request) throws FenceException;

  /**
   * Whether a protected path must exist to be protected, so that the core must make it. None is
   * made where the backend keeps {@link Guarantee#LASTING_DENY}.
   */
  default boolean needsPlaceholders() {
    return false;
  }

  /**
   * Whether the child has the host's files. A container does not, so it inherits no variable that
   * names a place on the host, such as {@code JAVA_HOME}.
   */
  default boolean sharesHostFiles() {
    return true;
  }

  /**
   * Whether an enforced command that starts in this directory can make files in {@code /tmp}. If
   * not, each JVM is pointed at the temporary folder, and says so on standard error.
   */
  default boolean hasWritableTmp(Mechanism mechanism, FileRules files, Path directory) {
    return false;
  }

  /** How the child reaches the proxy in this mode. */
  default ProxyRoute proxyRoute(Mode mode) {
    return ProxyRoute.PORT;
  }

  /**
   * False only for a stand-in that a host's tests pass to the builder. It is spared the trial, its
   * plans say that nothing is enforced, and discovery never offers it.
   */
  default boolean enforces() {
    return true;
  }
}
