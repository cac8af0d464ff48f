package dev.fence4j.examples.runner;

import static dev.fence4j.examples.runner.Messages.shellWord;

import dev.fence4j.Advice;
import dev.fence4j.Command;
import dev.fence4j.Event;
import dev.fence4j.Outcome;
import dev.fence4j.PathRule;
import dev.fence4j.Policy;
import dev.fence4j.Suggestion;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** The short list that ends a run: each cause of refusals, with the option that would allow it. */
final class RefusalReport {
  private static final int SHOWN = 10;

  /** Matches a warning about one tool, outside the paths that it quotes. */
  private static final Pattern ABOUT_ONE_TOOL =
      Pattern.compile("so (its tool|git) |git's settings");

  /** The toolchains' warnings that are not logged. Its group is the tool. */
  private static final Pattern MISSING_LOGIN = Pattern.compile("(\\w+): the logins? in ");

  private RefusalReport() {}

  /**
   * For a command that failed: a missing login leaves no refusal. Only of the tools that it names.
   */
  static void printMissingLogins(List<String> warnings, Command command) {
    String words = String.join(" ", command.argv()).replace("mvn", "maven");
    for (String warning : warnings) {
      Matcher login = MISSING_LOGIN.matcher(warning);
      if (login.lookingAt() && words.contains(login.group(1))) {
        Messages.print(warning);
      }
    }
  }

  static void printAdvice(Outcome outcome) {
    List<Advice> advice = outcome.advice();
    // A flood of harmless refusals is no reason to end a good run with a line.
    boolean cut = outcome.refusalsTruncated() && (!advice.isEmpty() || outcome.exitCode() != 0);
    print(advice, cut, each -> each + each.allowance().map(RefusalReport::option).orElse(""));
  }

  /** Each kind has the name of its option. */
  private static String option(Advice.Allowance allowance) {
    String value = allowance.value().isEmpty() ? "" : " " + shellWord(allowance.value());
    return " Add: --" + allowance.kind() + value;
  }

  /** What would have been refused, and the options under which the run would go through. */
  static void printMonitored(Outcome outcome) {
    List<Event> activity = outcome.activity();
    List<Event> beyond =
        activity.stream().filter(event -> event.verdict() == Event.Verdict.WOULD_REFUSE).toList();
    boolean cut = outcome.activityTruncated();
    print(beyond, cut, Event::toString);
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
    print(suggestion.flagged(), false, flagged -> "not granted: " + flagged);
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

  /** If the entries were {@code cut} at a limit, the number of the missing ones is unknown. */
  private static <T> void print(List<T> entries, boolean cut, Function<T, String> line) {
    entries.stream().limit(SHOWN).map(line).forEach(Messages::print);
    if (cut) {
      Messages.print("the list was cut: there were too many to keep or count");
    } else if (entries.size() > SHOWN) {
      Messages.print("and " + (entries.size() - SHOWN) + " more");
    }
  }

  /**
   * The plan's warnings, which may explain a failure that left no refusal. Those about one tool are
   * left out: if that tool met the limit, its advice says so.
   */
  static void printWarnings(Outcome outcome) {
    List<String> general =
        outcome.plan().warnings().stream()
            .filter(text -> !ABOUT_ONE_TOOL.matcher(text.replaceAll("\".*\"", "")).find())
            .toList();
    print(general, false, warning -> warning);
  }
}
