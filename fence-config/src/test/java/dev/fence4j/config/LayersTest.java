package dev.fence4j.config;

import static dev.fence4j.config.TestHome.json;
import static dev.fence4j.config.TestHome.write;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeFalse;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.fence4j.FenceException;
import dev.fence4j.Guarantee;
import dev.fence4j.Key;
import dev.fence4j.Mode;
import dev.fence4j.Outcome;
import dev.fence4j.PathRule;
import dev.fence4j.Policy;
import dev.fence4j.testkit.FakeFence;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.logging.Logger;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** How the layers add up. A fake stands for the backend; {@link EnforcementTest} has real ones. */
class LayersTest {
  private static final Policy NOTHING = Policy.builder().build();
  private static final String WIDE =
      json(
          "'mode': 'enforce-fs', 'workspace': ['.'], 'allowWrite': ['~'], 'allowRead': ['~/.ssh'],"
              + " 'allowHosts': ['a.test']");

  private final FakeFence fake = FakeFence.builder().build();
  @AutoClose private final TestHome user = new TestHome();
  @AutoClose private final Layers layers = user.layers().backend(fake).build();

  LayersTest() throws IOException {}

  private LayeredPlan plan(Policy host) throws IOException {
    return layers.plan(host, user.sh("true"));
  }

  private Policy merged() throws IOException {
    return plan(NOTHING).plan().policy();
  }

  private void approve() throws IOException {
    layers.approve(layers.projectFiles(user.project).get(0));
  }

  @Test
  void withNoFilesTheHostsPolicyStandsAndNothingIsMade() throws Exception {
    Policy host = Policy.builder().allowWrite(user.project).build();
    assertThat(layers.run(host, user.sh("true")).plan().policy()).isEqualTo(host);
    assertThat(user.home).isEmptyDirectory();
    assertThat(user.notices).isEmpty();
  }

  @Test
  void thePlanShowsTheLayerOfEachRule() throws IOException {
    write(user.machineFile, json("'allowHosts': ['m.test']"));
    write(
        user.projectFile,
        json("'denyHosts': ['p.test'], 'denyRead': ['s'], 'allowHosts': ['w.test']"));
    LayeredPlan plan = plan(Policy.builder().allowHost("h.test").build());
    assertThat(plan.toString())
        .contains(
            "allowHosts m.test (machine layer, " + user.machineFile + ")",
            "allowHosts h.test (host layer)",
            "denyHosts p.test (project layer, " + user.projectFile + ")",
            "deny read " + user.project + "/s (project layer, ",
            "waiting for approval:\n  allowHosts w.test (project layer");
    assertThat(plan.rules()).map(LayerRule::value).doesNotContain("w.test");
    assertThat(plan.plan().policy().allowedHosts())
        .map(Object::toString)
        .containsExactly("h.test", "m.test");
  }

  @Test
  void aProjectNarrowsFreelyAndItsFileIsThenProtected() throws IOException {
    String narrow =
        "'denyRead': ['r'], 'denyWrite': ['w'], 'denyHosts': ['a.test'], 'confineReads': true,"
            + " 'privateHome': true, 'require': ['tree-ends']";
    write(user.projectFile, json(narrow));
    assertThat(merged())
        .isEqualTo(user.read(json(narrow)).toBuilder().denyWrite(user.projectFile).build());
    assertThat(plan(NOTHING).notices()).isEmpty();
  }

  @Test
  void aLayerCanOnlyLowerALimit() throws IOException {
    write(user.machineFile, json("'limits': {'memory': '1g', 'processes': 100}"));
    write(user.projectFile, json("'limits': {'memory': '2 GiB', 'processes': 50, 'cpus': 0.5}"));
    approve();
    Policy host = Policy.builder().limitMemory(4L << 30).limitCpus(2).build();
    assertThat(new MergedLayers(user.machine(), host, user.project).policy.limits().entries())
        .containsExactly("memory 1073741824", "processes 50", "cpus 0.5");
  }

  @Test
  void aProjectsRequestRuleWaitsForApprovalAndItsPatternDoesNot() throws IOException {
    write(
        user.projectFile,
        json("'allowRequests': ['POST a.test/**'], 'denyReadMatching': ['**/.env']"));
    Policy waiting = new MergedLayers(user.machine(), NOTHING, user.project).policy;
    assertThat(waiting.allowedRequests()).isEmpty();
    assertThat(waiting.denyPatterns()).hasSize(1);
    approve();
    assertThat(new MergedLayers(user.machine(), NOTHING, user.project).policy.allowedRequests())
        .containsExactly("POST a.test/**");
  }

  @Test
  void aProjectCannotAddAKeyOrAHostToOne() throws IOException {
    write(user.projectFile, json("'keys': [{'variable': 'TOKEN', 'hosts': ['b.test']}]"));
    Policy host = Policy.builder().key(Key.of("TOKEN", "dummy-value", "a.test")).build();
    assertThatThrownBy(() -> plan(host)).hasMessageContaining("a project cannot add a key");
  }

  @Test
  void aBackendThatCannotProtectThatFileIsRefusedByItsName() throws IOException {
    write(user.projectFile, json("'denyHosts': ['a.test']"));
    Policy host = Policy.builder().allowWrite(user.project).build();
    try (Layers flat =
        user.layers().backend(FakeFence.builder().without(Guarantee.NESTED_DENY).build()).build()) {
      assertThatThrownBy(() -> flat.run(host, user.sh("true")))
          .hasMessageContaining(user.projectFile + "\" holds denies");
    }
  }

  @Test
  void wideningsWaitForThatContentAtThatPlace() throws Exception {
    write(user.projectFile, WIDE);
    assertThat(layers.run(NOTHING, user.sh("true")).plan().policy()).isEqualTo(NOTHING);
    assertThat(user.notices)
        .singleElement()
        .asString()
        .contains(
            "Waiting for your approval",
            user.projectFile.toString(),
            "allowHosts a.test",
            "allowAllNetwork");

    approve();
    assertThat(merged()).isEqualTo(user.read(WIDE));
    assertThat(plan(NOTHING).waiting()).isEmpty();

    Path copy = write(user.root.resolve("copy/.fence.json"), WIDE).getParent();
    assertThat(layers.plan(NOTHING, user.sh("true").withDirectory(copy)).waiting()).hasSize(5);
    write(user.projectFile, WIDE + "\n");
    assertThat(merged()).isEqualTo(NOTHING);

    write(user.projectFile, WIDE);
    assertThat(layers.revoke(user.project)).isTrue();
    assertThat(merged()).isEqualTo(NOTHING);
    assertThat(layers.revoke(user.project)).isFalse();
  }

  @Test
  void whatIsApprovedIsWhatWasShown() throws IOException {
    write(user.projectFile, json("'allowHosts': ['shown.test']"));
    ProjectFile shown = layers.projectFiles(user.project).get(0);
    write(user.projectFile, WIDE);
    layers.approve(shown);
    assertThat(merged()).isEqualTo(NOTHING);
  }

  @Test
  void aDamagedApprovalCountsForNothingUntilItIsGivenAgain() throws IOException {
    write(user.projectFile, WIDE);
    approve();
    try (Stream<Path> approvals = Files.list(user.machineFile.resolveSibling("approvals"))) {
      write(approvals.findFirst().orElseThrow(), "{");
    }
    assertThat(merged()).isEqualTo(NOTHING);
    assertThat(plan(NOTHING).notices().get(0)).startsWith("Ignored an approval");
    approve();
    assertThat(merged()).isEqualTo(user.read(WIDE));
  }

  @Test
  void whatTheHostGrantsAnywayIsNotWaiting() throws IOException {
    write(user.projectFile, json("'workspace': ['.']"));
    assertThat(plan(Policy.builder().workspace(user.project.resolve(".")).build()).notices())
        .isEmpty();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "'off': true",
        "'off': false",
        "'enabled': false",
        "'sandbox': {'off': true}",
        "'mode': 'off'",
        "'backend': 'fake'",
        "'mode': 'monitor'",
        "'mode': ' MONITOR'",
        "'tolerate': ['nested-deny']",
        "'tolerate': [{'custom': 'nested-deny'}]"
      })
  void aProjectCannotAskForWhatIsThePersons(String member) throws IOException {
    write(user.projectFile, json(member));
    assertThatThrownBy(() -> layers.run(NOTHING, user.sh("true")))
        .isInstanceOf(ConfigException.class)
        .hasMessageContainingAll(user.projectFile + ":1: ", user.machineFile.toString());
    assertThatThrownBy(this::approve).isInstanceOf(ConfigException.class);
    assertThat(fake.launches()).isEmpty();
  }

  @Test
  void aNearerFileOrRepositoryDoesNotHideTheOneAbove() throws IOException {
    write(user.projectFile, json("'denyHosts': ['outer.test']"));
    Path sub =
        write(user.project.resolve("sub/.fence.json"), json("'denyHosts': ['inner.test']"))
            .getParent();
    Files.createDirectory(sub.resolve(".git"));
    Policy fromBelow = layers.plan(NOTHING, user.sh("true").withDirectory(sub)).plan().policy();
    assertThat(fromBelow.deniedHosts())
        .map(Object::toString)
        .containsExactly("outer.test", "inner.test");

    Policy host = Policy.builder().workspace(user.project).build();
    Policy fromAside = layers.plan(host, user.sh("true").withDirectory(user.home)).plan().policy();
    assertThat(fromAside.deniedHosts()).map(Object::toString).containsExactly("outer.test");
  }

  @Test
  void anotherUsersFileAboveIsPassedOverAloud() throws IOException {
    assumeTrue(System.getProperty("user.name").equals("root"), "Only root can give a file away");
    Path stray = write(user.root.resolve(".fence.json"), "junk");
    assertThatThrownBy(this::merged).isInstanceOf(ConfigException.class);
    Files.setAttribute(stray, "unix:uid", 54_321);
    assertThat(plan(NOTHING).notices())
        .containsExactly("Ignored " + stray + ", which is another user's.");
  }

  @Test
  void aProjectFileThatIsALinkOrAPipeIsRefusedUnread() throws Exception {
    Files.createSymbolicLink(user.projectFile, write(user.home.resolve("k"), "{\"dummykey\": 1}"));
    assertThatThrownBy(this::merged)
        .hasMessageContaining("symlink")
        .hasMessageNotContaining("dummykey");
    Files.delete(user.projectFile);
    assertThat(new ProcessBuilder("mkfifo", user.projectFile.toString()).start().waitFor())
        .isZero();
    assertThatThrownBy(this::merged).hasMessageContaining("pipe");
  }

  @Test
  void whatLooksLikeARuleAndIsNoneIsPointedOut() throws IOException {
    write(user.projectFile, json("'mode': 'enforce', 'denyRead': ['*.env']"));
    assertThat(plan(Policy.builder().allowAllNetwork().build()).notices())
        .satisfiesExactly(
            notice -> assertThat(notice).contains("does not override"),
            notice -> assertThat(notice).contains("paths are not patterns"));
  }

  @Test
  void theSwitchIsReadForEachLaunchAndSaidOnce() throws Exception {
    List<String> logged = new ArrayList<>();
    Logger logger = Logger.getLogger("dev.fence4j");
    logger.setFilter(entry -> !logged.add(entry.getMessage()));
    try {
      write(user.machineFile, json("'off': true"));
      for (int i = 0; i < 2; i++) {
        Outcome outcome = layers.run(NOTHING, user.sh("echo real"));
        assertThat(outcome.stdout()).isEqualTo("real\n");
        assertThat(RunRecord.of(outcome).toString())
            .contains("enforced   NO", user.machineFile.toString());
      }
    } finally {
      logger.setFilter(null);
    }
    assertThat(logged)
        .singleElement()
        .asString()
        .contains("not fenced", user.machineFile.toString());
    assertThat(fake.launches()).isEmpty();

    write(user.machineFile, json("'off': false"));
    layers.run(NOTHING, user.sh("true"));
    assertThat(fake.launches()).hasSize(1);
  }

  @Test
  void aRefusalForLackOfABackendNamesTheSwitchAndNoOtherDoes() {
    FakeFence missing = FakeFence.builder().unavailable("It is not here.", "Install it.").build();
    try (Layers without = user.layers().backend(missing).build()) {
      assertThatThrownBy(() -> without.run(NOTHING, user.sh("true")))
          .isInstanceOfSatisfying(
              FenceException.class,
              e -> assertThat(e.code()).isEqualTo(FenceException.BACKEND_MISSING))
          .hasMessageContainingAll("Install it.", "\"off\": true} in " + user.machineFile);
    }
    Policy absent = Policy.builder().allowWrite(user.root.resolve("absent")).build();
    assertThatThrownBy(() -> layers.run(absent, user.sh("true")))
        .isInstanceOf(FenceException.class)
        .hasMessageNotContaining("machine.json");
  }

  @Test
  void theMachineChoosesTheBackend() throws IOException {
    write(user.machineFile, json("'backend': 'fake'"));
    assertThat(plan(NOTHING).plan().backend()).isEqualTo("fake");

    write(user.machineFile, json("'backend': 'seatbelt'"));
    assertThatThrownBy(this::merged)
        .hasMessageContainingAll("chooses the backend seatbelt", "asks for fake");
    try (Layers open = user.layers().build()) {
      assertThat(open.plan(NOTHING, user.sh("true")).plan().backend()).isEqualTo("seatbelt");
      write(user.machineFile, json("'backend': 'nope'"));
      assertThatThrownBy(open::check)
          .hasMessageContainingAll("Known backends", user.machineFile.toString());
    }
  }

  @Test
  void aMachineFileThatIsWrongOrOpenToAllStopsTheLaunch() throws IOException {
    write(user.machineFile, json("'off': 'true', 'allowWrite': ['/'], 'hosts': []"));
    assertThatThrownBy(this::merged)
        .hasMessageContainingAll(
            "off: expected true or false", "allowWrite: not allowed", "hosts: unknown key");
    write(user.machineFile, json("'off': true"));
    Files.setPosixFilePermissions(user.machineFile, PosixFilePermissions.fromString("rw-rw-rw-"));
    assertThatThrownBy(this::merged).hasMessageContaining("every user can write it");
  }

  @Test
  void lockingTheFolderDoesNotMakeTheMachinesDeniesGoAway() throws IOException {
    assumeFalse(System.getProperty("user.name").equals("root"), "No mode locks root out");
    write(user.machineFile, json("'denyRead': ['~/diary']"));
    Path config = user.home.resolve(".config");
    Files.setPosixFilePermissions(config, PosixFilePermissions.fromString("---------"));
    try {
      assertThatThrownBy(this::merged).hasMessageContaining("permission denied");
    } finally {
      Files.setPosixFilePermissions(config, PosixFilePermissions.fromString("rwx------"));
    }
  }

  @Test
  void onlyAnAbsoluteConfigHomeMovesTheMachinesFile() {
    user.environment.put("XDG_CONFIG_HOME", "relative");
    assertThat(user.layers().build().machineFile()).isEqualTo(user.machineFile);
    user.environment.put("XDG_CONFIG_HOME", user.root.toString());
    assertThat(user.layers().build().machineFile())
        .isEqualTo(user.root.resolve("fence/machine.json"));
  }

  @Test
  void aGrantInAReservedPathIsRefusedInEveryMode() throws IOException {
    Path folder = write(user.machineFile, json("")).getParent();
    for (Mode mode : Mode.values()) {
      assertThatThrownBy(() -> plan(Policy.builder().mode(mode).allowWrite(folder).build()))
          .hasMessageContaining("the machine's settings");
    }
    assertThat(plan(Policy.builder().allowRead(folder).build()).plan().rules())
        .contains(PathRule.of(PathRule.Kind.DENY_WRITE, folder, "the machine's settings"));
  }
}
