package dev.fence4j;

import dev.fence4j.internal.host.FileNames;
import dev.fence4j.internal.net.HostRules;
import dev.fence4j.internal.policy.ResolvedFiles;
import dev.fence4j.spi.Mechanism;
import dev.fence4j.spi.Relay;
import dev.fence4j.spi.WrapRequest;
import java.net.SocketAddress;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** The core's side of {@link WrapRequest}. */
final class Request implements WrapRequest {
  private final Draft draft;
  private final Mechanism mechanism;
  private final Optional<Route> route;
  private final Map<String, String> environment;

  Request(Draft draft, Choice choice, Optional<Route> route) {
    this.draft = draft;
    mechanism = choice.check().mechanism();
    this.route = route;
    environment = ChildEnvironment.of(draft, route, choice.fence().sharesHostFiles());
  }

  Policy policy() {
    return draft.policy();
  }

  List<String> warnings() {
    List<String> warnings = new ArrayList<>(draft.files().warnings());
    route.flatMap(Route::warning).ifPresent(warnings::add);
    return warnings;
  }

  @Override
  public String launchId() {
    return draft.launchId();
  }

  @Override
  public Mechanism mechanism() {
    return mechanism;
  }

  @Override
  public Mode mode() {
    return policy().mode();
  }

  @Override
  public ResolvedFiles files() {
    return draft.files();
  }

  @Override
  public Set<Guarantee> required() {
    return policy().required();
  }

  @Override
  public Set<Guarantee> tolerated() {
    return policy().tolerated();
  }

  @Override
  public boolean openNetwork() {
    return policy().allowsAllNetwork();
  }

  @Override
  public List<String> allowedHosts() {
    return policy().allowedHosts();
  }

  @Override
  public List<String> deniedHosts() {
    return policy().deniedHosts();
  }

  @Override
  public boolean isTrial() {
    return draft.trial();
  }

  HostRules hostRules() {
    return draft.hosts();
  }

  @Override
  public boolean watch() {
    return draft.watch();
  }

  @Override
  public Optional<SocketAddress> proxy() {
    return route.map(Route::proxy);
  }

  @Override
  public List<Relay> relays() {
    return route.map(Route::relays).orElse(List.of());
  }

  @Override
  public List<String> argv() {
    return draft.command().argv();
  }

  @Override
  public Optional<Path> program() {
    return draft.program();
  }

  @Override
  public Path directory() {
    return draft.directory();
  }

  @Override
  public Map<String, String> environment() {
    return environment;
  }

  @Override
  public Set<String> givenVariables() {
    Set<String> names = new HashSet<>(draft.command().settings().environment.keySet());
    names.addAll(draft.command().settings().inherited);
    return names;
  }

  @Override
  public Charset charset() {
    Charset system = FileNames.charset();
    // In the C locale the JVM would turn every accent of an argument into a question mark.
    return system.equals(StandardCharsets.US_ASCII) ? StandardCharsets.UTF_8 : system;
  }

  @Override
  public boolean terminal() {
    return draft.command().settings().terminal;
  }

  @Override
  public Path folder() {
    return draft.folder();
  }

  @Override
  public Path temporaryFolder() {
    return draft.temporaryFolder();
  }

  @Override
  public Path mask(boolean folder) {
    return draft.host().state().mask(folder);
  }

  @Override
  public Path ownerLock() {
    return draft.host().state().ownerLock();
  }
}
