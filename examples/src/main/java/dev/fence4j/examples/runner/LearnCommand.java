package dev.fence4j.examples.runner;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.fence4j.Mode;
import dev.fence4j.Outcome;
import dev.fence4j.PathRule;
import dev.fence4j.Policy;
import dev.fence4j.Suggestion;
import dev.fence4j.config.PolicyFile;
import dev.fence4j.config.ProjectFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code fence learn}. */
@Command(
    name = "learn",
    description = "Run a command under Monitor, which blocks nothing, and write a policy for it.",
    sortOptions = false)
final class LearnCommand implements Callable<Integer> {
  @Option(
      names = {"-o", "--output"},
      paramLabel = "FILE",
      description = "Where to write it; by default ${DEFAULT-VALUE}.")
  Path output = Path.of("fence-policy.json");

  @Option(names = "--force", description = "Replace that file if it exists.")
  boolean force;

  @Mixin LaunchOptions options = new LaunchOptions();

  @Override
  public Integer call() throws IOException, InterruptedException {
    Policy given = options.policy();
    PolicyFile file = PolicyFile.at(output);
    file.checkWritable();
    if (!force && Files.exists(output, NOFOLLOW_LINKS)) {
      throw new IllegalArgumentException(
          Messages.shellWord(output)
              + " exists: name another with --output, or replace it with --force");
    }
    Outcome outcome = Foreground.run(options, given.toBuilder().mode(Mode.MONITOR).build());
    if (Foreground.isUnfenced(outcome.plan())) {
      Messages.print("nothing is watched with the fence off, so no policy was written");
      return Foreground.status(outcome);
    }
    Suggestion suggestion = outcome.suggestion();
    Policy learned =
        learned(options.policyToSave(), outcome.plan().policy(), suggestion.policyWithToolchains());
    List<String> toolchains =
        Stream.concat(options.parts.toolchains.stream(), suggestion.toolchains().stream())
            .distinct()
            .toList();
    // A project's file cannot name a toolchain.
    boolean isProjectFile = output.endsWith(ProjectFile.NAME);
    file.write(learned, isProjectFile ? List.of() : toolchains);

    MonitorReport.printNotGranted(outcome, suggestion);
    if (Foreground.status(outcome) != 0) {
      Messages.print("the command failed, so a full run may need more");
    }
    String use =
        isProjectFile ? "fence approve" : "fence run --policy " + Messages.shellWord(output);
    Messages.print("wrote " + output + "; review it, then use: " + use);
    if (isProjectFile && !toolchains.isEmpty()) {
      Messages.print("and run it with:" + MonitorReport.toolchainOptions(toolchains));
    }
    return Foreground.status(outcome);
  }

  /** What was given and what the run added, without the rules that the other layers bring. */
  private static Policy learned(Policy given, Policy launched, Policy suggested) {
    Policy.Builder learned = given.toBuilder().mode(Mode.ENFORCE);
    MonitorReport.added(launched, suggested, Policy::workspaces).forEach(learned::workspace);
    for (PathRule rule : MonitorReport.added(launched, suggested, Policy::pathRules)) {
      if (rule.kind() == PathRule.Kind.ALLOW_WRITE) {
        learned.allowWrite(rule.path());
      } else {
        learned.allowRead(rule.path());
      }
    }
    MonitorReport.added(launched, suggested, Policy::allowedHosts).forEach(learned::allowHost);
    return learned.build();
  }
}
