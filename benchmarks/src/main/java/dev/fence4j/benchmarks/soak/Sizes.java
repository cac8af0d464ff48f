package dev.fence4j.benchmarks.soak;

import static dev.fence4j.benchmarks.soak.Table.require;
import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;

import dev.fence4j.Command;
import dev.fence4j.FenceException;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import dev.fence4j.benchmarks.ManyRules;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;

/**
 * The cost of a launch as its policy and workspace grow. The usual size is a repository of 5,000
 * files and two submodules, with ten path rules and ten hosts.
 */
record Sizes(Fixture fixture, Table table) {
  private static final int FILES = 5_000;
  private static final int SUBMODULES = 2;
  private static final int RULES = 10;
  private static final int HOSTS = 10;
  private static final int TENFOLD = 10;

  void run() throws Exception {
    Path usual = project("usual", 1);
    Path large = project("large", TENFOLD);
    try (Sandbox sandbox = fixture.sandbox().build()) {
      fixture.warmUp(sandbox);
      Policy base = policy(usual, 1);
      Policy largePolicy = policy(usual, TENFOLD);
      Policy largeWorkspace = policy(large, 1);
      Policy both = policy(large, TENFOLD);
      table.row("Ten times the policy", () -> tenfold(sandbox, base, largePolicy));
      table.row("Ten times the workspace", () -> tenfold(sandbox, base, largeWorkspace));
      table.row("Ten times the policy and workspace", () -> tenfold(sandbox, base, both));
      table.row("Larger policies, not judged", () -> beyond(sandbox, base, usual));
    }
  }

  private String tenfold(Sandbox sandbox, Policy base, Policy larger) throws Exception {
    Cost cost = compare(sandbox, base, larger, Math.max(fixture.scaled(41), 5));
    require(cost.ratio() <= TENFOLD, cost);
    return cost.toString();
  }

  private record Cost(double usualMillis, double millis) {
    double ratio() {
      return millis / usualMillis;
    }

    @Override
    public String toString() {
      return "%.1f times (%.0f ms against %.0f)".formatted(ratio(), millis, usualMillis);
    }
  }

  private String beyond(Sandbox sandbox, Policy base, Path project) throws Exception {
    List<String> seen = new ArrayList<>();
    for (int times : List.of(30, 60, 120)) {
      try {
        Cost cost = compare(sandbox, base, policy(project, times), 3);
        seen.add("%,d rules: %.0f times".formatted(times * RULES, cost.ratio()));
      } catch (FenceException e) {
        require(e.code().equals(FenceException.TOO_LARGE), e);
        seen.add("%,d rules: `too-large`".formatted(times * RULES));
      }
    }
    return String.join("; ", seen);
  }

  /** Medians of rounds in a shuffled order, so that a busy moment costs both alike. */
  private Cost compare(Sandbox sandbox, Policy usual, Policy larger, int rounds) throws Exception {
    Command command = Command.of("true").withDirectory(Fixture.WORK);
    List<Policy> policies = List.of(usual, larger);
    List<Integer> order = Arrays.asList(0, 1);
    long[][] nanos = new long[2][rounds];
    for (int round = -rounds / 4; round < rounds; round++) {
      Collections.shuffle(order, fixture.random);
      for (int which : order) {
        long start = System.nanoTime();
        Fixture.expect(sandbox, Fixture.Way.RUN, policies.get(which), command, "");
        nanos[which][Math.max(round, 0)] = System.nanoTime() - start;
      }
    }
    Arrays.stream(nanos).forEach(Arrays::sort);
    return new Cost(nanos[0][rounds / 2] / 1e6, nanos[1][rounds / 2] / 1e6);
  }

  private static Path project(String name, int times) throws Exception {
    Path project = Fixture.WORK.resolve(name);
    Fixture.gitInit(project);
    for (int i = 0; i < FILES * times; i++) {
      Path folder = Files.createDirectories(project.resolve("src/" + i / 1_000 + "/" + i / 25));
      Files.createFile(folder.resolve("file" + i));
    }
    for (int i = 0; i < SUBMODULES * times; i++) {
      Path module = Files.createDirectories(project.resolve(".git/modules/m" + i));
      Files.createDirectory(module.resolve("hooks"));
      Files.writeString(module.resolve("HEAD"), "ref: refs/heads/main\n");
      Files.writeString(module.resolve("config"), "[core]\nworktree = ../../../m" + i + "\n");
      Path tree = Files.createDirectory(project.resolve("m" + i));
      Files.writeString(tree.resolve(".git"), "gitdir: ../.git/modules/m" + i + "\n");
      String entry = "[submodule \"m%d\"]\npath = m%d\n".formatted(i, i);
      Files.writeString(project.resolve(".gitmodules"), entry, CREATE, APPEND);
    }
    return project;
  }

  private Policy policy(Path project, int times) throws IOException {
    Policy.Builder policy = fixture.policy(project).toBuilder();
    for (int i = 0; i < HOSTS * times; i++) {
      policy.allowHost((i % 2 == 0 ? "*." : "") + "host" + i + ".example.org");
    }
    Path others = Fixture.OUTSIDE.resolve("times" + times);
    return ManyRules.add(policy, RULES * times, project, others).build();
  }
}
