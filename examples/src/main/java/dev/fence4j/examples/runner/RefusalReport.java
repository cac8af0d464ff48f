package dev.fence4j.examples.runner;

import dev.fence4j.Event;
import dev.fence4j.Outcome;
import dev.fence4j.PathRule;
import dev.fence4j.Plan;
import dev.fence4j.Policy;
import dev.fence4j.Suggestion;
import dev.fence4j.spi.Endpoint;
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

  static List<String> lines(Outcome outcome) {
    return shortList(outcome.refusals(), event -> event + "; " + advice(event, outcome.plan()));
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
    lines.addAll(shortList(suggestion.flagged(), flagged -> "not granted: " + flagged));
    return lines;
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

  private static <T> List<T> added(Policy before, Policy after, Function<Policy, List<T>> part) {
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

  private static String advice(Event event, Plan plan) {
    if (event.target().equals(Event.UNNAMED)) {
      return "its message does not say what it asked for";
    }
    return switch (event.operation()) {
      case Event.CONNECT -> forHost(event, plan);
      case Event.READ -> "to allow it: --read " + quoted(event.target());
      case Event.WRITE -> forWrite(Path.of(event.target()), plan);
      default -> "no option allows it";
    };
  }

  private static String forHost(Event event, Plan plan) {
    Endpoint endpoint;
    try {
      endpoint = Endpoint.parse(event.target(), 443);
    } catch (IllegalArgumentException malformed) {
      return "no option allows it";
    }
    Optional<?> deny = plan.policy().hostRules().denyMatching(endpoint);
    if (deny.isPresent()) {
      return "to allow it, drop: --deny-host " + quoted(deny.get().toString());
    }
    // A listed name can still be refused for where it resolves to.
    return plan.policy().hostRules().allows(endpoint)
        ? event.rule().orElse("its address is not allowed")
        : "to allow it: --host " + quoted(event.target());
  }

  private static String forWrite(Path path, Plan plan) {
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
        return rule.reason().startsWith("--")
            ? "to allow it, drop: --deny-write " + quoted(rule.path().toString())
            : "protected (" + rule.reason() + "); to allow it, use --write in place of --workspace";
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
  private static String quoted(String word) {
    String printable = printable(word);
    return printable.matches("[A-Za-z0-9_./:@+-]+")
        ? printable
        : "'" + printable.replace("'", "'\\''") + "'";
  }
}
