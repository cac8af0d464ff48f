package dev.fence4j.internal.git;

import dev.fence4j.internal.workspace.GitConfig;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The files of a half-finished rebase, cherry-pick, {@code am} or merge that can make git run a
 * program or write elsewhere.
 */
final class UnfinishedWork {
  /**
   * One such file.
   *
   * @param safePart gives what of its text may stay, or nothing if the file must go
   */
  record StateFile(String name, String danger, Function<String, Optional<String>> safePart) {}

  private static final String RUNS = "runs a command when the rebase goes on";
  private static final String STRATEGY = "names a merge strategy that is not git's own";

  private static final Pattern EXEC =
      Pattern.compile("(?md)^[ \\t\\r\\f\\x0B]*+(x|exec)(?![a-z]).*+\\n?");
  private static final Pattern STRATEGIES =
      Pattern.compile("(ort|recursive|resolve|octopus|ours|subtree)\\n?");
  private static final Pattern APPLY_OPTION =
      Pattern.compile(
          "'(-q|-[Cp]\\d+|--(whitespace=[a-z-]+|ignore-whitespace|ignore-space-change|reject))'|");

  static final List<StateFile> FILES =
      List.of(
          new StateFile("rebase-merge/git-rebase-todo", RUNS, UnfinishedWork::withoutExec),
          new StateFile("sequencer/todo", RUNS, UnfinishedWork::withoutExec),
          new StateFile("rebase-merge/strategy", STRATEGY, keptIf(STRATEGIES.asMatchPredicate())),
          new StateFile("sequencer/opts", STRATEGY, keptIf(UnfinishedWork::hasOwnStrategy)),
          new StateFile(
              "rebase-apply/apply-opt",
              "has options that let a patch write outside",
              text -> Optional.of(hasPlainOptions(text) ? text : "")),
          new StateFile("MERGE_RR", "names files for rerere to write", keptIf(String::isEmpty)));

  private UnfinishedWork() {}

  private static Function<String, Optional<String>> keptIf(Predicate<String> safe) {
    return text -> Optional.of(text).filter(safe);
  }

  private static Optional<String> withoutExec(String todo) {
    return Optional.of(EXEC.matcher(todo).replaceAll(""));
  }

  private static boolean hasOwnStrategy(String options) {
    GitConfig config = new GitConfig(options);
    return config.isWellFormed()
        && config.lines().stream()
            .filter(line -> line.key().equals("options.strategy"))
            .allMatch(line -> STRATEGIES.matcher(String.valueOf(line.value())).matches());
  }

  private static boolean hasPlainOptions(String options) {
    return Stream.of(options.strip().split(" ", -1)).allMatch(APPLY_OPTION.asMatchPredicate());
  }
}
