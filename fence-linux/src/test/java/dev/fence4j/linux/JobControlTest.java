package dev.fence4j.linux;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence4j.FencedProcess;
import dev.fence4j.Launch;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** A launch as a job of a person's interactive shell. */
@Timeout(120)
class JobControlTest {
  /** Runs bash on a pty, with the launch's argv as its parameters, and then a dialogue. */
  private static final String PERSON =
      """
      import os, pty, signal, sys
      signal.alarm(60)
      pid, terminal = pty.fork()
      if pid == 0:
          os.execve("/bin/bash", ["bash", "--norc", "-is", "--"] + sys.argv[1:], {"PS1": "outer> "})
      seen = b""
      def talk(expected, typed=""):
          global seen
          while expected.encode() not in seen:
              seen += os.read(terminal, 1000)
          seen = seen.split(expected.encode(), 1)[1]
          os.write(terminal, typed.encode())
      talk("outer> ", '"$@"\\n')
      %s
      talk("outer> ", "echo status=$?.\\n")
      talk("status=7.")
      print("done")
      """;

  @AutoClose private Rig rig;

  @BeforeEach
  void open() throws IOException {
    rig = new Rig();
  }

  private void converse(String dialogue, String... command) throws Exception {
    Rig.needProgram("/bin/bash");
    try (Launch launch =
        rig.sandbox.wrap(
            rig.policy().build(), rig.command(command).withEnv("PS1", "inner> ").withTerminal())) {
      List<String> argv =
          new ArrayList<>(
              List.of(Rig.needProgram("/usr/bin/python3"), "-c", PERSON.formatted(dialogue)));
      argv.addAll(launch.argv());
      assertThat(rig.outside(argv.toArray(String[]::new))).isEqualTo("done\n");
    }
  }

  @Test
  void aShellInsideHandsTheTerminalBackAndKeepsItsStatus() throws Exception {
    converse("talk('inner> ', 'exit 7\\n')", "sh", "-i");
  }

  @Test
  void ctrlZAndAProgramsOwnSuspensionReturnToThePromptAndFgResumes() throws Exception {
    converse(
        """
        talk('first', '\\x1a'); talk('Stopped'); talk('outer> ', 'fg\\n'); talk('"$@"', '\\n')
        talk('Stopped'); talk('outer> ', 'fg\\n'); talk('second', '7\\n')\
        """,
        "sh",
        "-c",
        "echo first; read x; kill -TSTP 0; echo second; read x; exit $x");
  }

  @Test
  void aStoppedWrapperCanStillBeKilled() throws Exception {
    FencedProcess process = rig.sandbox.start(rig.policy().build(), rig.command("sleep", "600"));
    rig.outside("sh", "-c", "kill -STOP " + process.pid());
    assertThat(process.destroyForcibly().waitFor()).isEqualTo(137);
  }
}
