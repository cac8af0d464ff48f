package dev.fence4j.examples.runner;

import dev.fence4j.Endpoint;
import dev.fence4j.Event;
import dev.fence4j.HostPattern;
import dev.fence4j.Outcome;
import dev.fence4j.PathRule;
import dev.fence4j.Plan;
import dev.fence4j.Policy;
import dev.fence4j.Suggestion;
import java.nio.file.Files;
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
        outcome.refusals(), event -> event + "; " + advice(event, outcome.plan(), options));
  }

  /** What would have been refused, and the options under which the run would go through. */
  static List<String> monitored(Outcome outcome) {
    List<Event> beyond =
        outcome.activity().stream()
            .filter(event -> event.verdict() == Event.Verdict.WOULD_REFUSE)
            .toList();
    List<String> lines = shortList(beyond, Event::toString);
    lines.add(
        "fence: monitored %d distinct accesses, of which %d would be refused"
            .formatted(outcome.activity().size(), beyond.size()));
    Suggestion suggestion = outcome.suggestion();
    String options = optionsAdded(outcome.plan().policy(), suggestion.policy());
    if (!options.isEmpty()) {
      lines.add("fence: to enforce it, replace --monitor with:" + options);
    }
    lines.addAll(notGranted(suggestion));
    return lines;
  }

  static List<String> notGranted(Suggestion suggestion) {
    return shortList(suggestion.flagged(), flagged -> "not granted: " + flagged);
  }

  private static String optionsAdded(Policy before, Policy after) {
    StringBuilder options = new StringBuilder();
    BiConsumer<String, Object> add =
        (name, value) -> options.append(" --" + name + " " + quoted(value.toString()));
    added(before, after, Policy::workspaces).forEach(path -> add.accept("workspace", path));
    for (PathRule rule : added(before, after, Policy::pathRules)) {
      add.accept(rule.kind() == PathRule.Kind.ALLOW_WRITE ? "write" : "read", rule.path());
    }
    added(before, after, policy -> policy.hostRules().allowed())
        .forEach(host -> add.accept("host", host));
    return options.toString();
  }

  static <T> List<T> added(Policy before, Policy after, Function<Policy, List<T>> part) {
    return part.apply(after).stream().filter(entry -> !part.apply(before).contains(entry)).toList();
  }

  private static <T> List<String> shortList(List<T> entries, Function<T, String> line) {
    List<String> lines = new ArrayList<>();
    entries.stream().limit(SHOWN).forEach(entry -> lines.add("fence: " + line.apply(entry)));
    if (entries.size() > SHOWN) {
      lines.add("fence: and " + (entries.size() - SHOWN) + " more");
    }
    return lines;
  }

  /** What the plan warned of, which may explain a failure that left no refusal. */
  static List<String> warnings(Outcome outcome) {
    return outcome.plan().warnings().stream()
        .limit(SHOWN)
        .map(warning -> "fence: " + printable(warning))
        .toList();
  }

  private static String advice(Event event, Plan plan, LaunchOptions options) {
    if (event.target().equals(Event.UNNAMED)) {
      return "its message does not say what it asked for";
    }
    return switch (event.operation()) {
      case Event.CONNECT -> forHost(event, plan, options);
      case Event.READ -> forRead(Path.of(event.target()), plan, options);
      case Event.WRITE -> forWrite(Path.of(event.target()), plan, options);
      default -> "no option allows it";
    };
  }

  private static String forHost(Event event, Plan plan, LaunchOptions options) {
    Endpoint endpoint;
    try {
      endpoint = Endpoint.parse(event.target(), 443);
    } catch (IllegalArgumentException malformed) {
      return "no option allows it";
    }
    Optional<?> deny = plan.policy().hostRules().denyMatching(endpoint);
    if (deny.isPresent()) {
      return options.deniedHosts.stream().map(HostPattern::parse).anyMatch(deny.get()::equals)
          ? "to allow it, drop: --deny-host " + quoted(deny.get().toString())
          : "a file denies " + deny.get() + "; fence plan shows which";
    }
    // A listed name can still be refused for where it resolves to.
    return plan.policy().hostRules().allows(endpoint)
        ? event.rule().orElse("its address is not allowed")
        : "to allow it: --host " + quoted(event.target());
  }

  /** A deeper grant lifts a read deny, and one on the very same path does not. */
  private static String forRead(Path path, Plan plan, LaunchOptions options) {
    return plan.rules().stream()
        .filter(rule -> rule.kind() == PathRule.Kind.DENY_READ && rule.path().equals(path))
        .flatMap(rule -> stated(rule, options).stream())
        .findFirst()
        .orElse("to allow it: --read " + quoted(path.toString()));
  }

  /** Where a deny was stated, unless it is one that Fence makes of its own accord. */
  private static Optional<String> stated(PathRule deny, LaunchOptions options) {
    String reason = deny.reason();
    String path = quoted(deny.path().toString());
    if (reason.startsWith("--deny-")) {
      return Optional.of("to allow it, drop: " + printable(reason) + " " + path);
    }
    if (reason.startsWith("machine layer") || reason.startsWith("project layer")) {
      return Optional.of("denied by the " + printable(reason));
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
        return stated(rule, options)
            .orElse(
                "protected ("
                    + rule.reason()
                    + "); to allow it, use --write in place of --workspace");
      }
    }
    // A linked worktree also writes objects and refs in the repository that it belongs to.
    int repository = path.toString().indexOf("/.git/worktrees/");
    return repository > 0
        ? "to allow it: --workspace " + quoted(path.toString().substring(0, repository))
        : "to allow it: --write " + quoted(existing.toString());
  }

  /** The child can choose the text, so it must not move the cursor. */
  private static String printable(String text) {
    return text.replaceAll("[\\p{Cc}\\p{Cf}]", "?");
  }

  /** Ready to paste into a shell. */
  static String quoted(String word) {
    String printable = printable(word);
    return printable.matches("[A-Za-z0-9_./:@+-]+")
        ? printable
        : "'" + printable.replace("'", "'\\''") + "'";
  }
}
