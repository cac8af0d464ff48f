package dev.fence4j.examples.runner;

import static dev.fence4j.examples.runner.Messages.shellWord;

import dev.fence4j.Command;
import dev.fence4j.Event;
import dev.fence4j.PathRule;
import dev.fence4j.PathRule.Kind;
import dev.fence4j.Plan;
import dev.fence4j.Policy;
import dev.fence4j.config.LayeredPlan;
import dev.fence4j.config.Layers;
import dev.fence4j.config.ProjectFile;
import dev.fence4j.internal.host.RealPaths;
import dev.fence4j.internal.host.WriteGrants;
import dev.fence4j.internal.net.Endpoint;
import dev.fence4j.internal.net.HostPattern;
import dev.fence4j.internal.net.HostRules;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Says which option would allow a refused access, or why none would. */
final class RefusalAdvice {
  private final Plan plan;
  private final LaunchOptions options;
  private final Layers layers;
  private final Policy hostPolicy;

  /** Each plan is made only once a refusal needs it. */
  private final Map<Policy, Optional<LayeredPlan>> plans = new HashMap<>();

  RefusalAdvice(Plan plan, LaunchOptions options, Layers layers, Policy hostPolicy) {
    this.plan = plan;
    this.options = options;
    this.layers = layers;
    this.hostPolicy = hostPolicy;
  }

  String on(Event event) {
    if (event.target().equals(Event.UNNAMED)) {
      return "its message does not say what it asked for";
    }
    // No option lifts a refusal that has a reason of its own. Seatbelt's rule only names the call.
    if (event.source() == Event.Source.KERNEL
        && event.rule().isPresent()
        && !plan.backend().equals("seatbelt")) {
      return event.rule().get();
    }
    try {
      return switch (event.operation()) {
        case Event.CONNECT -> forHost(event);
        case Event.READ -> forRead(Path.of(event.target()));
        case Event.WRITE -> forWrite(Path.of(event.target()));
        default -> "no option allows it";
      };
    } catch (InvalidPathException beyondThisLocale) {
      return "an option can name it only in a UTF-8 locale (LC_ALL=C.UTF-8)";
    }
  }

  private String forHost(Event event) {
    Endpoint endpoint;
    try {
      endpoint = Endpoint.parse(event.target(), 443);
    } catch (IllegalArgumentException malformed) {
      return "no option allows it";
    }
    HostRules hosts = HostRules.parse(plan.policy().allowedHosts(), plan.policy().deniedHosts());
    Optional<?> deny = hosts.denyMatching(endpoint);
    if (deny.isPresent()) {
      return options.deniedHosts.stream().map(HostPattern::parse).anyMatch(deny.get()::equals)
          ? "to allow it, drop: --deny-host " + shellWord(deny.get())
          : "a file denies " + deny.get() + "; fence plan shows which";
    }
    // A listed name can still be refused for the address that it resolves to.
    return hosts.allows(endpoint)
        ? event.rule().orElse("its address is not allowed")
        : "to allow it: --host " + shellWord(event.target());
  }

  /** A deeper grant lifts a read deny, but a grant of the same path does not. */
  private String forRead(Path path) {
    return rules(plan, Kind.DENY_READ)
        .filter(rule -> rule.path().equals(path))
        .flatMap(rule -> whereStated(rule).stream())
        .findFirst()
        .orElse("to allow it: --read " + shellWord(path));
  }

  private String forWrite(Path path) {
    Optional<Path> git = options.parts.laneGitFolder().filter(path::startsWith);
    if (git.isPresent()) {
      return path.equals(git.get().resolve("packed-refs.lock"))
          ? "harmless: git tries this and carries on"
          : "a lane may not change that part of its repository";
    }
    // No grant lifts a write deny, or the pin on a folder above one.
    boolean granted = rules(plan, Kind.ALLOW_WRITE).anyMatch(rule -> path.startsWith(rule.path()));
    for (PathRule deny : rules(plan, Kind.DENY_WRITE).toList()) {
      if (path.startsWith(deny.path()) || (granted && deny.path().startsWith(path))) {
        return whereStated(deny).orElseGet(() -> forProtected(deny));
      }
    }
    // A linked worktree also writes objects and refs in the repository that it belongs to.
    int repository = path.toString().indexOf("/.git/worktrees/");
    if (repository > 0) {
      return "to allow it: --workspace " + shellWord(path.toString().substring(0, repository));
    }
    // A grant must exist.
    Path existing = path;
    while (!Files.exists(existing) && existing.getParent() != null) {
      existing = existing.getParent();
    }
    return "to allow it: --write " + shellWord(existing);
  }

  /** Suggests --write only if it would help: some paths are protected under a plain grant too. */
  private String forProtected(PathRule deny) {
    Policy.Builder plain = Policy.builder();
    WriteGrants.of(plan.policy()).stream().filter(Files::exists).forEach(plain::allowWrite);
    boolean wouldHelp =
        !plan.policy().workspaces().isEmpty()
            && !deny.path().endsWith(ProjectFile.NAME)
            && plans.computeIfAbsent(plain.build(), this::planOf).stream()
                .flatMap(other -> rules(other.plan(), Kind.DENY_WRITE))
                .noneMatch(rule -> rule.path().equals(deny.path()));
    String advice = wouldHelp ? "; to allow it, use --write in place of --workspace" : "";
    return "protected (" + deny.reason() + ")" + advice;
  }

  /** Where the user stated a deny. Empty for one that Fence added. */
  private Optional<String> whereStated(PathRule deny) {
    boolean read = deny.kind() == Kind.DENY_READ;
    Path machineFolder = layers.machineFile().resolveSibling(".");
    if (!read && deny.path().startsWith(RealPaths.asFarAsItExists(machineFolder))) {
      return Optional.of("no option allows a change to the machine's settings");
    }
    if (deny.origin() != PathRule.Origin.GIVEN) {
      return Optional.empty();
    }
    String path = shellWord(deny.path());
    if (isAmong(deny, (read ? options.deniedReads : options.deniedWrites).stream())) {
      return Optional.of("to allow it, drop: " + (read ? "--deny-read " : "--deny-write ") + path);
    }
    if (isAmong(deny, options.policyFile.paths(deny.kind()))) {
      return Optional.of("the policy file denies " + path);
    }
    String key = read ? "denyRead" : "denyWrite";
    Stream<Path> ofLayers =
        plans.computeIfAbsent(hostPolicy, this::planOf).stream()
            .flatMap(layered -> layered.rules().stream())
            .filter(rule -> rule.file().isPresent() && rule.key().equals(key))
            .map(rule -> Path.of(rule.value()));
    return Optional.of("denied by the " + deny.reason()).filter(text -> isAmong(deny, ofLayers));
  }

  /** A plan's paths are real, and the stated ones may pass through links. */
  private static boolean isAmong(PathRule deny, Stream<Path> stated) {
    return stated.map(RealPaths::asFarAsItExists).anyMatch(deny.path()::equals);
  }

  private static Stream<PathRule> rules(Plan plan, Kind kind) {
    return plan.rules().stream().filter(rule -> rule.kind() == kind);
  }

  private Optional<LayeredPlan> planOf(Policy policy) {
    try {
      return Optional.of(layers.plan(policy, Command.of("true")));
    } catch (IOException refused) {
      // The command may have broken a project file. The advice is then less exact.
      return Optional.empty();
    }
  }
}
