package dev.fence4j.linux;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence4j.Command;
import dev.fence4j.Event;
import dev.fence4j.Mode;
import dev.fence4j.Outcome;
import dev.fence4j.Policy;
import dev.fence4j.Session;
import java.io.IOException;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The broker applies patterns to the files that come after the start. */
@EnabledOnOs(OS.LINUX)
class PatternsTest {
  private static Command sh(Rig rig, String script) {
    return Command.of("/bin/sh", "-c", script).withDirectory(rig.work);
  }

  private static void write(Path file, String text) throws IOException {
    Files.createDirectories(file.getParent());
    Files.writeString(file, text);
  }

  private static List<String> filesIn(Path folder) throws IOException {
    try (Stream<Path> all = Files.walk(folder)) {
      return all.filter(path -> Files.isSymbolicLink(path) || Files.isRegularFile(path))
          .map(path -> folder.relativize(path).toString())
          .toList();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"bubblewrap", "landlock"})
  void aFileThatTheHostWritesBetweenCommandsIsHidden(String backend) throws Exception {
    try (Rig rig = new Rig(backend)) {
      Path shown = Files.createDirectory(rig.root.resolve("shown"));
      Policy policy =
          Policy.builder()
              .allowWrite(rig.work)
              .allowRead(shown)
              .denyReadMatching("**/.env*", "**/.env.example", "open")
              .build();
      try (Session session = rig.sandbox.openSession(policy, sh(rig, "true"))) {
        for (String name : List.of(".env", "a/line\nbreak/.env", ".env.d/key", "../shown/.env")) {
          write(rig.work.resolve(name), "secret");
        }
        write(rig.work.resolve("linked"), "secret");
        Files.createSymbolicLink(rig.work.resolve(".env.link"), Path.of("linked"));
        write(rig.work.resolve("a/.env.example"), "example");
        Outcome outcome =
            session.run(
                sh(
                    rig,
                    """
                    cat .env a/*/.env .env.d/key ../shown/.env .env.link a/.env.example
                    ln -s .env soft; cat soft; ln .env hard; cat hard; mv .env moved; cat moved
                    mv a open; cat open/*/.env; echo changed > .env
                    """));
        assertThat(outcome.stdout()).isEqualTo("example");
        assertThat(rig.work.resolve(".env")).hasContent("secret");
        assertThat(outcome.advice())
            .anyMatch(advice -> advice.toString().contains("matches \"**/.env*\""))
            .noneMatch(advice -> advice.toString().contains("To allow it"));
      }
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"bubblewrap", "landlock"})
  void theLaunchCannotBringAboutAMatch(String backend) throws Exception {
    try (Rig rig = new Rig(backend)) {
      Policy policy =
          Policy.builder()
              .allowWrite(rig.work)
              .denyWriteMatching("**/*.lock")
              .denyWriteMatching("**/ci/jobs/*.yml")
              .denyWriteMatching("src/**", "src/gen/**")
              .build();
      String script =
          """
          exec 2>/dev/null; mkdir -p a t/jobs u src/gen/deep; echo x > plain; echo x > t/jobs/x.yml
          (: > a/new.lock); mkdir b.lock; ln plain c.lock; ln -s plain d.lock; mv plain e.lock
          ln -s t ci; ln -s t link; mv link ci; ln -s ../t/jobs u/jobs; mv -T u a/ci; mv -T t ci
          (: > src/main); mkdir src/other; : > src/gen/deep/made; : > a/kept; mv a renamed
          """;
      Outcome outcome = rig.sandbox.run(policy, sh(rig, script));
      assertThat(filesIn(rig.work))
          .as(outcome.stderr())
          .containsExactlyInAnyOrder(
              "plain", "t/jobs/x.yml", "link", "u/jobs", "src/gen/deep/made", "renamed/kept");
      assertThat(rig.work.resolve("b.lock")).doesNotExist();
      assertThat(rig.work.resolve("src/other")).doesNotExist();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"bubblewrap", "landlock"})
  void moreMatchesThanHaveRowsAreAllHiddenAndStayInPlace(String backend) throws Exception {
    try (Rig rig = new Rig(backend)) {
      for (int i = 0; i < 300; i++) {
        write(rig.work.resolve(i + "/.env"), "secret");
      }
      write(rig.work.resolve("z/deep/.env"), "secret");
      write(rig.work.resolve("z/open"), "open");
      String script = "mv z .git; mv z/deep/.env out; cat */.env z/deep/.env out z/open";
      Outcome outcome = rig.shell(rig.policy().denyReadMatching("**/.env"), script);
      assertThat(outcome.stdout()).isEqualTo("open");
      assertThat(outcome.plan().rules())
          .filteredOn(rule -> rule.reason().equals("matches \"**/.env\""))
          .hasSize(301);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"bubblewrap", "landlock"})
  void monitorReportsAMatchAndBlocksNothing(String backend) throws Exception {
    try (Rig rig = new Rig(backend)) {
      write(rig.work.resolve(".env"), "secret");
      Policy policy =
          Policy.builder()
              .allowWrite(rig.work)
              .denyReadMatching("**/.env")
              .mode(Mode.MONITOR)
              .build();
      Outcome outcome = rig.sandbox.run(policy, sh(rig, "mkdir a; cat .env > a/.env; : > a/b"));
      assertThat(rig.work.resolve("a/.env")).hasContent("secret");
      assertThat(outcome.activity())
          .filteredOn(event -> event.verdict() == Event.Verdict.WOULD_REFUSE)
          .filteredOn(event -> event.target().startsWith(rig.work.toString()))
          .map(event -> event.operation() + " " + rig.work.relativize(Path.of(event.target())))
          .containsOnly("read .env", "write a/.env");
    }
  }

  @Test
  void theBrokerMatchesAsTheJdkDoes() throws Exception {
    Random random = new Random(Long.getLong("fence.seed", 1));
    boolean unicode = System.getProperty("sun.jnu.encoding").equals("UTF-8");
    String wide = unicode ? "é" : "e";
    List<String> parts =
        List.of(
            "a",
            "b",
            "a/",
            "*/b",
            "*",
            "b**",
            "?",
            "\\*",
            "[ab]",
            "[!a]",
            "[a-c]",
            "[-b]",
            "{a,b/a}",
            "{,*}b",
            wide,
            "[c-" + wide + "]");
    List<String> names = List.of("a", "b", "ab", "ba", "c", "*", "-", wide, "a" + wide);
    List<String> paths = new ArrayList<>();
    names.forEach(one -> names.forEach(other -> paths.add(one + "/" + other)));
    try (Rig rig = new Rig("landlock")) {
      Policy.Builder policy = Policy.builder().allowWrite(rig.work);
      Set<String> expected = new TreeSet<>();
      int cases = Integer.getInteger("fence.rounds", 60);
      for (int i = 0; i < cases; i++) {
        String glob = randomGlob(random, parts);
        String exception = randomGlob(random, parts);
        // An open end would keep the folders on the way to the exception open.
        glob += glob.endsWith("**") ? "?" : "";
        policy.denyWriteMatching(i + "/" + glob, i + "/" + exception);
        for (String path : paths) {
          String folder = path.substring(0, path.indexOf('/'));
          boolean open =
              jdk(exception, folder)
                  || (!jdk(glob, folder) && (!jdk(glob, path) || jdk(exception, path)));
          if (open) {
            expected.add(i + "/" + path);
          }
        }
      }
      Files.write(rig.root.resolve("names"), names);
      String script =
          """
          exec 2>/dev/null; set -f; names=$(cat ../names)
          for i in $(seq 0 %d); do
            mkdir $i; cd $i; mkdir -- $names
            for one in $names; do for other in $names; do true > "$one/$other"; done; done; cd ..
          done
          """;
      rig.sandbox.run(policy.build(), sh(rig, script.formatted(cases - 1)));
      assertThat(expected).hasSizeBetween(cases * 40, cases * 79);
      assertThat(new TreeSet<>(filesIn(rig.work))).isEqualTo(expected);
    }
  }

  private static String randomGlob(Random random, List<String> parts) {
    StringBuilder glob = new StringBuilder(random.nextInt(3) == 0 ? "**/" : "");
    random.ints(1 + random.nextInt(3), 0, parts.size()).forEach(i -> glob.append(parts.get(i)));
    String text =
        glob.toString().replaceAll("(?<=.)/\\*\\*+/", "/*/").replaceAll("^\\*{2,}/(?=b)", "*/");
    return text.endsWith("/") ? text + "*" : text;
  }

  private static boolean jdk(String glob, String path) {
    return FileSystems.getDefault().getPathMatcher("glob:" + glob).matches(Path.of(path))
        || (glob.startsWith("**/") && jdk(glob.substring(3), path));
  }
}
