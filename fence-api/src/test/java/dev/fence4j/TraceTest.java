package dev.fence4j;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence4j.spi.WrapRequest;
import dev.fence4j.spi.Wrapping;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.logging.Level;
import java.util.logging.Logger;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What the log shows of a launch at DEBUG. */
class TraceTest {
  private static final String SECRET = "dummy-o'clock-key";
  private final Logger logger = Logger.getLogger("dev.fence4j");
  private final List<String> lines = new CopyOnWriteArrayList<>();

  /** Puts the command in its argv, as a simple backend does, and a variable's value too. */
  private static final class Careless extends StandIn {
    @Override
    public boolean enforces() {
      return false;
    }

    @Override
    public Wrapping wrap(WrapRequest request) {
      List<String> argv =
          new ArrayList<>(List.of("/usr/bin/env", "KEY=" + request.environment().get("KEY")));
      argv.addAll(request.argv());
      return Wrapping.builder(argv).build();
    }
  }

  @BeforeEach
  void listen() {
    logger.setFilter(record -> !lines.add(record.getMessage()));
  }

  @AfterEach
  void restore() {
    logger.setFilter(null);
    logger.setLevel(null);
  }

  private static String launch(Path folder) throws Exception {
    Policy policy = Policy.builder().allowWrite(folder, "for\nthe test").denyHost("a.test").build();
    Command command =
        Command.of("sh", "-c", "echo $KEY; exit 7", "--token=dummy-argument")
            .withEnv("KEY", SECRET);
    try (Sandbox sandbox =
        Sandbox.builder()
            .backend(new Careless())
            .hostEnvironment(Map.of("TOKEN", "dummy-host"))
            .build()) {
      Outcome outcome = sandbox.run(policy, command);
      assertThat(outcome.stdout()).contains(SECRET);
      sandbox.run(policy, Command.of("TYPED=dummy-first-word", "true"));
      return outcome.plan().launchId();
    }
  }

  @Test
  void showsEachStepInOrderAndNoSecret(@TempDir Path folder) throws Exception {
    logger.setLevel(Level.FINE);
    String id = launch(folder.toRealPath());
    String trace =
        lines.stream().filter(line -> line.startsWith(id + " ")).collect(Collectors.joining("\n"));
    assertThat(trace)
        .containsSubsequence(
            "backend: stand-in because it was named",
            "rule: allow write " + folder.toRealPath() + " (for\\u000athe test)",
            "rule: deny host a.test",
            "/" + Path.of("/bin/sh").toRealPath().getFileName() + " and 3 arguments",
            "argv: /usr/bin/env 'KEY=${KEY}' ... ... ... ...",
            "started as process",
            "the process tree has ended",
            "clean-up: close the control channel",
            "clean-up: remove /",
            "ended with status 7");
    assertThat(String.join("\n", lines)).doesNotContain("dummy", "clock");
  }

  @Test
  void isSilentAtTheUsualLevel(@TempDir Path folder) throws Exception {
    launch(folder.toRealPath());
    assertThat(lines).isEmpty();
  }
}
