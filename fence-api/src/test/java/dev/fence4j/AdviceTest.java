package dev.fence4j;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.fence4j.Event.Source;
import dev.fence4j.spi.WrapRequest;
import dev.fence4j.spi.Wrapping;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The advice for reports that a stand-in makes up. No command here tries any access. */
class AdviceTest {
  private Path root;

  @BeforeEach
  void makeFiles(@TempDir Path folder) throws IOException {
    root = folder.toRealPath();
    String files =
        """
        home/app/.git/HEAD home/app/src/a home/notes home/.ssh/key home/.cache/tool/a
        home/.tool/settings home/.m2/repository/a home/dotfiles/rc home/docs/a code/lib/.git/HEAD
        code/lib/.git/objects/3b/a
        out/deep/a tools/bin/a tools/lib/a home/.cache/pre-commit/repo/.git/HEAD
        home/.local/share/pipx/venvs/a
        """;
    for (String name : files.strip().split("\\s+", -1)) {
      Files.createDirectories(root.resolve(name).resolveSibling(""));
      Files.createFile(root.resolve(name));
    }
    Files.createSymbolicLink(root.resolve("home/.zshrc"), Path.of("dotfiles/rc"));
    Files.writeString(root.resolve("home/.npmrc"), "registry=https://ours.test/\n_auth=dummy");
  }

  private Outcome run(Policy.Builder policy, String script, int status, List<Event> reports)
      throws Exception {
    StandIn reporting =
        new StandIn() {
          @Override
          public boolean enforces() {
            return false;
          }

          @Override
          public Wrapping wrap(WrapRequest request) {
            return Wrapping.builder(List.of("/bin/sh", "-c", "exit " + status))
                .companion(observer -> () -> reports.forEach(observer::event))
                .build();
          }
        };
    Map<String, String> variables = Map.of("HOME", root + "/home", "PATH", root + "/tools/bin");
    try (Sandbox sandbox =
        Sandbox.builder().backend(reporting).hostEnvironment(variables).build()) {
      return sandbox.run(
          policy.build(), Command.shell(script).withDirectory(root.resolve("home/app")));
    }
  }

  /** From reports such as {@code write out/a touch}, with commas between them. */
  private List<Event> events(String reports) {
    return Stream.of(reports.split(", ", -1)).map(this::event).toList();
  }

  private Event event(String report) {
    String[] words = report.split(" ", 3);
    boolean isFile = words[0].equals(Event.READ) || words[0].equals(Event.WRITE);
    String target = isFile ? root.resolve(words[1]).toString() : words[1];
    Event.Builder event =
        switch (words[0]) {
          case "proxy" -> Event.builder(Event.CONNECT, target, Source.PROXY);
          case "printed" -> Event.builder(Event.CONNECT, target, Source.OUTPUT);
          default -> Event.builder(words[0], target, Source.KERNEL);
        };
    return (words.length == 3 ? event.program(words[2]) : event).build();
  }

  private String allowances(Outcome outcome) {
    List<String> each =
        outcome.advice().stream()
            .map(advice -> advice.allowance().map(Object::toString).orElse("closed"))
            .toList();
    return each.isEmpty() ? "harmless" : String.join(", ", each).replace(root + "/", "");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          write home/app/.git/index.lock git, write home/app/src/b | workspace home/app | no rule grants
          write code/lib/.git/index.lock git      | workspace code/lib     | a workspace
          write code/new                          | workspace code         | a workspace
          write home/dotfiles/other               | workspace home/dotfiles | a workspace
          write out/deep/b, write out/new/er/c    | write out              | and 1 more
          write home/notes                        | write home/notes       | grant writing
          write home/.cache/tool/b                | write home/.cache/tool | grant writing
          write home/stray, write home/.tool/settings | private-home       | never granted whole
          write home/.m2/repository/b java        | toolchain maven        | stay read-only
          write home/.m2/repository/b cp          | private-home           | private home
          read home/.ssh/key cat                  | closed | credential store
          read home/.npmrc cat                    | closed | credential store
          write home/.npmrc npm                   | closed | credential store
          write home/.bashrc                      | closed | start-up file
          write home/dotfiles/rc                  | closed | start-up file
          write home/.config/autostart/a.desktop  | closed | start-up file
          write home/app/.git/hooks/a             | closed | hooks
          write home/app/.vscode/tasks.json       | closed | an editor
          write tools/bin/b, write tools/lib/b    | closed | programs that run outside
          write home/.cache/pre-commit/x          | closed | programs that run outside
          write home/.cache/pre-commit/repo/.git/index.lock git | closed | programs that run outside
          write home/.local/share/pipx/venvs/b    | closed | programs that run outside
          write tools/new                         | closed | open too much
          write /etc/new                          | closed | the system
          socket /run/a.sock                      | closed | Unix sockets
          proxy a.test:443                        | host a.test:443 | network is closed
          connect 192.0.2.53:53 curl, printed a.test curl | host a.test | "a.test" by curl
          connect 192.0.2.53:53 python3           | closed | did not say which host
          connect 192.0.2.53:53 python3, connect a.test python3 | host a.test | "a.test" by python3
          connect 192.0.2.53:53 pip, connect a.test pip, printed a.test:8443 | host a.test:8443 | "a.test:8443"
          connect 192.0.2.53:53 node, connect npm-public.test node | toolchain npm | look-up of "npm-public.test"
          connect 127.0.0.1:5432 psql             | host 127.0.0.1:5432 | service of this machine
          connect 127.0.0.1:81 curl, connect [::1]:81 curl, printed localhost:81 curl | host localhost:81 | "localhost:81" by curl:
          write out/b npm install tin             | write out              | by npm:
          proxy 169.254.0.1:80, proxy [fd00:ec2::1]:80 | closed | cloud credentials
          proxy npm-public.test:443               | toolchain npm | .npmrc is hidden
          proxy npm-public.test:443 curl          | host npm-public.test:443 | allow the host
          proxy pypi-public.test:443 pip          | host pypi-public.test:443 | allow the host
          read home/.npmrc npm, proxy a.test:443 node | host a.test:443 | allow the host
          """)
  void eachCauseGetsItsNarrowestSafeAllowance(String reports, String allowance, String words)
      throws Exception {
    Outcome outcome = run(Policy.builder(), "build", 1, events(reports));
    assertThat(allowances(outcome)).isEqualTo(allowance);
    assertThat(outcome.advice().get(0).toString()).contains(words).doesNotContain("dummy", "ours");
    assertThat(outcome.advice().get(0).refusals().size() + outcome.harmlessRefusals().size())
        .isEqualTo(outcome.refusals().size());
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '#',
      textBlock =
          """
          npm test           # 1 # read home/.npmrc npm, write home/.npm npm, connect 192.0.2.53:53 npm test # harmless
          npm test           # 0 # proxy registry.public.test:443 # harmless
          npm install        # 1 # read home/.npmrc npm, proxy registry.public.test:443 # toolchain npm
          npm ci | tail      # 0 # write home/.npm npm # toolchain npm
          mvn verify         # 0 # read home/.m2/settings.xml java, write home/.m2/repository/b java # harmless
          mvn verify         # 0 # proxy maven.public.test:443 java # harmless
          mvn verify | tail  # 0 # write home/.m2/repository/b java # toolchain maven
          mvn verify         # 1 # write home/.m2/repository/resolver-status.properties java # harmless
          git status | head  # 0 # write home/app/.git/index.lock git # harmless
          git commit | head  # 0 # write home/app/.git/index.lock git # workspace home/app
          git clone ../../code/lib . # 0 # write code/lib/.git/objects/3b/a git # harmless
          git clone ../../code/lib . | tail # 0 # write code/lib/.git/objects/3b/a git # harmless
          git clone ../../code/lib . && git push # 1 # write code/lib/.git/objects/3b/b git # workspace code/lib
          git -C ../../code/lib prune # 1 # write code/lib/.git/objects/3b/a git # workspace code/lib
          pytest             # 1 # write tools/lib/__pycache__/a.pyc pytest, socket /var/run/nscd/socket # harmless
          curl -s https://a.test/ # 6 # connect 192.0.2.53:53 curl, read home/.netrc curl # host a.test:443
          build # 7 # connect 127.0.0.1:81, connect 127.0.0.2:82, printed localhost:82 # host 127.0.0.1:81, host 127.0.0.2:82, host localhost:82
          curl -s http://a.test:81/ # 6 # connect 192.0.2.53:53 curl, connect a.test curl # host a.test:81
          build # 1 # connect 192.0.2.53:53 java, connect a.test java, connect b.test java # host a.test, host b.test
          build # 0 # connect 192.0.2.53:53 java, connect a.test java # harmless
          npm test # 1 # connect 192.0.2.53:53 npm test, connect registry.public.test npm test # harmless
          pip download a # 1 # write home/.rustup rustc # harmless
          npm test # 0 # connect 127.0.0.1:5432 node # harmless
          cat .netrc         # 0 # read home/.netrc cat # closed
          """)
  void probesAreKeptApart(String script, int status, String reports, String allowance)
      throws Exception {
    Outcome outcome = run(Policy.builder(), script, status, events(reports));
    assertThat(allowances(outcome)).isEqualTo(allowance);
    assertThat(outcome.refusals()).hasSameSizeAs(events(reports));
  }

  @Test
  void aDenyIsNamedWithItsReasonAndStays() throws Exception {
    Policy.Builder policy =
        Policy.builder()
            .workspace(root.resolve("home/app"))
            .denyWrite(root.resolve("home/app/src"), "reviewed")
            .denyHost("*.denied.test");
    String reports = "write home/app/src/a, write home/app/.git/hooks/a, proxy a.denied.test:443";
    Outcome outcome = run(policy, "build", 1, events(reports));
    assertThat(allowances(outcome)).isEqualTo("closed, closed, closed");
    assertThat(outcome.advice().toString()).contains("(reviewed)", "(git hooks)", "*.denied.test");
  }

  @Test
  void aPrivateHomeOpensAFolderOrAFileAndNeverItself() throws Exception {
    String reports = "read home/docs/a cat, read home/notes cat, read home ls, write home/stray";
    assertThat(allowances(run(Policy.builder().privateHome(), "build", 1, events(reports))))
        .isEqualTo("read home/docs, read home/notes, closed, closed");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          127.0.0.2:81 | is a loopback address             | host 127.0.0.2:81 | service of this machine
          10.1.2.3:81  | is a private address              | host 10.1.2.3:81  | allow the host
          192.0.2.7:81 | is this machine's own address     | host 192.0.2.7:81 | allow the host
          a.test:81    | resolves to a private address     | closed | as a host too, or give the proxy its range
          a.test:81    | resolves to a loopback address    | closed | allow its IP address as a host too.
          a.test:81    | resolves to a link-local address  | closed | cloud credentials
          a.test:81    | resolves to a cloud metadata address | closed | cloud credentials
          169.254.0.1:81 | is a link-local address         | closed | cloud credentials
          [64:ff9b:1::a9fe:1]:81 | is a private address    | closed | cloud credentials
          224.0.0.1:81 | is a multicast or broadcast address | closed | stay closed
          """)
  void theAddressGuardsRefusalSaysWhatLiftsIt(
      String host, String ruling, String allowance, String words) throws Exception {
    Event refusal =
        Event.builder(Event.CONNECT, host, Source.PROXY)
            .rule(ruling + "; to allow it, list its IP address as a host too")
            .build();
    Outcome outcome = run(Policy.builder(), "build", 1, List.of(refusal));
    assertThat(allowances(outcome)).isEqualTo(allowance);
    assertThat(outcome.advice().get(0).toString()).contains(words).doesNotContain("not help");
  }

  @ParameterizedTest
  @CsvSource({
    "write home/.cache/pre-commit/x, closed",
    "write home/.cache/tool/b, closed",
    "write home/docs/b, write home/docs"
  })
  void aWriteInTheRealHomeIsSentToThePrivateOne(String report, String allowance) throws Exception {
    Outcome outcome = run(Policy.builder().privateHome(), "build", 1, events(report));
    assertThat(allowances(outcome)).isEqualTo(allowance);
    assertThat(outcome.advice().get(0).toString()).contains("a path under $HOME");
  }

  @Test
  void someoneElsesNameInTheSharedTmpIsNotOffered() throws Exception {
    Path taken = Files.createTempFile(Path.of("/tmp"), "fence-advice-", "").toRealPath();
    try {
      Outcome outcome = run(Policy.builder(), "build", 1, events("write " + taken + " sh"));
      assertThat(allowances(outcome)).isEqualTo("closed");
      assertThat(outcome.advice().get(0).toString()).contains("$TMPDIR");
    } finally {
      Files.delete(taken);
    }
  }

  @ParameterizedTest
  @CsvSource({
    "write home/docs/.git/hooks/pre-commit sh, git runs its hooks, a person can",
    "write home/docs/.git/config sh, git's settings, a person can",
    "write home/docs/.git/config git, git's settings, git -c"
  })
  void onlyGitIsToldOfGitsOptions(String report, String reason, String action) throws Exception {
    Outcome outcome =
        run(Policy.builder().workspace(root.resolve("home/docs")), "build", 1, events(report));
    assertThat(allowances(outcome)).isEqualTo("closed");
    assertThat(outcome.advice().get(0).toString()).contains(reason, action);
  }

  @Test
  void allowancesApplyToAPolicyButForAToolchain() throws Exception {
    String reports =
        "write out/a, write home/app/a, write home/a, proxy a.test:80, read tools/lib/a cat,"
            + " write home/.m2/repository/b java";
    List<Advice.Allowance> all =
        run(Policy.builder().confineReads(), "build", 1, events(reports)).advice().stream()
            .map(advice -> advice.allowance().orElseThrow())
            .toList();
    Policy policy = Policy.builder().build();
    for (Advice.Allowance allowance : all.subList(0, 5)) {
      policy = allowance.applyTo(policy);
    }
    assertThat(policy)
        .isEqualTo(
            Policy.builder()
                .allowWrite(root.resolve("out"))
                .workspace(root.resolve("home/app"))
                .privateHome()
                .allowHost("a.test:80")
                .allowRead(root.resolve("tools/lib"))
                .build());
    assertThatIllegalStateException()
        .isThrownBy(() -> all.get(5).applyTo(Policy.builder().build()))
        .withMessageContaining("Toolchain.named(\"maven\")");
  }

  @Test
  void aChildsTextStaysTextInSentencesAndInJson() throws Exception {
    Event event =
        Event.builder(Event.SOCKET, "@a\"\\\n\033\u202e", Source.KERNEL)
            .program("p\r")
            .time(Instant.EPOCH)
            .traffic(1, 2, Duration.ofSeconds(3))
            .build();
    assertThat(event.toJson())
        .isEqualTo(
            """
            {"operation":"socket","target":"@a\\"\\\\\\u000a\\u001b\\u202e","source":"kernel",\
            "verdict":"refused","time":"1970-01-01T00:00:00Z","count":1,"program":"p\\u000d",\
            "bytesSent":1,"bytesReceived":2,"duration":"PT3S"}\
            """);
    List<Advice> advice =
        run(Policy.builder(), "build", 1, List.of(event, event("proxy a.test:80"))).advice();
    assertThat(advice.get(0) + advice.get(0).toJson()).doesNotContainPattern("[\\p{Cc}\\p{Cf}]");
    assertThat(advice.get(1).toJson())
        .startsWith("{\"text\":\"The sandbox refused a connection to \\\"a.test:80\\\"")
        .contains(
            "\"allowance\":{\"kind\":\"host\",\"value\":\"a.test:80\"},\"refusals\":[{\"operation\"");
  }
}
