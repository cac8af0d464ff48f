package dev.fence4j.internal.boundary;

import dev.fence4j.Event;
import dev.fence4j.FenceException;
import dev.fence4j.Mode;
import dev.fence4j.internal.advice.Adviser;
import dev.fence4j.internal.advice.Circumstances;
import dev.fence4j.internal.advice.CommandText;
import dev.fence4j.internal.events.EventLog;
import dev.fence4j.internal.events.Redactor;
import dev.fence4j.internal.events.StandardRefusals;
import dev.fence4j.internal.host.ExtendedRequest.Purpose;
import dev.fence4j.internal.host.RealPaths;
import dev.fence4j.internal.net.HostRules;
import dev.fence4j.internal.net.LiveHosts;
import dev.fence4j.internal.policy.ResolvedPolicy;
import dev.fence4j.internal.spi.ExtendedFence;
import dev.fence4j.internal.util.Log;
import dev.fence4j.internal.util.Text;
import dev.fence4j.spi.WrapRequest;
import dev.fence4j.spi.Wrapping;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One command as its backend rendered it. Making one has no side effect. Compared by identity. */
public final class LaunchPlan {
  public final WrapRequest request;
  public final ResolvedPolicy resolved;
  public final SelectedBackend backend;
  public final Wrapping wrapping;
  private final Placement placement;
  private volatile @Nullable Redactor redactor;

  LaunchPlan(SelectedBackend backend, Placement placement, ResolvedCommand command)
      throws FenceException {
    this.backend = backend;
    this.placement = placement;
    resolved = backend.spec().resolved();
    request = BackendRequest.of(command, backend, placement);
    wrapping =
        placement.joined().isPresent()
            ? placement.joined().get().join(request)
            : backend.fence().wrap(request);
  }

  /** Renders a command for a boundary that is never prepared. */
  public static LaunchPlan preview(SelectedBackend backend, ResolvedCommand command)
      throws FenceException {
    HostRules hosts = backend.spec().resolved().hosts();
    Optional<ProxyRouting> routing =
        backend
            .proxy()
            .map(proxy -> ProxyRouting.to(ProxyRouting.listenAddress(backend), backend, hosts));
    Placement placement =
        new Placement(
            Purpose.LAUNCH,
            backend.spec().folder(),
            new LiveHosts(hosts),
            routing,
            Optional.empty());
    return new LaunchPlan(backend, placement, command);
  }

  /** Worked out on demand, since most launches are never asked. */
  public List<String> warnings() {
    return PlanWarnings.of(resolved, request.directory(), backend, placement, wrapping);
  }

  public boolean enforced() {
    return backend.fence().enforces() && request.mode() == Mode.ENFORCE;
  }

  /** {@code exitedWithZero} is false while the command runs. */
  public Adviser.Findings explain(List<Event> refusals, boolean exitedWithZero) {
    return Adviser.on(refusals, () -> circumstances(exitedWithZero));
  }

  public Circumstances circumstances(boolean exitedWithZero) {
    SandboxContext context = backend.spec().context();
    Set<Path> homes = new LinkedHashSet<>();
    try {
      context.credentials().homes().forEach(home -> homes.add(RealPaths.asFarAsItExists(home)));
    } catch (FenceException e) {
      throw new IllegalStateException("The homes were accepted when the launch was planned", e);
    }
    CommandText command = new CommandText(request.argv());
    return new Circumstances(
        resolved,
        placement.hosts().get(),
        placement.routing().isPresent() && !backend.proxyOnlyNamesHosts(),
        homes,
        context.environment(),
        request.directory(),
        command,
        exitedWithZero && !command.canHideFailure());
  }

  /** Gives the log each refusal in some lines of the child's output. */
  public void scan(String lines, EventLog log) {
    List<Event> standard =
        enforced()
            ? StandardRefusals.in(lines, request, placement.hosts().get(), log::isWatched)
            : List.of();
    (backend.fence() instanceof ExtendedFence own
            ? own.refusals(lines, request, standard)
            : standard)
        .forEach(log::event);
  }

  /** The text with each given variable's name, and each key's, in place of its value. */
  public String redact(String text) {
    Redactor known = redactor;
    if (known == null) {
      known = new Redactor(request, resolved.http().keys());
      redactor = known;
    }
    // A variable that holds a key among other text is known only as the child got it.
    return known.redact(KeyVariables.hide(backend, text));
  }

  /**
   * Logs the plan at DEBUG. The generated files and the command's arguments are left out, because
   * either may hold a secret.
   */
  void trace() {
    if (!Log.isDebug()) {
      return;
    }
    List<String> lines = new ArrayList<>();
    request.files().rules().forEach(rule -> lines.add("rule: " + rule));
    wrapping.backendRules().forEach(rule -> lines.add("backend's rule: " + rule));
    (request.openNetwork() ? List.of("all") : request.allowedHosts())
        .forEach(host -> lines.add("rule: allow host " + host));
    request.deniedHosts().forEach(host -> lines.add("rule: deny host " + host));
    List<String> command = request.argv();
    // Not the first word itself: a mistyped command can put a secret there.
    Object program = request.program().map(Object::toString).orElse("(not found)");
    lines.add("command: " + program + " and " + (command.size() - 1) + " arguments");
    lines.add("directory: " + request.directory());
    lines.add("variables: " + String.join(" ", request.environment().keySet()));
    List<String> argv = new ArrayList<>(wrapping.argv());
    int at = Collections.lastIndexOfSubList(argv, command);
    if (at >= 0) {
      Collections.fill(argv.subList(at, at + command.size()), "...");
    }
    // Word by word, since quoting would change a value and keep it from being found.
    argv.replaceAll(this::redact);
    lines.add("argv: " + Text.shellWords(argv));
    lines.forEach(line -> Log.debug(request.launchId(), redact(line)));
  }
}
