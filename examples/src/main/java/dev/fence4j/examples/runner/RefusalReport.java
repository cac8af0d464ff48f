package dev.fence4j.examples.runner;

import static dev.fence4j.examples.runner.Messages.shellWord;

import dev.fence4j.Event;
import dev.fence4j.Outcome;
import dev.fence4j.PathRule;
import dev.fence4j.Plan;
import dev.fence4j.Policy;
import dev.fence4j.Suggestion;
import dev.fence4j.internal.net.Endpoint;
import dev.fence4j.internal.net.HostPattern;
import dev.fence4j.internal.net.HostRules;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Function;

/** The short list that ends a run: each refusal, with the option that would allow it. */
final class RefusalReport {
  private static final int SHOWN = 10;

  private RefusalReport() {}

  static List<String> lines(Outcome outcome, LaunchOptions options) {
    return shortList(
        outcome.refusals(),
        outcome.refusalsTruncated(),
        event -> event + "; " + advice(event, outcome.plan(), options));
  }

  /** What would have been refused, and the options under which the run would go through. */
  static List<String> monitored(Outcome outcome) {
    List<Event> activity = outcome.activity();
    List<Event> beyond =
        activity.stream().filter(event -> event.verdict() == Event.Verdict.WOULD_REFUSE).toList();
    boolean cut = outcome.activityTruncated();
    List<String> lines = shortList(beyond, cut, Event::toString);
    lines.add(
        (cut
                ? "kept only %d of the distinct accesses; %d of those would be refused"
                : "monitored %d distinct accesses, of which %d would be refused")
            .formatted(activity.size(), beyond.size()));
    Suggestion suggestion = outcome.suggestion();
    String options = optionsAdded(outcome.plan().policy(), suggestion.policy());
    if (!options.isEmpty()) {
      lines.add("to enforce it, replace --monitor with:" + options);
    }
    lines.addAll(notGranted(outcome, suggestion));
    return lines;
  }

  /** What the suggestion leaves out. */
  static List<String> notGranted(Outcome outcome, Suggestion suggestion) {
    List<String> lines =
        shortList(suggestion.flagged(), false, flagged -> "not granted: " + flagged);
    if (!suggestion.complete()) {
      lines.add(
          "some accesses went unseen or were too many to keep, so the run may need more (watching "
              + outcome.watching()
              + ")");
    }
    return lines;
  }

  private static String optionsAdded(Policy before, Policy after) {
    StringBuilder options = new StringBuilder();
    BiConsumer<String, Object> add =
        (name, value) -> options.append(" --" + name + " " + shellWord(value));
    added(before, after, Policy::workspaces).forEach(path -> add.accept("workspace", path));
    for (PathRule rule : added(before, after, Policy::pathRules)) {
      add.accept(rule.kind() == PathRule.Kind.ALLOW_WRITE ? "write" : "read", rule.path());
    }
    added(before, after, policy -> policy.allowedHosts()).forEach(host -> add.accept("host", host));
    return options.toString();
  }

  static <T> List<T> added(Policy before, Policy after, Function<Policy, List<T>> part) {
    return part.apply(after).stream().filter(entry -> !part.apply(before).contains(entry)).toList();
  }

  /** Where the entries were {@code cut} at a limit, nobody knows how many more there are. */
  private static <T> List<String> shortList(
      List<T> entries, boolean cut, Function<T, String> line) {
    List<String> lines = new ArrayList<>();
    entries.stream().limit(SHOWN).map(line).forEach(lines::add);
    if (cut) {
      lines.add("the list was cut: there were too many to keep or count");
    } else if (entries.size() > SHOWN) {
      lines.add("and " + (entries.size() - SHOWN) + " more");
    }
    return lines;
  }

  /** What the plan warned of, which may explain a failure that left no refusal. */
  static List<String> warnings(Outcome outcome) {
    return shortList(outcome.plan().warnings(), false, warning -> warning);
  }

  private static String advice(Event event, Plan plan, LaunchOptions options) {
    if (event.target().equals(Event.UNNAMED)) {
      return "its message does not say what it asked for";
    }
    try {
      return switch (event.operation()) {
        case Event.CONNECT -> forHost(event, plan, options);
        case Event.READ -> forRead(Path.of(event.target()), plan, options);
        case Event.WRITE -> forWrite(Path.of(event.target()), plan, options);
        default -> "no option allows it";
      };
    } catch (InvalidPathException beyondThisLocale) {
      return "an option can name it only in a UTF-8 locale (LC_ALL=C.UTF-8)";
    }
  }

  private static String forHost(Event event, Plan plan, LaunchOptions options) {
    Endpoint endpoint;
    try {
      endpoint = Endpoint.parse(event.target(), 443);
    } catch (IllegalArgumentException malformed) {
      return "no option allows it";
    }
    Optional<?> deny =
        HostRules.parse(plan.policy().allowedHosts(), plan.policy().deniedHosts())
            .denyMatching(endpoint);
    if (deny.isPresent()) {
      return options.deniedHosts.stream().map(HostPattern::parse).anyMatch(deny.get()::equals)
          ? "to allow it, drop: --deny-host " + shellWord(deny.get())
          : "a file denies " + deny.get() + "; fence plan shows which";
    }
    // A listed name can still be refused for where it resolves to.
    return HostRules.parse(plan.policy().allowedHosts(), plan.policy().deniedHosts())
            .allows(endpoint)
        ? event.rule().orElse("its address is not allowed")
        : "to allow it: --host " + shellWord(event.target());
  }

  /** A deeper grant lifts a read deny, and one on the very same path does not. */
  private static String forRead(Path path, Plan plan, LaunchOptions options) {
    return plan.rules().stream()
        .filter(rule -> rule.kind() == PathRule.Kind.DENY_READ && rule.path().equals(path))
        .flatMap(rule -> stated(rule, options).stream())
        .findFirst()
        .orElse("to allow it: --read " + shellWord(path));
  }

  /** Where a deny was stated, unless it is one that Fence makes of its own accord. */
  private static Optional<String> stated(PathRule deny, LaunchOptions options) {
    String reason = deny.reason();
    String path = shellWord(deny.path());
    if (reason.startsWith("--deny-")) {
      return Optional.of("to allow it, drop: " + reason + " " + path);
    }
    if (reason.startsWith("machine layer") || reason.startsWith("project layer")) {
      return Optional.of("denied by the " + reason);
    }
    if (reason.equals("the machine's settings")) {
      return Optional.of("no option allows a change to " + reason);
    }
    return Optional.of("the policy file denies " + path)
        .filter(text -> options.policyFile.states(deny));
  }

  private static String forWrite(Path path, Plan plan, LaunchOptions options) {
    Optional<String> inRepository = options.parts.adviceFor(path, plan);
    if (inRepository.isPresent()) {
      return inRepository.get();
    }
    Path existing = path;
    while (!Files.exists(existing) && existing.getParent() != null) {
      existing = existing.getParent();
    }
    // A grant must exist, and no grant lifts a write deny, or the pin on a folder above one.
    boolean granted =
        plan.rules().stream()
            .anyMatch(
                rule -> rule.kind() == PathRule.Kind.ALLOW_WRITE && path.startsWith(rule.path()));
    for (PathRule rule : plan.rules()) {
      if (rule.kind() == PathRule.Kind.DENY_WRITE
          && (path.startsWith(rule.path()) || (granted && rule.path().startsWith(path)))) {
        // Project files and second mounts are protected under a plain grant too.
        boolean ofWorkspace =
            !plan.policy().workspaces().isEmpty()
                && !rule.path().endsWith(".fence.json")
                && !rule.reason().startsWith("also mounted");
        return stated(rule, options)
            .orElse(
                "protected ("
                    + rule.reason()
                    + ")"
                    + (ofWorkspace ? "; to allow it, use --write in place of --workspace" : ""));
      }
    }
    // A linked worktree also writes objects and refs in the repository that it belongs to.
    int repository = path.toString().indexOf("/.git/worktrees/");
    return repository > 0
        ? "to allow it: --workspace " + shellWord(path.toString().substring(0, repository))
        : "to allow it: --write " + shellWord(existing);
  }
}
