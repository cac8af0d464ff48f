package dev.fence4j.examples.runner;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence4j.Guarantee;
import dev.fence4j.Sandbox;
import dev.fence4j.examples.runner.Shell.Result;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

/** A real Maven build and a real commit, inside a fence. */
class MainJobIT {
  private static void copy(String from, Path to) throws Exception {
    Files.createDirectories(to.getParent());
    Files.copy(Path.of(from), to);
  }

  @Test
  void aBuildAndACommitRunInAWorkspaceAndLeaveNoLitter() throws Exception {
    try (Shell shell = new Shell();
        Sandbox sandbox = Sandbox.open()) {
      shell.need("command -v git && command -v mvn");
      // Mockito attaches through a Unix socket. On a kernel without those, the rest must still
      // work.
      boolean canAttach =
          sandbox.check().stream()
              .anyMatch(check -> check.guarantees().contains(Guarantee.OWN_UNIX_SOCKETS));
      copy("src/test/resources/sample/pom.xml", shell.work.resolve("pom.xml"));
      copy(
          "src/test/java/sample/Greeter.java",
          shell.work.resolve("src/main/java/sample/Greeter.java"));
      copy(
          "src/test/java/sample/GreeterTest.java",
          shell.work.resolve("src/test/java/sample/GreeterTest.java"));
      Files.writeString(shell.work.resolve(".gitignore"), "target/\n");
      String gitFolder = shell.run("git init -q && ls -A .git").out();
      String repository = "'" + System.getProperty("fence.localRepository") + "'";
      String fence = "\"$FENCE\" run --workspace . --read " + repository + " -- ";

      // Offline Maven otherwise insists on the mirror that the person's hidden settings name.
      Result build =
          shell.run(
              fence
                  + "mvn -o -B -Daether.enhancedLocalRepository.trackingFilename=none"
                  + " -Dmaven.repo.local="
                  + repository
                  + (canAttach ? "" : " '-Dtest=*Test#uses*+talks*'")
                  + " verify");
      assertThat(build.out())
          .as(build.err())
          .contains(
              "Tests run: " + (canAttach ? 3 : 2) + ", Failures: 0, Errors: 0, Skipped: 0",
              "BUILD SUCCESS");
      assertThat(build.err()).doesNotContain("refused");
      assertThat(shell.work.resolve("target/sample-1.jar")).exists();

      Result commit =
          shell.run(fence + "sh -c 'git add -A && git commit -qm first; : > ../outside'");
      assertThat(commit.err()).contains("refused a write to \"" + shell.root + "/outside");
      assertThat(shell.root.resolve("outside")).doesNotExist();
      assertThat(shell.run("git ls-tree -r --name-only HEAD").out().lines())
          .containsExactly(
              ".gitignore",
              "pom.xml",
              "src/main/java/sample/Greeter.java",
              "src/test/java/sample/GreeterTest.java");
      assertThat(shell.run("ls -A").out().lines())
          .containsExactlyInAnyOrder(".git", ".gitignore", "pom.xml", "src", "target");
      assertThat(
              shell
                  .run("ls -A .git")
                  .out()
                  .lines()
                  .filter(name -> gitFolder.lines().noneMatch(name::equals)))
          .containsExactlyInAnyOrder("COMMIT_EDITMSG", "index", "logs");
    }
  }
}
