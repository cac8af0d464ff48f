package dev.fence4j.internal.boundary;

import dev.fence4j.FenceException;
import dev.fence4j.Guarantee;
import dev.fence4j.spi.Mechanism;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** The values of a {@code Check}, and the mechanism that the backend found. */
public record BackendCheck(
    String backend,
    List<Path> admitted,
    Mechanism mechanism,
    Set<Guarantee> guarantees,
    List<String> trial,
    Optional<FenceException> failure,
    List<List<String>> installCommands) {
  public BackendCheck {
    guarantees = Set.copyOf(guarantees);
    installCommands = installCommands.stream().<List<String>>map(List::copyOf).toList();
  }

  public boolean usable() {
    return failure.isEmpty();
  }

  public BackendCheck failedBy(FenceException cause) {
    return new BackendCheck(
        backend, admitted, mechanism, guarantees, List.of(), Optional.of(cause), List.of());
  }

  /** A warning, if the backend was not tested with this version of its mechanism. */
  public Optional<String> untestedVersion() {
    List<String> tested = mechanism.testedVersions();
    String end = tested.isEmpty() ? "." : ", only with " + String.join(" and ", tested) + ".";
    return mechanism
        .version()
        .filter(version -> !mechanism.versionTested())
        .map(version -> "Fence was not tested with " + backend + " " + version + end);
  }
}
