package dev.fence4j;

import dev.fence4j.internal.host.Programs;
import dev.fence4j.internal.host.RealPaths.Found;
import dev.fence4j.internal.host.RealPaths.Resolved;
import dev.fence4j.internal.net.HostRules;
import dev.fence4j.internal.policy.PolicyResolver;
import dev.fence4j.internal.policy.ResolvedFiles;
import dev.fence4j.internal.util.Text;
import dev.fence4j.spi.Access;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** A policy and a command with their paths resolved, before a backend is chosen. */
record Draft(
    Host host,
    Policy policy,
    Command command,
    Path folder,
    ResolvedFiles files,
    HostRules hosts,
    boolean trial,
    Path directory,
    Optional<Path> program) {
  private static final String TEMPORARY = "tmp";

  static Draft resolve(Host host, Policy policy, Command command, List<Path> exempt)
      throws FenceException {
    Path folder = host.state().nextFolder();
    return host.state()
        .placeholders()
        .whileSteady(() -> resolve(host, policy, command, exempt, folder));
  }

  private static Draft resolve(
      Host host, Policy policy, Command command, List<Path> exempt, Path folder)
      throws FenceException {
    PolicyResolver resolver = host.resolver(policy, exempt);
    resolver.grantTemporaryFolder(folder.resolve(TEMPORARY));
    Resolved directory = resolver.locate(command.directory());
    if (directory.found() != Found.FOLDER) {
      throw new FenceException(
          FenceException.BAD_PATH,
          "The working directory " + Text.quoted(command.directory()) + " is not a folder.",
          "Create it, or give another with withDirectory.");
    }
    Optional<Path> program = locateProgram(host, command, resolver);
    return new Draft(
        host,
        policy,
        command,
        folder,
        resolver.finish(),
        HostRules.parse(policy.allowedHosts(), policy.deniedHosts()),
        !exempt.isEmpty(),
        directory.real(),
        program);
  }

  private static Optional<Path> locateProgram(Host host, Command command, PolicyResolver resolver) {
    String name = command.argv().get(0);
    String searchPath = command.settings().environment.getOrDefault("PATH", host.searchPath());
    try {
      Optional<Path> named =
          name.contains("/")
              ? Optional.of(command.directory().resolve(name))
              : Programs.onPath(name, searchPath);
      return named.isEmpty()
          ? named
          : Optional.of(resolver.locate(named.get()))
              .filter(file -> file.found() == Found.FILE)
              .map(Resolved::real);
    } catch (FenceException | InvalidPathException unusableName) {
      // The child reports it, with the status that a shell would give.
      return Optional.empty();
    }
  }

  boolean hasLostADeniedPath() {
    return files.regions().stream()
        .filter(region -> region.exists() && region.access() != Access.WRITE)
        .anyMatch(region -> Files.notExists(region.path()));
  }

  String launchId() {
    return host.state().launchId(folder);
  }

  Path temporaryFolder() {
    return folder.resolve(TEMPORARY);
  }

  boolean needsProxy() {
    return !policy.allowsAllNetwork()
        && (policy.mode() == Mode.MONITOR || !hosts.allowed().isEmpty());
  }

  /** The guarantees that a backend must keep for this launch, tolerated ones included. */
  Set<Guarantee> needs() {
    Set<Guarantee> needs = new LinkedHashSet<>(policy.required());
    if (command.settings().terminal) {
      needs.add(Guarantee.TERMINAL);
    }
    if (policy.mode() == Mode.MONITOR) {
      needs.add(Guarantee.MONITOR);
      return needs;
    }
    needs.addAll(
        List.of(
            Guarantee.WRITES_CONFINED,
            Guarantee.METADATA_CONFINED,
            Guarantee.READ_DENY,
            Guarantee.HOST_SOCKETS_CLOSED,
            Guarantee.SIGNALS_CONFINED,
            policy.allowsAllNetwork() ? Guarantee.OPEN_NETWORK : Guarantee.NETWORK_CLOSED));
    if (files.hasNestedDeny()) {
      needs.add(Guarantee.NESTED_DENY);
    }
    if (!files.pinnedLinks().isEmpty()) {
      needs.add(Guarantee.LINKED_DENY);
    }
    if (policy.confinesReads()) {
      needs.add(Guarantee.READS_CONFINED);
    }
    if (needsProxy()) {
      needs.add(Guarantee.HOST_LIST);
    }
    if (policy.allowsAllNetwork() && !hosts.denied().isEmpty()) {
      needs.add(Guarantee.OPEN_NETWORK_DENY);
    }
    return needs;
  }

  boolean watch() {
    return command.settings().watch || policy.mode() == Mode.MONITOR;
  }
}
