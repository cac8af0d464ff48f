package dev.fence4j.tool;

import static dev.fence4j.tool.Project.call;
import static dev.fence4j.tool.Project.json;
import static dev.fence4j.tool.Project.shell;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fence4j.Policy;
import dev.fence4j.ResourceLimits;
import dev.fence4j.internal.util.Waits;
import java.io.IOException;
import java.net.URI;
import java.net.URL;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.FutureTask;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.logging.Logger;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

@Timeout(120)
@ParameterizedClass
@ValueSource(strings = {"bubblewrap", "landlock"})
class ShellTest {
  @AutoClose private final Project project;
  private final AgentTools tools;

  ShellTest(String backend) throws IOException {
    project = new Project(backend);
    tools = project.open(project.builder());
  }

  @Test
  void noticesAreLoggedForThePersonAlsoThoseOfAJobThatNobodyReads() throws Exception {
    Project.needProgram("git");
    String leave = "git init -q %1$s; cd %1$s/.git; mkdir rebase-merge; echo 'exec id' > %2$s";
    String todo = "rebase-merge/git-rebase-todo";
    Logger logger = Logger.getLogger("dev.fence4j");
    List<String> logged = new CopyOnWriteArrayList<>();
    logger.setFilter(line -> !logged.add(line.getMessage()));
    try {
      assertThat(shell(tools, "(" + leave.formatted("first", todo) + ")")).contains("first/.git");
      assertThat(logged).singleElement().asString().contains("first/.git");
      String job = "sleep 1; " + leave.formatted("second", todo) + "; touch ../../done; sleep 60";
      call(tools, "shell", "command", job, "background", true);
      assertThat(
              Waits.poll(Duration.ofSeconds(30), () -> Files.exists(project.work.resolve("done"))))
          .isTrue();
      tools.close();
      assertThat(logged).hasSize(2).last().asString().contains("second/.git");
    } finally {
      logger.setFilter(null);
    }
  }

  @Test
  void memoryAndProcessesAreLimitedUnlessTheHostSaysOtherwise() throws IOException {
    ResourceLimits limits = tools.session().plan().policy().limits();
    assertThat(limits.processes()).contains(4_096);
    assertThat(limits.memory()).isPresent();
    assertThat(tools.session().plan().limits()).hasSize(2);
    AgentTools unlimited = project.open(project.builder().withoutDefaultLimits());
    assertThat(unlimited.session().plan().limits()).isEmpty();
  }

  @Test
  void theModelIsToldOfALimitThatItMetAndGoesOn() throws IOException {
    Policy policy =
        Policy.builder().workspace(project.work).limitMemory(64 << 20).limitProcesses(32).build();
    AgentTools limited = project.open(AgentTools.builder(policy).sandbox(project.sandbox));
    assertThat(shell(limited, "{ head -c 200M /dev/zero; sleep 20; } | tail -n 1 | wc -c"))
        .contains("killed for passing the limit on memory, 64 MiB");
    assertThat(shell(limited, "sh -c 'for i in $(seq 100); do sleep 1 & done; wait'; sleep 1.5"))
        .contains("refused a fork beyond 32 processes", "limitProcesses");
    assertThat(shell(limited, "echo alive")).isEqualTo("exit code 0\nalive\n");
  }

  @Test
  void theDirectoryAndExportedVariablesLast() {
    assertThat(
            shell(
                tools,
                "mkdir 'a b'; cd 'a b'; export ONE=\"it's\n\\$HOME\" TWO=2; LOCAL=3; unset USER"))
        .isEqualTo("exit code 0\n[The current directory is now " + project.work + "/a b]");
    assertThat(shell(tools, "echo \"$PWD|$ONE|$TWO|$LOCAL|${USER-unset}|$#\""))
        .isEqualTo("exit code 0\n" + project.work + "/a b|it's\n$HOME|2||unset|0\n");
    assertThat(call(tools, "shell", "command", "pwd; export THREE=3", "workdir", ".."))
        .isEqualTo("exit code 0\n" + project.work + "\n");
    assertThat(shell(tools, "basename \"$PWD\"; echo $THREE")).isEqualTo("exit code 0\na b\n3\n");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          exit 7                         | exit code 7
          if then fi                     | exit code 2
          echo "unclosed                 | exit code 2
          set -eux; false; echo unseen   | exit code 1
          trap 'echo own' EXIT; true     | exit code 0
          cat; read line                 | exit code 1
          PATH=/nowhere; PATH=/usr/bin   | exit code 0
          sleep 600                      | timed out after 0.5 s
          """)
  void howeverACommandEndsTheStateBeforeItIsKept(String command, String start) {
    String ending = command.startsWith("sleep") ? "0.5" : "60";
    String result =
        call(
            tools,
            "shell",
            "command",
            "export KEPT=yes; cd $TMPDIR\n" + command,
            "timeout_seconds",
            ending);
    assertThat(result).startsWith(start).doesNotContain("__fence", "\nunseen");
    assertThat(shell(tools, "echo $KEPT; [ $PWD = $TMPDIR ]")).isEqualTo("exit code 0\nyes\n");
  }

  @Test
  void aSearchOfTheProcessesDoesNotFindTheCallItself() {
    assertThat(
            shell(
                tools,
                "word=a-word-of-this-call; cat /proc/[0-9]*/cmdline >$TMPDIR/all 2>&1; grep -ac"
                    + " $word $TMPDIR/all"))
        .startsWith("exit code 1\n0\n");
    assertThat(
            shell(
                tools,
                "word=a-word-of-that-call; sh -c 'cat /proc/[0-9]*/cmdline; :' $word >$TMPDIR/all"
                    + " 2>&1; grep -ac $word $TMPDIR/all"))
        .startsWith("exit code 0\n1\n");
  }

  @Test
  void aLockOnDescriptorNineAndAHugeVariableLeaveTheShellUsable() {
    assertThat(shell(tools, "exec 9>lock; export KEPT=yes")).isEqualTo("exit code 0");
    assertThat(project.work.resolve("lock")).isEmptyFile();
    shell(tools, "export BIG=$(seq 1 30000)");
    assertThat(shell(tools, "echo $KEPT; ls")).isEqualTo("exit code 0\nyes\nlock\n");
  }

  @Test
  void aCommandNeverRunsInAnotherDirectoryThanTheModelExpects() {
    shell(tools, "mkdir gone; cd gone; rmdir ../gone");
    assertThat(shell(tools, "touch ran")).startsWith("Error: Nothing ran").contains("is gone");
    assertThat(call(tools, "shell", "command", "touch ran", "workdir", "absent"))
        .startsWith("Error: Nothing ran");
    assertThat(project.work).isEmptyDirectory();
    assertThat(shell(tools, "pwd")).isEqualTo("exit code 0\n" + project.work + "\n");
  }

  @Test
  void outputIsShortPlainTextWithItsHeadAndTail() {
    assertThat(
            shell(tools, "printf '\\033[31mred\\033[0m \\377\\n10%%\\r99%%\\r\\n'; echo err >&2"))
        .isEqualTo("exit code 0\nred \uFFFD\n99%\nerr\n");
    assertThat(shell(tools, "seq 1000000"))
        .hasSizeLessThan(16_100)
        .startsWith("exit code 0\n1\n2\n")
        .contains("characters left out]")
        .endsWith("\n1000000\n");
    assertThat(shell(tools, ": " + "long ".repeat(100_000) + "; echo ran"))
        .isEqualTo("exit code 0\nran\n");
  }

  @Test
  void theHomeIsPrivateAndARefusalIsExplainedAfterTheOutput() throws Exception {
    Path outside = Files.createDirectory(project.root.resolve("outside"));
    assertThat(shell(tools, "cat " + project.home + "/notes"))
        .startsWith("exit code 1")
        .doesNotContain(Project.SECRET);
    assertThat(shell(project.open(project.builder().useRealHome()), "cat ~/notes"))
        .contains(Project.SECRET);
    ToolResult refused = tools.call("shell", json("command", "touch " + outside + "/file"));
    assertThat(refused.isError()).isTrue();
    assertThat(refused.text())
        .containsPattern("(?s)^exit code 1\ntouch: .*\n\\[Sandbox: .*" + outside);
    assertThat(outside).isEmptyDirectory();
    assertThat(tools.definitions().get(0).description())
        .contains("Writable: " + project.work, "real home", "only your own servers");
  }

  @Test
  void aPatternIsNamedInTheDescriptionAndInTheRefusal() throws Exception {
    Files.writeString(project.work.resolve(".env"), Project.SECRET);
    AgentTools hiding =
        project.open(
            AgentTools.builder(project.policy().denyReadMatching("**/.env").build())
                .toolchains(List.of()));
    assertThat(hiding.definitions().get(0).description())
        .contains("Not readable: paths that match \"**/.env\"");
    assertThat(shell(hiding, "cat .env"))
        .contains("matches \"**/.env\"", "stays closed")
        .doesNotContain(Project.SECRET);
    assertThat(hiding.call("read_file", json("path", ".env")).text())
        .contains("matches \"**/.env\"")
        .doesNotContain(Project.SECRET);
  }

  @Test
  void overlappingCallsKeepTheirOrder() throws Exception {
    List<Thread> callers = new ArrayList<>();
    for (int i = 0; i < 6; i++) {
      String command = "until [ -e go ]; do : > up; sleep 0.02; done; echo " + i + " >> order";
      Thread caller = new Thread(() -> shell(tools, command));
      callers.add(caller);
      caller.start();
      Waits.poll(
          Duration.ofMinutes(1),
          () ->
              Files.exists(project.work.resolve("up"))
                  && caller.getState() == Thread.State.WAITING);
    }
    Files.createFile(project.work.resolve("go"));
    for (Thread caller : callers) {
      caller.join();
    }
    assertThat(project.work.resolve("order")).hasContent("0\n1\n2\n3\n4\n5");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          shell      |                                           | command is missing
          shell      | {"command":                               | not valid JSON
          shell      | ["ls"]                                    | one JSON object
          shell      | {"command": ["ls"]}                       | must be a string
          shell      | {"command": " "}                          | must not be empty
          shell      | {"command": "a\\u0000b"}                  | NUL
          shell      | {"command": "ls", "timeout_seconds": -1}  | positive number
          shell      | {"command": "ls", "background": "maybe"}  | true or false
          job        | {"id": 9}                                 | There is no job "9"
          write_file | {"path": "a", "content": "\\ud800"}       | surrogate
          bash       | {"command": "ls"}                         | The tools are shell,
          """)
  void aBadCallIsAResultThatSaysWhatToSend(String tool, String arguments, String remedy) {
    ToolResult result = tools.call(tool, arguments);
    assertThat(result.isError()).isTrue();
    assertThat(result.text()).startsWith("Error: ").contains(remedy);
  }

  @Test
  void unknownAndNullArgumentsAreIgnored() {
    String arguments =
        "{\"command\": \"echo ok\", \"description\": \"x\", \"allowHost\": \"a.test\", \"workdir\":"
            + " null, \"timeout_seconds\": \"30\"}";
    assertThat(tools.call("shell", arguments).text()).isEqualTo("exit code 0\nok\n");
  }

  @Test
  void aJobIsReadAndStoppedAndTheHostPublishesItsPort() throws Exception {
    Project.needProgram("python3");
    BlockingQueue<ListeningPort> heard = new LinkedBlockingQueue<>();
    AgentTools watched = project.open(project.builder().onListening(heard::add));
    shell(watched, "echo page > page; export GREETING=hello");
    String server = "echo $GREETING; python3 -m http.server -b 127.0.0.1 0";
    String started = call(watched, "shell", "command", server, "background", true);
    assertThat(started).startsWith("job 1 is running");
    ListeningPort port = heard.take();
    URL page = URI.create("http://127.0.0.1:" + port.publish().getPort() + "/page").toURL();
    assertThat(page.openStream()).hasContent("page");

    String looked = call(watched, "job", "id", 1);
    assertThat(looked).startsWith("job 1 is running, listening on port " + port.port());
    assertThat(started + looked).containsOnlyOnce("hello").containsOnlyOnce("GET /page");
    assertThat(call(watched, "job", "id", "1", "stop", true)).startsWith("job 1 was stopped");
    assertThatThrownBy(() -> page.openStream().read()).isInstanceOf(IOException.class);
    assertThat(
            call(
                watched,
                "shell",
                "command",
                "sleep 600",
                "background",
                true,
                "timeout_seconds",
                0.05))
        .startsWith("job 2 ");
    Waits.poll(Duration.ofMinutes(1), () -> !call(watched, "job", "id", 2).contains("is running"));
    assertThat(call(watched, "job", "id", 2)).startsWith("job 2 timed out");
  }

  @Test
  void aSessionThatHasDiedIsReplacedAndTheModelIsTold() {
    shell(tools, "mkdir sub; cd sub; export OLD=yes");
    assertThat(shell(tools, "kill -9 $(sed 's/.*) . //; s/ .*//' /proc/$PPID/stat); sleep 600"))
        .startsWith("exit code 137")
        .contains("has died");
    assertThat(shell(tools, "basename $PWD$OLD"))
        .startsWith("exit code 0\nsub\n[The sandbox had ended");
    tools.close();
    assertThat(shell(tools, "true")).startsWith("Error: ").contains("closed");
  }

  @Test
  void anInterruptStopsTheCommandAndIsAResult() throws Exception {
    FutureTask<String> call =
        new FutureTask<>(() -> shell(tools, ": > up; sleep 600") + Thread.interrupted());
    Thread caller = new Thread(call);
    caller.start();
    Waits.poll(Duration.ofMinutes(1), () -> Files.exists(project.work.resolve("up")));
    caller.interrupt();
    assertThat(call.get()).startsWith("Error: The call was interrupted").endsWith("true");
    assertThat(shell(tools, "echo next")).isEqualTo("exit code 0\nnext\n");
  }
}
