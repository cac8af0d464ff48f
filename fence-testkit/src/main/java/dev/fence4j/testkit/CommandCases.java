package dev.fence4j.testkit;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.fence4j.Command;
import dev.fence4j.Input;
import dev.fence4j.Outcome;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** A command gets what it was given, and its host gets back what it produced. */
abstract class CommandCases extends Cases {
  static Stream<Named<List<String>>> argumentLists() {
    return Stream.of(
        Named.of("empty", List.of("", "a", "", "")),
        Named.of(
            "shell text",
            List.of("a!b", "$HOME", "`id`", "$(id)", "*", "~", "a;b", "a|b", "#", "%s")),
        Named.of("quotes", List.of("'", "\"", "\\", "it's \"so\"", "\\'")),
        Named.of("white space", List.of("a\nb", "\n", " a ", "\t", "\r\n")),
        Named.of(
            "options", List.of("--settings", "--", "-c", "--help", "--version", "A=b", "@file")),
        Named.of("accents", List.of("caf\u00e9", "\u65e5\u672c", "\ud83d\ude00")),
        Named.of("5,000 apostrophes", List.of("'".repeat(5_000))),
        Named.of("5,000 arguments", Collections.nCopies(5_000, "a")),
        Named.of("300 KB", Collections.nCopies(5, "ab' $".repeat(12_000))));
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("argumentLists")
  void argumentsArriveIdentical(List<String> given) throws Exception {
    if (!US_ASCII.newEncoder().canEncode(given.toString())) {
      Machine.needUnicode();
    }
    Outcome outcome = run(writing(), sh("printf '%s\\0' \"$@\"", given.toArray()));
    assertArrayEquals((String.join("\0", given) + "\0").getBytes(UTF_8), outcome.stdoutBytes());
  }

  @Test
  void valuesArriveIdentical() throws Exception {
    String value = " a'b\"c\\ $HOME `id`\n=! ";
    Command command =
        sh("printf '%s|%s' \"$GIVEN\" \"${EMPTY-unset}\"")
            .withEnv(Map.of("GIVEN", value, "EMPTY", ""));
    assertEquals(value + "|", run(writing(), command).stdout());
  }

  @ParameterizedTest
  @CsvSource({
    "exit 0, 0",
    "exit 1, 1",
    "exit 7, 7",
    "exit 125, 125",
    "exit 255, 255",
    "kill -TERM $$, 143",
    "kill -KILL $$, 137",
    "kill -ALRM $$, 142"
  })
  void theStatusIsTheCommandsOwn(String script, int status) throws Exception {
    assertEquals(status, run(writing(), sh(script)).exitCode());
  }

  @ParameterizedTest
  @CsvSource({"no-such-program, 127", "./absent, 127", "/no/such/program, 127", "./plain, 126"})
  void aProgramThatCannotRunGivesTheStatusThatAShellWould(String program, int status)
      throws Exception {
    Tree.write(work.resolve("plain"), "not executable");
    Outcome outcome = run(writing(), command(program));
    assertEquals(status, outcome.exitCode(), describe(outcome));
    assertEquals("", outcome.stdout());
  }

  @Test
  @RestsOn("live-files")
  void aProgramUnderTmpRuns(@TempDir(factory = Tree.UnderTmp.class) Path folder) throws Exception {
    Path program = Tree.script(folder.resolve("a=b c"), "echo ran");
    assertEquals("ran", succeed(writing(), command(program)));
  }

  @Test
  void binaryDataPassesThroughIdentical() throws Exception {
    byte[] data = new byte[3 << 20];
    new Random(1).nextBytes(data);
    Command cat = command("cat").withStdin(Input.of(data));
    assertArrayEquals(data, run(writing(), cat).stdoutBytes());
    Outcome toStderr = run(writing(), sh("cat >&2").withStdin(Input.of(data)));
    assertArrayEquals(data, toStderr.stderrBytes());
    assertEquals("", toStderr.stdout());
  }

  @Test
  void aPipelineEndsWhenItsReaderDoes() throws Exception {
    Outcome outcome = run(writing(), sh("(yes; echo $? >&2) | head -n 1"));
    assertEquals("y\n", outcome.stdout());
    assertEquals("141\n", outcome.stderr(), "SIGPIPE is ignored or blocked");
  }

  @Test
  @Sampled
  void ordinaryFileWorkSucceedsInAGrant() throws Exception {
    String script =
        """
        set -e; mkdir -p a/b; echo one > a/b/file; chmod 700 a/b/file; touch -t 200101010000 a/b/file
        cp -p a/b/file copy; ln copy hard; ln -s copy soft; mv a/b moved; mkfifo pipe; rm -r a pipe
        head -c 1 /dev/urandom > /dev/null; cat soft moved/file > /dev/stdout
        """;
    assertEquals("one\none", succeed(writing(), sh(script)));
    assertEquals(
        Set.of("", "copy", "hard", "soft", "moved", "moved/file"), Tree.snapshot(work).keySet());
  }

  @Test
  @RestsOn("live-files")
  void eachSideSeesTheOthersChangesAtOnce() throws Exception {
    Shell shell = shell(writing());
    Tree.write(work.resolve("from-host"), "new");
    assertEquals("new", shell.run("cat from-host; echo seen > from-child"));
    assertEquals("seen\n", Files.readString(work.resolve("from-child")));
  }

  @Test
  void aGrantedFileMayHaveASecondName() throws Exception {
    Path granted = Tree.write(outside.resolve("granted"), "");
    Files.createLink(outside.resolve("second"), granted);
    succeed(writing().allowWrite(granted), sh("echo line >> \"$1\"", granted));
    assertEquals("line\n", Files.readString(granted));
  }

  @Test
  void launchesRunSideBySide() throws Exception {
    List<Callable<String>> launches = new ArrayList<>();
    List<String> expected = IntStream.range(0, 16).mapToObj(Integer::toString).toList();
    for (String number : expected) {
      launches.add(
          () ->
              succeed(
                  tolerant().workspace(work),
                  sh("echo \"$1\" > \"$TMPDIR/n\"; cat \"$TMPDIR/n\"", number)));
    }
    ExecutorService threads = Executors.newFixedThreadPool(8);
    closeLater(threads::shutdownNow);
    List<String> seen = new ArrayList<>();
    for (Future<String> result : threads.invokeAll(launches)) {
      seen.add(result.get());
    }
    assertEquals(expected, seen);
    assertEquals(Set.of(""), Tree.snapshot(work).keySet(), "Left behind");
  }
}
