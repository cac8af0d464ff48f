package dev.fence4j.agent;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.fence4j.Check;
import dev.fence4j.Command;
import dev.fence4j.FencedProcess;
import dev.fence4j.Outcome;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import dev.fence4j.docker.Docker;
import dev.fence4j.docker.Engine;
import dev.fence4j.internal.host.Programs;
import dev.fence4j.internal.util.Trees;
import dev.fence4j.linux.Bubblewrap;
import dev.fence4j.srt.Srt;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A fake home with a throw-away signing key, and a repository with the lane {@code one}. */
final class Repo implements AutoCloseable {
  static final Policy NOTHING = Policy.builder().build();

  private static final String NEW_GIT = System.getenv().getOrDefault("FENCE_NEW_GIT", "");

  final Path root;
  final Path home;
  final Path git;
  final Path one;
  final Map<String, String> environment =
      new HashMap<>(Map.of("PATH", System.getenv("PATH"), "GIT_CONFIG_NOSYSTEM", "1"));

  private Sandbox sandbox;
  private Run run;

  Repo() throws Exception {
    this("files");
  }

  /** The format is {@code files}, {@code reftable}, or {@code new-git} for files under that git. */
  Repo(String format) throws Exception {
    root = newRoot(format);
    home = root.resolve("home");
    git = root.resolve("main/.git");
    one = root.resolve("one");
    environment.put("HOME", home.toString());
    if (!format.equals("files")) {
      environment.put("PATH", NEW_GIT + ":" + System.getenv("PATH"));
      environment.put("GIT_DEFAULT_REF_FORMAT", format.equals("reftable") ? format : "files");
    }
    sh(
        """
        mkdir -p home/.ssh receipts
        ssh-keygen -q -t ed25519 -N '' -f home/.ssh/key
        echo "person@example.org $(cat home/.ssh/key.pub)" > home/signers
        cat > home/.gitconfig <<END
        [user]
        name = Person
        email = person@example.org
        signingkey = $HOME/.ssh/key
        [gpg]
        format = ssh
        [gpg "ssh"]
        allowedSignersFile = $HOME/signers
        END
        git init -q -b main --template= main && cd main && mkdir .git/hooks
        echo start > file && git add file && git commit -qm start
        git worktree add -q -b lanes/one ../one
        printf '[commit]\\ngpgsign = true\\n' >> .git/config
        """);
  }

  private static Path newRoot(String format) throws IOException {
    need(format.equals("files") || !NEW_GIT.isEmpty(), "a git with reftable in FENCE_NEW_GIT");
    for (String tool : List.of("git", "ssh-keygen")) {
      need(Programs.onPath(tool, System.getenv("PATH")).isPresent(), tool + " on the PATH");
    }
    return Files.createTempDirectory(Path.of("/var/tmp"), "lanes").toRealPath();
  }

  /**
   * Turns git-lfs on for the person, and commits its attribute for {@code *.bin} on every branch.
   */
  void useLfs() throws Exception {
    need(Programs.onPath("git-lfs", System.getenv("PATH")).isPresent(), "git-lfs on the PATH");
    sh(
        """
        git lfs install --skip-repo && cd main && echo '*.bin filter=lfs -text' > .gitattributes
        git add .gitattributes && git commit -qm lfs && git -C ../one merge -q --ff-only main
        """);
  }

  /** A named skip, or a failure where everything must be present. */
  static void need(boolean present, String what) {
    if (Boolean.getBoolean("fence.required") && System.getProperty("os.name").equals("Linux")) {
      assertThat(present).as("Required: %s", what).isTrue();
    }
    assumeTrue(present, what);
  }

  /** The run of this test, on the backend {@code fence.backend} or else the machine's default. */
  Run run() throws IOException {
    return run == null ? runOn(System.getProperty("fence.backend", "")) : run;
  }

  Run runOn(String backend) throws IOException {
    Sandbox.Builder builder = Sandbox.builder().hostEnvironment(environment);
    switch (backend) {
      case "" -> {}
      case "mounts" -> builder.backend(Bubblewrap.builder().useMounts(true).build());
      case "srt" -> {
        assumeFalse("user".equals(System.getProperty("fence.lane")), "in the other CI job");
        Path srt =
            Path.of(System.getProperty("fence.srtFolder", "/opt/fence-ci"), "srt-0.0.84/bin/srt");
        need(Files.exists(srt), srt.toString());
        builder.backend(Srt.builder().program(srt).build());
      }
      case "docker" -> {
        String host = System.getenv().getOrDefault("FENCE_DOCKER_HOST", "");
        need(!host.isEmpty(), "a test engine in FENCE_DOCKER_HOST");
        Engine engine =
            Engine.of(
                Map.of("DOCKER_HOST", host, "PATH", System.getenv("PATH"), "HOME", "/nonexistent"));
        builder.backend(Docker.builder().engine(engine).image("fence-test:tools").build());
      }
      default -> builder.backend(backend);
    }
    sandbox = builder.build();
    if (!backend.isEmpty()) {
      Check check = sandbox.check().get(0);
      need(check.usable(), check.toString());
    }
    run = Run.open(sandbox);
    return run;
  }

  Sandbox sandbox() throws IOException {
    return run().state.sandbox;
  }

  Lane lane() throws IOException {
    return Lane.open(run(), one);
  }

  Command script(Path directory, String script) {
    return Command.of("sh", "-ec", script)
        .withDirectory(directory)
        .withEnv("ROOT", root.toString())
        .withEnv("G", git.toString())
        .withTimeout(Duration.ofMinutes(2));
  }

  /** Runs a script inside the fence, which must succeed. */
  Outcome inside(Lane lane, String script) throws Exception {
    return succeeded(run().run(NOTHING, script(lane.worktree(), script), lane));
  }

  /** Damages the repository during a launch, as a child could where no broker stops it. */
  void damage(Lane lane, String script) throws Exception {
    FencedProcess launch = run().start(NOTHING, script(lane.worktree(), "cat"), lane);
    sh("G=%s; cd %s; %s".formatted(git, lane.worktree(), script));
    launch.getOutputStream().close();
    succeeded(launch.outcome());
  }

  static Outcome succeeded(Outcome outcome) {
    assertThat(outcome.exitCode()).as("%s%s", outcome.stdout(), outcome.stderr()).isZero();
    return outcome;
  }

  /** Runs a script as the person, outside any fence, and returns what it printed. */
  String sh(String script) throws Exception {
    ProcessBuilder builder =
        new ProcessBuilder("sh", "-ec", script).directory(root.toFile()).redirectErrorStream(true);
    builder.environment().clear();
    builder.environment().putAll(environment);
    Process process = builder.start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    assertThat(process.waitFor()).as("%s: %s", script, output).isZero();
    return output.strip();
  }

  @Override
  public void close() throws IOException {
    try (Sandbox closedLast = sandbox) {
      if (run != null) {
        run.close();
      }
    } finally {
      Trees.delete(root);
    }
  }
}
