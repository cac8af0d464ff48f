package dev.fence4j;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.fence4j.internal.process.LineTap;
import java.io.ByteArrayInputStream;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RefusalsInTextTest {
  @TempDir static Path temporary;
  private static Path root;
  private static Plan plan;

  @BeforeAll
  static void plan() throws Exception {
    root = temporary.toRealPath();
    Path work = Files.createDirectory(root.resolve("work"));
    Files.createDirectory(work.resolve("a"));
    Files.writeString(Files.createDirectory(root.resolve("secret")).resolve("my key"), "");
    Files.createFile(root.resolve("plain"));
    Files.createSymbolicLink(work.resolve("link"), root.resolve("plain"));
    Files.createSymbolicLink(root.resolve("link"), work.resolve("a"));
    Policy policy =
        Policy.builder()
            .allowWrite(work)
            .denyWrite(work.resolve("a/locked"))
            .denyRead(root.resolve("secret"))
            .build();
    try (Sandbox sandbox = Sandbox.builder().backend(new DiscoveryTest.Absent()).build()) {
      plan = sandbox.plan(policy, Command.of("true").withDirectory(work));
    }
  }

  private static String expand(String line) {
    return line.replace("OUT", root + "/my file")
        .replace("KEY", root + "/secret/my key")
        .replace("ROOT", root.toString())
        .replaceAll("\\bRO\\b", "Read-only file system")
        .replaceAll("\\bPD\\b", "Permission denied");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          sh: 1: cannot create OUT: RO                                  | write | OUT | sh
          /bin/bash: line 1: OUT: RO                                    | write | OUT | bash
          cp: cannot create regular file 'OUT': RO                      | write | OUT | cp
          touch: cannot touch 'OUT': RO                                 | write | OUT | touch
          touch: OUT: Operation not permitted                           | write | OUT | touch
          mkdir: cannot create directory ‘OUT’: RO                      | write | OUT | mkdir
          fatal: Unable to create 'OUT': RO                             | write | OUT | git
          error: could not lock config file OUT: RO                     | write | OUT | git
          fatal: cannot mkdir OUT: RO                                   | write | OUT | git
          OSError: [Errno 30] RO: 'OUT'                                 | write | OUT | python
          Error: EROFS: read-only file system, open 'OUT'               | write | OUT | node
          java.nio.file.FileSystemException: OUT: RO                    | write | OUT | java
          Caused by: java.io.FileNotFoundException: OUT (RO)            | write | OUT | java
          sh: 1: cannot create OUT: Directory nonexistent               | write | OUT | sh
          sh: 1: cannot open KEY: PD                                    | read  | KEY | sh
          cp: cannot open 'KEY' for reading: PD                         | read  | KEY | cp
          cat: KEY: PD                                                  | read  | KEY | cat
          cat: 'KEY': No such file or directory                         | read  | KEY | cat
          warning: unable to access 'KEY': PD                           | read  | KEY | git
          PermissionError: [Errno 13] PD: 'KEY'                         | read  | KEY | python
          Error: EACCES: permission denied, open 'KEY'                  | read  | KEY | node
          java.nio.file.AccessDeniedException: KEY                      | read  | KEY | java
          touch: cannot touch '../plain': RO                            | write | ROOT/plain | touch
          sh: 1: cannot create a/locked: Is a directory                 | write | ROOT/work/a/locked | sh
          mv: cannot move 'a' to 'b': Device or resource busy           | write | ROOT/work/a | mv
          mv: cannot move 'ROOT/link' to 'ROOT/work/b': RO              | write | ROOT/link | mv
          rm: cannot remove 'ROOT/link': RO                             | write | ROOT/link | rm
          touch: cannot touch 'link': RO                                | write | ROOT/plain | touch
          curl: (6) Could not resolve host: A.test                      | connect | a.test | curl
          fatal: unable to access 'https://a.test/': Could not resolve host: a.test | connect | a.test | git
          Error: getaddrinfo EAI_AGAIN a.test                           | connect | a.test | node
          fatal: cannot copy 'ROOT/plain' to 'OUT': RO                  | write | OUT | git
          Error: EROFS: read-only file system, copyfile 'ROOT/plain' -> 'OUT' | write | OUT | node
          Error: EACCES: permission denied, copyfile 'KEY' -> 'ROOT/work/x' | read | KEY | node
          OSError: [Errno 30] RO: 'ROOT/plain' -> 'OUT'                 | write | OUT | python
          wget: unable to resolve host address ‘a.test’                 | connect | a.test | wget
          HTTPSConnectionPool(host='a.test', port=443): Temporary failure in name resolution | connect | a.test:443 | python
          [ERROR] transfer failed: a.test: Name or service not known    | connect | a.test | ``
          java.net.UnknownHostException: a.test                         | connect | a.test | java
          """)
  void eachToolsWordingGivesThePathAndTheProgram(
      String line, String operation, String target, String program) {
    assertThat(plan.refusalsIn("before\n" + expand(line) + "\r\nafter"))
        .extracting(
            Event::operation, Event::target, event -> event.program().orElse(""), Event::source)
        .containsExactly(tuple(operation, expand(target), program, Event.Source.OUTPUT));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "touch: cannot touch 'ROOT/work/x': PD",
        "cat: ROOT/plain: PD",
        "mv: cannot move 'link' to 'other': PD",
        "fatal: cannot copy 'ROOT/plain' to 'ROOT/work/x': PD",
        "touch: cannot touch '../absent/x': PD",
        "cat: ROOT/missing: No such file or directory",
        "cat: a/locked: Is a directory",
        "cat: /proc/1/environ: PD",
        "git@example.org: PD (publickey).",
        "The manual says: RO",
        "curl: (7) Failed to connect to 127.0.0.1 port 1 after 0 ms",
        "touch: cannot touch 'a\0b': RO"
      })
  void errorsThatThePolicyDoesNotExplainAreNotRefusals(String line) {
    assertThat(plan.refusalsIn(expand(line))).isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          touch f                      | RO | ROOT/f
          cd secret && touch f         | RO | ROOT/secret/f
          cd work && touch f           | PD |
          true; cd $THERE; touch f     | PD |
          make -C work                 | RO | (not named)
          """)
  void aRelativePathIsNotTakenFromAFolderThatTheCommandLeft(
      String script, String error, @Nullable String blamed) throws Exception {
    try (Sandbox sandbox = Sandbox.builder().backend(new DiscoveryTest.Absent()).build()) {
      Plan moved = sandbox.plan(plan.policy(), Command.shell(script).withDirectory(root));
      assertThat(moved.refusalsIn(expand("touch: cannot touch 'f': " + error)))
          .map(Event::target)
          .isEqualTo(blamed == null ? List.of() : List.of(expand(blamed)));
    }
  }

  @ParameterizedTest
  @EnabledOnOs(OS.LINUX)
  @ValueSource(
      strings = {
        "[ERROR] transfer failed: Connect to 127.0.0.1:PORT [/127.0.0.1] failed: Connection"
            + " refused",
        "Connect to http://127.0.0.1:PORT failed: Connection refused (Connection refused)",
        "HTTPConnectionPool(host='127.0.0.1', port=PORT): Failed to establish a new connection",
        "HTTPConnection(host='127.0.0.1', port=PORT): Failed to establish a new connection"
      })
  void aRefusedConnectionCountsOnlyIfTheHostListensThere(String line) throws Exception {
    String printed;
    try (ServerSocket registry = new ServerSocket(0, 1, InetAddress.getByName("127.0.0.1"))) {
      printed = line.replace("PORT", String.valueOf(registry.getLocalPort()));
      assertThat(plan.refusalsIn(printed))
          .map(Event::target)
          .containsExactly("127.0.0.1:" + registry.getLocalPort());
    }
    assertThat(plan.refusalsIn(printed)).isEmpty();
  }

  @Test
  void aTranscriptsToolErrorsAreFoundInsideJson() {
    String transcript =
        expand(
            """
            {"type":"assistant","text":"I will write the file"}
            {"type":"tool_result","content":[{"text":"Exit 1\\nmkdir: cannot create directory \\u2018OUT\\u2019: RO\\n"}]}
                "stderr": "{\\"error\\":\\"cat: KEY: PD\\"}",
            {"cut": "cat: KEY: PD\\\
            """);
    assertThat(plan.refusalsIn(transcript))
        .extracting(Event::target, event -> event.program().orElse(""))
        .containsExactly(tuple(expand("OUT"), "mkdir"), tuple(expand("KEY"), "cat"));
  }

  @Test
  void aTapJoinsLinesAcrossReadsAndBoundsALongOne() throws Exception {
    String text = "one\n" + "x".repeat(1 << 20) + "\nlast";
    List<String> shown = new ArrayList<>();
    try (InputStream tap =
        new LineTap(new ByteArrayInputStream(text.getBytes(StandardCharsets.UTF_8)), shown::add)) {
      assertThat(tap.readNBytes(2)).hasSize(2);
      assertThat(shown).isEmpty();
      assertThat(tap.readAllBytes()).hasSize(text.length() - 2);
    }
    assertThat(shown)
        .startsWith("one\n")
        .endsWith("last")
        .allMatch(lines -> lines.length() < 100_000);
    assertThat(String.join("", shown)).isEqualTo(text);
  }
}
