package dev.fence4j.config.internal.layers;

import static dev.fence4j.config.EnforcementTest.needAny;
import static dev.fence4j.config.TestHome.json;
import static dev.fence4j.config.TestHome.write;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import dev.fence4j.Command;
import dev.fence4j.FencedProcess;
import dev.fence4j.Outcome;
import dev.fence4j.PathRule;
import dev.fence4j.Policy;
import dev.fence4j.config.ConfigException;
import dev.fence4j.config.EnforcementTest;
import dev.fence4j.config.Layers;
import dev.fence4j.config.ProjectFile;
import dev.fence4j.config.TestHome;
import dev.fence4j.config.WithoutNestedDeny;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What a child can do to the project files that later launches read, judged afterwards. */
@Timeout(300)
class ProjectDeniesTest {
  private static final String DENIES = json("'denyHosts': ['a.test']");

  @AutoClose private final TestHome user = new TestHome();
  private final Policy plain = Policy.builder().allowWrite(user.project).build();
  private final Policy workspace = Policy.builder().workspace(user.project).build();

  ProjectDeniesTest() throws IOException {}

  private Layers nesting() throws IOException {
    Layers layers = user.layers().backend(OS.MAC.isCurrentOs() ? "seatbelt" : "bubblewrap").build();
    needAny(layers);
    return layers;
  }

  private Path place(String folder) {
    return user.project.resolve(folder).resolve(ProjectFile.NAME);
  }

  /** More entries at the top than the walk looks at. */
  private void crowd() throws IOException {
    for (int i = 0; i < NearestFiles.ENTRIES; i++) {
      Files.createFile(user.project.resolve("f" + i));
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void noNewFileAppearsWhereTheSameLaunchWouldReadIt(boolean isWorkspace) throws Exception {
    Path directory = write(user.project.resolve("a/b/source"), "").getParent();
    Policy policy = isWorkspace ? workspace : plain;
    Command plant =
        user.sh(
                "for f in . .. ../..; do rm -rf $f/.fence.json; echo { > $f/.fence.json;"
                    + " echo { > $f/control; done; echo ran")
            .withDirectory(directory);
    try (Layers layers = nesting()) {
      layers.run(policy, plant);
      for (String folder : List.of("", "a", "a/b")) {
        assertThat(place(folder).resolveSibling("control")).hasContent("{");
        assertThat(place(folder)).doesNotExist();
      }
      assertThat(layers.run(policy, plant).stdout()).isEqualTo("ran\n");
    }
  }

  @ParameterizedTest
  @MethodSource("dev.fence4j.config.EnforcementTest#nestingBackends")
  void existingFilesStayAsTheyAreAndOddOnesRefuseNothing(String backend) throws Exception {
    String wide = json("'allowHosts': ['a.test']");
    write(user.projectFile, wide);
    List<Path> below = List.of(place("sub/deep"), place("app/[id], \"x\" *"));
    for (Path file : below) {
      write(file, DENIES);
    }
    for (String odd : List.of("broken", "cr\r", "space /x")) {
      write(place(odd), "{");
    }
    Files.createSymbolicLink(
        Files.createDirectory(user.project.resolve("linked")).resolve(ProjectFile.NAME), user.home);
    user.outside("d=$(printf 'caf\\351'); mkdir $d && echo { > $d/.fence.json");
    try (Layers layers = EnforcementTest.on(backend, user).build()) {
      needAny(layers);
      layers.approve(layers.projectFiles(user.project).get(0));
      Outcome outcome =
          layers.run(
              plain,
              user.sh(
                  "for f in . sub/deep app/*; do echo { > \"$f/.fence.json\";"
                      + " rm -f \"$f/.fence.json\"; done; mv sub/deep moved; mv sub moved2;"
                      + " echo ok > sub/deep/control"));
      assertThat(user.project.resolve("sub/deep/control")).as(outcome.stderr()).hasContent("ok");
      assertThat(below).allSatisfy(file -> assertThat(file).hasContent(DENIES));
      assertThat(user.projectFile).hasContent(wide);
      assertThat(user.notices).singleElement().asString().contains("This launch can change");
    }
  }

  @Test
  void aFileThatALaunchHasReadStaysProtectedHoweverTheTreeGrows() throws Exception {
    crowd();
    Path used = write(place("a/used"), DENIES);
    Path unknown = write(place("a/unknown"), DENIES);
    try (Layers layers = nesting()) {
      layers.run(Policy.builder().build(), user.sh("true").withDirectory(used.getParent()));
    }
    try (Layers layers = nesting()) {
      layers.run(workspace, user.sh("rm a/*/.fence.json"));
      assertThat(used).hasContent(DENIES);
      assertThat(unknown).as("The stated limit, and this test's control").doesNotExist();

      Files.delete(used);
      layers.run(workspace, user.sh("true"));
      assertThat(user.machineFile.resolveSibling("projects")).isEmptyDirectory();
    }
  }

  @ParameterizedTest
  @CsvSource({
    "'', --index-version 2",
    "'', --skip-worktree f1",
    "'', --index-version 4",
    "'', --split-index",
    "--object-format=sha256, --index-version 2",
    "--object-format=sha256, --index-version 4"
  })
  void gitsIndexNamesThoseThatTheWalkDoesNotReach(String init, String format) throws Exception {
    TestHome.need(user.outside("git init -q " + init) == 0, "This fails here: git init " + init);
    List<Path> tracked = List.of(place("a/" + "long".repeat(50)), place("b/c"), place("b/cd"));
    for (Path file : tracked) {
      write(file, DENIES);
    }
    write(user.project.resolve("b/c/not.fence.json"), "");
    write(user.project.resolve("f1"), "");
    assertThat(user.outside("git add -A && git update-index " + format)).isZero();
    TrackedFiles index = new TrackedFiles(ProjectFile.NAME);
    assertThat(index.filesOfRepositoryAt(user.project.resolve("b"))).hasSameElementsAs(tracked);

    Path later = write(place("z"), DENIES);
    assertThat(user.outside("git add -A")).isZero();
    assertThat(index.filesOfRepositoryAt(user.project)).contains(later);

    String commit = "git -c user.name=T -c user.email=t@example.org commit -qm one";
    assertThat(user.outside(commit + " && git worktree add -q ../linked")).isZero();
    assertThat(index.filesOfRepositoryAt(user.root.resolve("linked")))
        .contains(user.root.resolve("linked/z/.fence.json"));
  }

  @Test
  void aTrackedFileIsProtectedInABigTreeAndADamagedIndexRefusesNothing() throws Exception {
    TestHome.need(user.outside("git init -q") == 0, "This fails here: git init");
    Path tracked = write(place("a/b"), DENIES);
    assertThat(user.outside("git add -A")).isZero();
    crowd();
    try (Layers layers = nesting()) {
      layers.run(workspace, user.sh("rm -rf a f1"));
    }
    assertThat(user.project.resolve("f1")).doesNotExist();
    assertThat(tracked).hasContent(DENIES);

    Path index = user.project.resolve(".git/index");
    byte[] whole = Files.readAllBytes(index);
    Random random = new Random(1);
    for (int i = 0; i < 300; i++) {
      byte[] damaged = Arrays.copyOf(whole, 1 + random.nextInt(whole.length));
      damaged[7 % damaged.length] = (byte) (2 + random.nextInt(3));
      damaged[random.nextInt(damaged.length)] = (byte) random.nextInt();
      Files.write(index, damaged);
      assertThat(new TrackedFiles(ProjectFile.NAME).filesOfRepositoryAt(user.project))
          .hasSizeLessThan(2);
    }
  }

  @Test
  void aFloodOfNewFilesNeitherRefusesTheNextLaunchNorCrowdsOutAnOldOne() throws Exception {
    Path old = write(place("z"), DENIES);
    try (Layers layers = nesting()) {
      layers.run(
          workspace,
          user.sh("mkdir $(seq 150); for i in $(seq 150); do echo { > $i/.fence.json; done"));
      assertThat(place("150")).exists();
      List<PathRule> rules = layers.plan(workspace, user.sh("true")).plan().rules();
      assertThat(rules)
          .filteredOn(rule -> rule.reason().equals(ProjectDenies.REASON))
          .map(PathRule::path)
          .filteredOn(path -> !path.equals(user.projectFile))
          .hasSize(ProjectDenies.MOUNTS / 2)
          .contains(old);
      assertThat(layers.run(workspace, user.sh("rm z/.fence.json; echo ran")).stdout())
          .isEqualTo("ran\n");
      assertThat(old).exists();
      assertThat(user.notices).singleElement().asString().contains("too many");
    }
  }

  @Test
  void aFolderThatWasListedIsListedAgainOnceItChanges() throws Exception {
    Files.createDirectory(user.project.resolve("sub"));
    // Until then no listing is kept.
    Thread.sleep(2_100);
    NearestFiles nearest = new NearestFiles();
    assertThat(nearest.beneath(List.of(user.project))).isEmpty();
    Path file = write(place("sub"), DENIES);
    assertThat(nearest.beneath(List.of(user.project))).containsExactly(file);
  }

  @Test
  void lockingAFilesFolderDoesNotLayItOpenToTheNextLaunch() throws Exception {
    assumeFalse(System.getProperty("user.name").equals("root"), "No mode locks root out");
    Path file = write(place("sub/deep"), DENIES);
    try (Layers layers = nesting()) {
      assertThat(layers.run(workspace, user.sh("chmod 0 sub")).exitCode()).isZero();
      layers.run(workspace, user.sh("chmod 700 sub; rm sub/deep/.fence.json; touch ran"));
    } finally {
      user.outside("chmod 700 sub");
    }
    assertThat(user.project.resolve("ran")).exists();
    assertThat(file).hasContent(DENIES);
  }

  @Test
  void anEmptyFolderStaysEmptyForTheToolThatFillsIt() throws Exception {
    try (Layers layers = nesting()) {
      assertThat(layers.run(plain, user.sh("ls -A; echo end")).stdout()).isEqualTo("end\n");
    }
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void aLiveLaunchsPlaceholderIsPassedOverUnlessAFileWasPutInIt() throws Exception {
    write(user.project.resolve("source"), "");
    try (Layers layers = EnforcementTest.on("mounts", user).build()) {
      needAny(layers);
      FencedProcess live = layers.start(plain, user.sh("exec sleep 600"));
      assertThat(user.projectFile).isDirectory();
      assertThat(layers.run(plain, user.sh("echo ran")).stdout()).isEqualTo("ran\n");
      assertThat(layers.projectFiles(user.project)).isEmpty();
      assertThat(layers.reload()).isEmpty();
      assertThat(live.isAlive()).isTrue();

      write(user.projectFile.resolve("copied.json"), DENIES);
      assertThatThrownBy(() -> layers.run(plain, user.sh("true")))
          .isInstanceOf(ConfigException.class)
          .hasMessageContaining("a folder");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"bubblewrap", "landlock"})
  @EnabledOnOs(OS.LINUX)
  void aFileThatTheUserMakesDuringALaunchIsProtectedFromIt(String backend) throws Exception {
    write(user.project.resolve("source"), "");
    try (Layers layers = EnforcementTest.on(backend, user).build()) {
      needAny(layers);
      String script = "echo; read go; echo { > .fence.json; rm -f .fence.json; touch ran";
      FencedProcess live = layers.start(plain, user.sh(script));
      assertThat(live.getInputStream().read()).isEqualTo('\n');
      assertThat(user.projectFile).doesNotExist();
      write(user.projectFile, DENIES);
      live.getOutputStream().close();
      assertThat(live.waitFor()).isZero();
    }
    assertThat(user.project.resolve("ran")).exists();
    assertThat(user.projectFile).hasContent(DENIES);
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void aBackendThatCannotProtectThemStillRunsAndSaysSo() throws Exception {
    Path file = write(place("sub"), DENIES);
    try (Layers layers = user.layers().backend(new WithoutNestedDeny()).build()) {
      needAny(layers);
      assertThat(layers.run(plain, user.sh("echo ran")).stdout()).isEqualTo("ran\n");
      assertThat(user.notices).singleElement().asString().contains("can change \"" + file);
      try (Stream<Path> entries = Files.list(user.project)) {
        assertThat(entries).containsExactly(file.getParent());
      }
    }
  }
}
