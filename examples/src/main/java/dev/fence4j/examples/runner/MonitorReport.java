package dev.fence4j.examples.runner;

import static dev.fence4j.examples.runner.Messages.shellWord;

import dev.fence4j.Event;
import dev.fence4j.Outcome;
import dev.fence4j.PathRule;
import dev.fence4j.Policy;
import dev.fence4j.Suggestion;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.stream.Collectors;

/** What a run under Monitor would need in order to be enforced. */
final class MonitorReport {
  private MonitorReport() {}

  /** What would have been refused, and the options under which the run would go through. */
  static void print(Outcome outcome) {
    List<Event> activity = outcome.activity();
    List<Event> beyond =
        activity.stream().filter(event -> event.verdict() == Event.Verdict.WOULD_REFUSE).toList();
    boolean cut = outcome.activityTruncated();
    Messages.printSome("", beyond, cut);
    String summary =
        cut
            ? "kept only %d of the distinct accesses; %d of those would be refused"
            : "monitored %d distinct accesses, of which %d would be refused";
    Messages.print(summary.formatted(activity.size(), beyond.size()));
    Suggestion suggestion = outcome.suggestion();
    String options =
        optionsAdded(outcome.plan().policy(), suggestion.policyWithToolchains())
            + toolchainOptions(suggestion.toolchains());
    if (!options.isEmpty()) {
      Messages.print("to enforce it, replace --monitor with:" + options);
    }
    printNotGranted(outcome, suggestion);
  }

  /** What the suggestion leaves out. */
  static void printNotGranted(Outcome outcome, Suggestion suggestion) {
    Messages.printSome(
        "", suggestion.flagged().stream().map(each -> "not granted: " + each).toList());
    if (!suggestion.complete()) {
      String gap = "some accesses went unseen or were too many to keep";
      Messages.print(gap + ", so the run may need more (watching " + outcome.watching() + ")");
    }
  }

  static String toolchainOptions(List<String> names) {
    return names.stream()
        .map(name -> " --toolchain " + shellWord(name))
        .collect(Collectors.joining());
  }

  private static String optionsAdded(Policy before, Policy after) {
    StringBuilder options = new StringBuilder();
    BiConsumer<String, Object> add =
        (name, value) -> options.append(" --" + name + " " + shellWord(value));
    added(before, after, Policy::workspaces).forEach(path -> add.accept("workspace", path));
    for (PathRule rule : added(before, after, Policy::pathRules)) {
      add.accept(rule.kind() == PathRule.Kind.ALLOW_WRITE ? "write" : "read", rule.path());
    }
    added(before, after, Policy::allowedHosts).forEach(host -> add.accept("host", host));
    return options.toString();
  }

  static <T> List<T> added(Policy before, Policy after, Function<Policy, List<T>> part) {
    return part.apply(after).stream().filter(entry -> !part.apply(before).contains(entry)).toList();
  }
}
