package dev.fence4j.testkit;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeFalse;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.fence4j.Command;
import dev.fence4j.Outcome;
import dev.fence4j.Policy;
import dev.fence4j.internal.util.Text;
import java.io.File;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.StringJoiner;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What tests and builds do works inside, with no tuning. */
@SkippedFor("fence-without-tools")
@Tag("fence-tools")
abstract class ToolCases extends Cases {
  @Test
  void temporaryFilesWorkAndAreGoneAfterwards() throws Exception {
    String script = "f=$(mktemp) && d=$(mktemp -d) && echo x > \"$f\" && : > \"$d/x\"";
    assertTwoGone(succeed(tolerant(), sh(script + " && echo \"$f\" && echo \"$d\"")));
    assertEquals("", succeed(tolerant(), sh("ls -A \"$TMPDIR\"")), "The next folder is not fresh");
  }

  @Test
  void aJvmsTemporaryFilesAndJunitsTempDirWorkAndAreGoneAfterwards() throws Exception {
    String junit =
        """
        org.junit.jupiter.api.Test org.junit.jupiter.engine.JupiterTestEngine
        org.junit.platform.commons.JUnitException org.junit.platform.engine.TestEngine
        org.junit.platform.launcher.Launcher org.opentest4j.TestAbortedException
        """;
    assertTwoGone(java("TempDirProbe.java", junit));
  }

  private static void assertTwoGone(String paths) {
    assertEquals(2, paths.lines().count(), paths);
    paths.lines().forEach(path -> assertTrue(Files.notExists(Path.of(path)), path + " is left"));
  }

  /** Mockito attaches to its own JVM, through a signal and a socket in {@code /tmp}. */
  @Test
  @RestsOn("own-unix-sockets")
  void aMockitoInlineMockWorks() throws Exception {
    String mockito =
        """
        org.mockito.Mockito org.objenesis.Objenesis
        net.bytebuddy.ByteBuddy net.bytebuddy.agent.ByteBuddyAgent
        """;
    assertEquals("mocked", java("MockProbe.java", mockito));
  }

  private String java(String source, String classes) throws Exception {
    Policy.Builder policy = writing().allowRead(Machine.JAVA_HOME);
    StringJoiner classPath = new StringJoiner(File.pathSeparator);
    for (String name : Text.words(classes)) {
      Path jar = Machine.jarOf(name);
      policy.allowRead(jar);
      classPath.add(jar.toString());
    }
    return succeed(policy, command(concat(Machine.java(), "-cp", classPath, probe(source))));
  }

  @ParameterizedTest
  @ValueSource(strings = {"ipv4", "wildcard", "dual-stack"})
  @RestsOn("own-servers")
  void theChildReachesItsOwnServer(String kind) throws Exception {
    Command command = python("sockets.py", "own", kind);
    assumeFalse(
        unfenced(Shell.line(command.argv())).equals("unsupported"), "This machine has no IPv6");
    String seen = succeed(writing(), command);
    assumeFalse(worksOnCopies() && seen.equals("unsupported"), "IPv6 is off inside");
    assertEquals("echoed", seen);
    assertEquals("echoed", succeed(Origin.listing(writing(), "allowed.test"), command));
  }

  @Test
  @RestsOn("own-udp")
  void theChildSendsItselfADatagram() throws Exception {
    theChildReachesItsOwnServer("udp");
  }

  @Test
  @RestsOn({"own-servers", "host-list"})
  void aClientThatObeysTheProxyReachesTheChildsOwnServer() throws Exception {
    assertEquals(
        "echoed",
        succeed(Origin.listing(writing(), "allowed.test"), python("sockets.py", "own", "http")));
  }

  @ParameterizedTest
  @CsvSource({"0.0.0.0, urllib", "0.0.0.0, curl", "[::], curl", "0.0.0.0, java", "[::], java"})
  @RestsOn({"own-servers", "host-list"})
  void aClientReachesTheWildcardAddressThatItsServerPrints(String address, String client)
      throws Exception {
    assumeTrue(
        !client.equals("java") || ownNameIsLoopback(),
        "A JVM dials the machine's name in place of a wildcard, and that is not loopback here");
    List<?> argv =
        switch (client) {
          case "curl" -> List.of(Machine.tool("curl"), "-sSg");
          case "java" -> concat(Machine.java(), probe("FetchProbe.java"), "HttpURLConnection");
          default -> List.of();
        };
    Command command =
        python("sockets.py", concat(List.of("serve", address), argv.toArray()).toArray());
    Policy.Builder policy = Origin.listing(writing(), "allowed.test").allowRead(Machine.JAVA_HOME);
    Outcome outcome = run(policy, command);
    assumeFalse(outcome.stdout().startsWith("unsupported"), "The launch has no IPv6 loopback");
    assertEquals("echoed", outcome.stdout().strip(), describe(outcome));
  }

  private static boolean ownNameIsLoopback() {
    try {
      return InetAddress.getLocalHost().isLoopbackAddress();
    } catch (UnknownHostException e) {
      return false;
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"temporary", "relative", "abstract"})
  @RestsOn("own-unix-sockets")
  void theChildReachesItsOwnUnixSocket(String place) throws Exception {
    assumeTrue(
        !place.equals("abstract") || OS.LINUX.isCurrentOs(), "Only Linux has abstract sockets");
    assertEquals("echoed", succeed(writing(), python("sockets.py", "own", place)));
  }

  /** Node and many others make their pipes to a child this way. */
  @Test
  void aSocketPairWorks() throws Exception {
    assertEquals("echoed", succeed(writing(), python("sockets.py", "own", "pair")));
  }
}
