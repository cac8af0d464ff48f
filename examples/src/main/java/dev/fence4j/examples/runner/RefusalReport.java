package dev.fence4j.examples.runner;

import dev.fence4j.Event;
import dev.fence4j.Outcome;
import dev.fence4j.PathRule;
import dev.fence4j.Plan;
import dev.fence4j.spi.Endpoint;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** The short list that ends a run: each refusal, with the option that would allow it. */
final class RefusalReport {
  private static final int SHOWN = 10;

  private RefusalReport() {}

  static List<String> lines(Outcome outcome) {
    List<Event> refusals = outcome.refusals();
    List<String> lines = new ArrayList<>();
    refusals.stream()
        .limit(SHOWN)
        .forEach(event -> lines.add("fence: " + event + "; " + advice(event, outcome.plan())));
    if (refusals.size() > SHOWN) {
      lines.add("fence: and " + (refusals.size() - SHOWN) + " more");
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
