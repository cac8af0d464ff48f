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
import java.util.HashMap;
import java.util.List;
import java.util.Map;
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

  /** Each place of the settings, with the home open, outside confined reads, and denied. */
  @ParameterizedTest
  @CsvSource({
    ".gitconfig, '', open",
    ".gitconfig, '', confined",
    ".config/git/config, '', denied",
    "settings/git/config, XDG_CONFIG_HOME=settings, open",
    "settings/git/config, XDG_CONFIG_HOME=settings, confined",
    "moved, GIT_CONFIG_GLOBAL=moved, open",
    "moved, GIT_CONFIG_GLOBAL=moved, denied"
  })
  @RestsOn("reads-confined")
  void gitUsesTheNameAddressAndIgnoreListThatItWouldOutside(
      String settings, String variable, String reads) throws Exception {
    Map<String, String> host = new HashMap<>();
    if (!variable.isEmpty()) {
      String[] pair = variable.split("=", 2);
      host.put(pair[0], home.resolve(pair[1]).toString());
    }
    boolean namesItsList = !settings.contains("/");
    Path file = home.resolve(settings);
    Tree.write(namesItsList ? home.resolve("my ignore") : file.resolveSibling("ignore"), "*.log\n");
    Tree.write(file.resolveSibling("at-work"), "[user]\nemail = work@example.invalid\n");
    Tree.write(
        file,
        """
        [user]\nname = "O\\"Neil #1"\nemail = me@example.invalid
        [includeIf "gitdir:%s/"]\npath = at-work
        [http]\nextraHeader = %s
        [maintenance]\nauto = false
        """
                .formatted(work, SECRET)
            + (namesItsList ? "[core]\nexcludesFile = ~/my ignore\n" : ""));
    Policy.Builder policy = tolerant().workspace(work);
    if (reads.equals("confined")) {
      policy.confineReads();
    } else if (reads.equals("denied")) {
      policy.denyRead(home);
    }
    String seen = commitWith(host, policy);
    assertEquals("O\"Neil #1 work@example.invalid work@example.invalid\n\nkept", lastCommit());
    if (reads.equals("open")) {
      assertTrue(seen.contains(SECRET), "Control: git has the settings that it may read");
    } else {
      held(!seen.contains(SECRET), "the child got a hidden setting");
    }
  }

  @Test
  void gitUsesTheHostsVariablesForItsNameAndAddress() throws Exception {
    String seen =
        commitWith(
            Map.of(
                "GIT_AUTHOR_NAME", "Author",
                "GIT_COMMITTER_EMAIL", "committer@example.invalid",
                "EMAIL", "me@example.invalid",
                "GIT_CONFIG_COUNT", "2",
                "GIT_CONFIG_KEY_0", "http.extraHeader",
                "GIT_CONFIG_VALUE_0", SECRET,
                "GIT_CONFIG_KEY_1", "user.name",
                "GIT_CONFIG_VALUE_1", "Committer"),
            tolerant().workspace(work));
    assertEquals(
        "Author me@example.invalid committer@example.invalid\n\nignored.log\nkept", lastCommit());
    assertEquals("Committer", unfenced("git log --format=%cn"));
    held(!seen.contains(SECRET), "the child got a token from the host's variables");
  }

  @Test
  void gitKeepsItsOpenSettingsWhenTheyIncludeAHiddenFile() throws Exception {
    Path hidden =
        Tree.write(
            home.resolve("private"),
            "[user]\nemail = me@example.invalid\n[github]\ntoken = " + SECRET + "\n");
    Tree.write(
        home.resolve(".gitconfig"),
        "[user]\nname = Me\n[url \"a.b\"]\ninsteadOf = c\n[include]\npath = private\n");
    String seen = commitWith(Map.of(), tolerant().workspace(work).denyRead(hidden));
    assertTrue(lastCommit().startsWith("Me me@example.invalid"));
    assertTrue(seen.contains("url.a.b.insteadof=c"), seen);
    held(!seen.contains(SECRET), "the child got a hidden setting");
  }

  /** The first is the control. An earlier launch could have left either link. */
  @ParameterizedTest
  @CsvSource({"home/list, home/notes", "home/list, home/.ssh/key", "work/list, home/notes"})
  @RestsOn("reads-confined")
  void anIgnoreListThatLeadsToASecretIsNotPassedOn(String list, String target) throws Exception {
    Files.createSymbolicLink(root.resolve(list), Tree.write(root.resolve(target), SECRET));
    Tree.write(home.resolve(".gitconfig"), "[core]\nexcludesFile = " + root.resolve(list) + "\n");
    Machine.tool("git");
    String seen =
        attempt(
            tolerant().workspace(work).confineReads(), "cat \"$(git config core.excludesFile)\"");
    if (list.startsWith("home") && target.endsWith("notes")) {
      assertEquals(SECRET, seen, "Control: the person's own link");
    } else {
      held(!seen.contains(SECRET), "the child read " + target);
    }
  }

  /** Commits two new files, and returns all that the child can learn of git's settings. */
  private String commitWith(Map<String, String> variables, Policy.Builder policy) throws Exception {
    Machine.tool("git");
    unfenced("git init -q && : > kept && : > ignored.log");
    Map<String, String> host = fixture.hostEnvironment();
    host.putAll(variables);
    sandbox = closeLater(builder().hostEnvironment(host).build());
    String script =
        "git add -A && git commit -qm first && git config --list && env && grep -rs '' \"$TMPDIR\"";
    return succeed(policy, sh(script + "; git log -1 >/dev/null"));
  }

  private String lastCommit() throws Exception {
    return unfenced("git log -1 --name-only --format='%an %ae %ce'");
  }
}
