package dev.fence4j.internal.boundary;

import dev.fence4j.Guarantee;
import dev.fence4j.Mode;
import dev.fence4j.internal.host.FileNames;
import dev.fence4j.internal.policy.ResolvedFiles;
import dev.fence4j.spi.Mechanism;
import dev.fence4j.spi.Relay;
import dev.fence4j.spi.WrapRequest;
import java.net.SocketAddress;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * What a backend is asked to render: one command in a boundary.
 *
 * @param folder for this command's generated files
 */
public record BackendRequest(
    BoundarySpec boundary,
    ResolvedCommand command,
    @Override Mechanism mechanism,
    Optional<ProxyRouting> routing,
    @Override Path folder,
    @Override ResolvedFiles files,
    @Override Map<String, String> environment)
    implements WrapRequest {
  static BackendRequest of(
      BoundarySpec boundary,
      ResolvedCommand command,
      SelectedBackend backend,
      Optional<ProxyRouting> routing,
      Path folder) {
    ResolvedFiles files = boundary.files().withLinks(command.links());
    return new BackendRequest(
        boundary,
        command,
        backend.check().mechanism(),
        routing,
        folder,
        files,
        ChildEnvironment.of(
            boundary, command.spec(), files, routing, backend.fence().sharesHostFiles()));
  }

  /** Leaves the environment out, since it holds secrets. */
  @Override
  public String toString() {
    return "WrapRequest " + launchId();
  }

  @Override
  public String launchId() {
    return boundary.context().state().launchId(folder);
  }

  @Override
  public Mode mode() {
    return boundary.policy().mode();
  }

  @Override
  public Set<Guarantee> required() {
    return boundary.policy().required();
  }

  @Override
  public Set<Guarantee> tolerated() {
    return boundary.policy().tolerated();
  }

  @Override
  public boolean openNetwork() {
    return boundary.policy().allowsAllNetwork();
  }

  @Override
  public List<String> allowedHosts() {
    return boundary.policy().allowedHosts();
  }

  @Override
  public List<String> deniedHosts() {
    return boundary.policy().deniedHosts();
  }

  @Override
  public boolean isTrial() {
    return boundary.isTrial();
  }

  @Override
  public boolean watch() {
    return boundary.watches(command.spec());
  }

  @Override
  public Optional<SocketAddress> proxy() {
    return routing.map(ProxyRouting::proxy);
  }

  @Override
  public List<Relay> relays() {
    return routing.map(ProxyRouting::relays).orElse(List.of());
  }

  @Override
  public List<String> argv() {
    return command.spec().argv();
  }

  @Override
  public Optional<Path> program() {
    return command.program();
  }

  @Override
  public Path directory() {
    return command.directory();
  }

  @Override
  public Set<String> givenVariables() {
    Set<String> names = new HashSet<>(command.spec().environment().keySet());
    names.addAll(command.spec().inherited());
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
    return command.spec().terminal();
  }

  @Override
  public Path temporaryFolder() {
    return boundary.temporaryFolder();
  }

  @Override
  public Path mask(boolean folder) {
    return boundary.context().state().mask(folder);
  }

  @Override
  public Path ownerLock() {
    return boundary.context().state().ownerLock();
  }
}
