package dev.fence4j.internal.boundary;

import dev.fence4j.FenceException;
import dev.fence4j.Guarantee;
import dev.fence4j.Mode;
import dev.fence4j.Policy;
import dev.fence4j.ResourceLimits;
import dev.fence4j.internal.host.ExtendedRequest;
import dev.fence4j.internal.host.ExtendedRequest.Purpose;
import dev.fence4j.internal.host.FileNames;
import dev.fence4j.internal.host.GitLocations;
import dev.fence4j.internal.host.GitVariables;
import dev.fence4j.internal.net.HostPattern;
import dev.fence4j.internal.net.HostRules;
import dev.fence4j.internal.net.HttpRules;
import dev.fence4j.internal.net.LiveHosts;
import dev.fence4j.internal.policy.ResolvedFiles;
import dev.fence4j.internal.process.CommandSpec;
import dev.fence4j.internal.state.State;
import dev.fence4j.spi.Mechanism;
import dev.fence4j.spi.Relay;
import java.net.SocketAddress;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;

/** What a backend is asked to render: one command in a boundary. */
record BackendRequest(
    @Override String launchId,
    @Override boolean isTrial,
    @Override Mechanism mechanism,
    @Override Mode mode,
    @Override ResolvedFiles files,
    @Override Set<Guarantee> required,
    @Override Set<Guarantee> tolerated,
    @Override ResourceLimits limits,
    @Override boolean openNetwork,
    @Override List<String> allowedHosts,
    @Override List<String> deniedHosts,
    @Override Optional<SocketAddress> proxy,
    @Override List<Relay> relays,
    @Override List<String> argv,
    @Override Optional<Path> program,
    @Override Path directory,
    @Override Map<String, String> environment,
    @Override Set<String> givenVariables,
    @Override boolean terminal,
    @Override boolean watch,
    @Override Path folder,
    @Override Path temporaryFolder,
    @Override GitLocations gitLocations,
    @Override Purpose purpose,
    @Override Policy policy,
    @Override LiveHosts hosts,
    @Override HttpRules httpRules,
    @Override Map<String, Integer> redirects,
    State state)
    implements ExtendedRequest {
  static BackendRequest of(ResolvedCommand command, SelectedBackend backend, Placement placement)
      throws FenceException {
    if (placement.purpose() != Purpose.SESSION_COMMAND) {
      KeyVariables.check(backend);
    }
    Optional<ProxyRouting> routing = placement.routing();
    Path folder = placement.folder();
    HostRules hosts = placement.hosts().get();
    BoundarySpec boundary = backend.spec();
    Policy policy = boundary.policy();
    State state = boundary.context().state();
    CommandSpec spec = command.spec();
    ResolvedFiles files = boundary.resolved().files().withLinks(command.links());
    Set<String> given = new HashSet<>(spec.environment().keySet());
    given.addAll(spec.inherited());
    HttpRules http = boundary.resolved().http();
    http.keys().forEach(key -> given.add(key.variable));
    // Where loopback is shared, a backend would let the child connect to these past the proxy.
    Predicate<HostPattern> isWithheld =
        entry ->
            entry.isLoopback()
                && routing.isPresent()
                && ProxyRouting.sharesLoopback(backend)
                && http.coversLoopback(entry.port());
    Map<String, String> environment = ChildEnvironment.of(backend, command, files, routing, folder);
    return new BackendRequest(
        state.launchId(folder),
        boundary.isTrial(),
        backend.check().mechanism(),
        policy.mode(),
        files,
        policy.required(),
        policy.tolerated(),
        policy.limits(),
        policy.allowsAllNetwork(),
        hosts.allowed().stream().filter(isWithheld.negate()).map(HostPattern::toString).toList(),
        hosts.denied().stream().map(HostPattern::toString).toList(),
        routing.map(ProxyRouting::proxy),
        routing.map(ProxyRouting::relays).orElse(List.of()),
        http.keys().isEmpty()
            ? spec.argv()
            : spec.argv().stream().map(word -> KeyVariables.hide(backend, word)).toList(),
        command.program(),
        command.directory(),
        policy.mode() == Mode.ENFORCE && backend.fence().enforces()
            ? withGitSettings(environment, files.git().overrides())
            : environment,
        Set.copyOf(given),
        spec.terminal(),
        boundary.watches(spec),
        folder,
        boundary.temporaryFolder(),
        GitLocations.of(boundary.context().environment(), spec.environment()),
        placement.purpose(),
        policy,
        placement.hosts(),
        http,
        routing.map(ProxyRouting::redirects).orElse(Map.of()),
        state);
  }

  /** A setting that the command has in its variables stays. */
  private static Map<String, String> withGitSettings(
      Map<String, String> variables, Map<String, String> settings) {
    if (settings.isEmpty()) {
      return variables;
    }
    Map<String, String> all = new TreeMap<>(variables);
    for (Map.Entry<String, String> setting : settings.entrySet()) {
      if (variables.values().stream().noneMatch(setting.getKey()::equalsIgnoreCase)) {
        GitVariables.add(all, setting.getKey(), setting.getValue());
      }
    }
    return Collections.unmodifiableMap(all);
  }

  @Override
  public Charset charset() {
    Charset system = FileNames.charset();
    // In the C locale the JVM would turn every accent of an argument into a question mark.
    return system.equals(StandardCharsets.US_ASCII) ? StandardCharsets.UTF_8 : system;
  }

  @Override
  public Path mask(boolean folder) {
    return state.mask(folder);
  }

  @Override
  public Path ownerLock() {
    return state.ownerLock();
  }

  /** Leaves the environment out, since it holds secrets. */
  @Override
  public String toString() {
    return "WrapRequest " + launchId();
  }
}
