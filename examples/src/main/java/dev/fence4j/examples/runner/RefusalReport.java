package dev.fence4j.examples.runner;

import static dev.fence4j.examples.runner.Messages.shellWord;

import dev.fence4j.Advice;
import dev.fence4j.Command;
import dev.fence4j.Outcome;
import dev.fence4j.internal.util.BuildPrograms;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * What may explain a failed run: each cause of refusals, with the option that would allow it, and
 * the warnings. A warning is plain text in the API, so those that matter are picked by their
 * wording.
 */
final class RefusalReport {

  /**
   * Matches the plan's warnings about a hidden credential store and about git's settings. Quoted
   * paths are removed first, since a file's name could match.
   */
  private static final Pattern ABOUT_ONE_TOOL =
      Pattern.compile("so (its tool|git) |git's settings");

  /**
   * Matches a toolchain's warning that a login was left out, which is not logged. The group is the
   * tool's name.
   */
  private static final Pattern MISSING_LOGIN = Pattern.compile("(\\w+): the logins? in ");

  private RefusalReport() {}

  /**
   * A missing login fails a command without any refusal. Prints those of the tools that the command
   * names.
   */
  static void printMissingLogins(List<String> warnings, Command command) {
    String words = String.join(" ", command.argv());
    for (String warning : warnings) {
      Matcher login = MISSING_LOGIN.matcher(warning);
      if (login.lookingAt() && BuildPrograms.isNamedIn(words, login.group(1))) {
        Messages.print(warning);
      }
    }
  }

  static void printAdvice(Outcome outcome) {
    List<Advice> advice = outcome.advice();
    // A flood of harmless refusals is no reason to end a good run with a line.
    boolean cut = outcome.refusalsTruncated() && (!advice.isEmpty() || outcome.exitCode() != 0);
    List<String> lines =
        advice.stream()
            .map(each -> each + each.allowance().map(RefusalReport::option).orElse(""))
            .toList();
    Messages.printSome("", lines, cut);
  }

  /** An allowance's kind is also the name of the runner's option for it. */
  private static String option(Advice.Allowance allowance) {
    String value = allowance.value().isEmpty() ? "" : " " + shellWord(allowance.value());
    return " Add: --" + allowance.kind() + value;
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
    Messages.printSome("", general);
  }
}
