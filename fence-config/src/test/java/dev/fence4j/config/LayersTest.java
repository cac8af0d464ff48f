package dev.fence4j.config;

import static dev.fence4j.config.Desk.json;
import static dev.fence4j.config.Desk.write;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeFalse;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.fence4j.FenceException;
import dev.fence4j.Guarantee;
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
  @AutoClose private final Desk desk = new Desk();
  @AutoClose private final Layers layers = desk.layers().backend(fake).build();

  LayersTest() throws IOException {}

  private LayeredPlan plan(Policy host) throws IOException {
    return layers.plan(host, desk.sh("true"));
  }

  private Policy merged() throws IOException {
    return plan(NOTHING).plan().policy();
  }

  private void approve() throws IOException {
    layers.approve(layers.projectFiles(desk.project).get(0));
  }

  @Test
  void withNoFilesTheHostsPolicyStandsAndNothingIsMade() throws Exception {
    Policy host = Policy.builder().allowWrite(desk.project).build();
    assertThat(layers.run(host, desk.sh("true")).plan().policy()).isEqualTo(host);
    assertThat(desk.home).isEmptyDirectory();
    assertThat(desk.notices).isEmpty();
  }

  @Test
  void thePlanShowsTheLayerOfEachRule() throws IOException {
    write(desk.machineFile, json("'allowHosts': ['m.test']"));
    write(
        desk.projectFile,
        json("'denyHosts': ['p.test'], 'denyRead': ['s'], 'allowHosts': ['w.test']"));
    LayeredPlan plan = plan(Policy.builder().allowHost("h.test").build());
    assertThat(plan.toString())
        .contains(
            "allowHosts m.test (machine layer, " + desk.machineFile + ")",
            "allowHosts h.test (host layer)",
            "denyHosts p.test (project layer, " + desk.projectFile + ")",
            "deny read " + desk.project + "/s (project layer, ",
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
            + " 'require': ['tree-ends']";
    write(desk.projectFile, json(narrow));
    assertThat(merged())
        .isEqualTo(desk.read(json(narrow)).toBuilder().denyWrite(desk.projectFile).build());
    assertThat(plan(NOTHING).notices()).isEmpty();
  }

  @Test
  void aBackendThatCannotProtectThatFileIsRefusedByItsName() throws IOException {
    write(desk.projectFile, json("'denyHosts': ['a.test']"));
    Policy host = Policy.builder().allowWrite(desk.project).build();
    try (Layers flat =
        desk.layers().backend(FakeFence.builder().without(Guarantee.NESTED_DENY).build()).build()) {
      assertThatThrownBy(() -> flat.run(host, desk.sh("true")))
          .hasMessageContaining(desk.projectFile + "\" holds denies");
    }
  }

  @Test
  void wideningsWaitForThatContentAtThatPlace() throws Exception {
    write(desk.projectFile, WIDE);
    assertThat(layers.run(NOTHING, desk.sh("true")).plan().policy()).isEqualTo(NOTHING);
    assertThat(desk.notices)
        .singleElement()
        .asString()
        .contains(
            "Waiting for your approval",
            desk.projectFile.toString(),
            "allowHosts a.test",
            "allowAllNetwork");

    approve();
    assertThat(merged()).isEqualTo(desk.read(WIDE));
    assertThat(plan(NOTHING).waiting()).isEmpty();

    Path copy = write(desk.root.resolve("copy/.fence.json"), WIDE).getParent();
    assertThat(layers.plan(NOTHING, desk.sh("true").withDirectory(copy)).waiting()).hasSize(5);
    write(desk.projectFile, WIDE + "\n");
    assertThat(merged()).isEqualTo(NOTHING);

    write(desk.projectFile, WIDE);
    assertThat(layers.revoke(desk.project)).isTrue();
    assertThat(merged()).isEqualTo(NOTHING);
    assertThat(layers.revoke(desk.project)).isFalse();
  }

  @Test
  void whatIsApprovedIsWhatWasShown() throws IOException {
    write(desk.projectFile, json("'allowHosts': ['shown.test']"));
    ProjectFile shown = layers.projectFiles(desk.project).get(0);
    write(desk.projectFile, WIDE);
    layers.approve(shown);
    assertThat(merged()).isEqualTo(NOTHING);
  }

  @Test
  void aDamagedApprovalCountsForNothingUntilItIsGivenAgain() throws IOException {
    write(desk.projectFile, WIDE);
    approve();
    try (Stream<Path> approvals = Files.list(desk.machineFile.resolveSibling("approvals"))) {
      write(approvals.findFirst().orElseThrow(), "{");
    }
    assertThat(merged()).isEqualTo(NOTHING);
    assertThat(plan(NOTHING).notices().get(0)).startsWith("Ignored an approval");
    approve();
    assertThat(merged()).isEqualTo(desk.read(WIDE));
  }

  @Test
  void whatTheHostGrantsAnywayIsNotWaiting() throws IOException {
    write(desk.projectFile, json("'workspace': ['.']"));
    assertThat(plan(Policy.builder().workspace(desk.project.resolve(".")).build()).notices())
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
    write(desk.projectFile, json(member));
    assertThatThrownBy(() -> layers.run(NOTHING, desk.sh("true")))
        .isInstanceOf(ConfigException.class)
        .hasMessageContainingAll(desk.projectFile + ":1: ", desk.machineFile.toString());
    assertThatThrownBy(this::approve).isInstanceOf(ConfigException.class);
    assertThat(fake.launches()).isEmpty();
  }

  @Test
  void aNearerFileOrRepositoryDoesNotHideTheOneAbove() throws IOException {
    write(desk.projectFile, json("'denyHosts': ['outer.test']"));
    Path sub =
        write(desk.project.resolve("sub/.fence.json"), json("'denyHosts': ['inner.test']"))
            .getParent();
    Files.createDirectory(sub.resolve(".git"));
    Policy fromBelow = layers.plan(NOTHING, desk.sh("true").withDirectory(sub)).plan().policy();
    assertThat(fromBelow.deniedHosts())
        .map(Object::toString)
        .containsExactly("outer.test", "inner.test");

    Policy host = Policy.builder().workspace(desk.project).build();
    Policy fromAside = layers.plan(host, desk.sh("true").withDirectory(desk.home)).plan().policy();
    assertThat(fromAside.deniedHosts()).map(Object::toString).containsExactly("outer.test");
  }

  @Test
  void anotherUsersFileAboveIsPassedOverAloud() throws IOException {
    assumeTrue(System.getProperty("user.name").equals("root"), "Only root can give a file away");
    Path stray = write(desk.root.resolve(".fence.json"), "junk");
    assertThatThrownBy(this::merged).isInstanceOf(ConfigException.class);
    Files.setAttribute(stray, "unix:uid", 54_321);
    assertThat(plan(NOTHING).notices())
        .containsExactly("Ignored " + stray + ", which is another user's.");
  }

  @Test
  void aProjectFileThatIsALinkOrAPipeIsRefusedUnread() throws Exception {
    Files.createSymbolicLink(desk.projectFile, write(desk.home.resolve("k"), "{\"dummykey\": 1}"));
    assertThatThrownBy(this::merged)
        .hasMessageContaining("symlink")
        .hasMessageNotContaining("dummykey");
    Files.delete(desk.projectFile);
    assertThat(new ProcessBuilder("mkfifo", desk.projectFile.toString()).start().waitFor())
        .isZero();
    assertThatThrownBy(this::merged).hasMessageContaining("pipe");
  }

  @Test
  void whatLooksLikeARuleAndIsNoneIsPointedOut() throws IOException {
    write(desk.projectFile, json("'mode': 'enforce', 'denyRead': ['*.env']"));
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
      write(desk.machineFile, json("'off': true"));
      for (int i = 0; i < 2; i++) {
        Outcome outcome = layers.run(NOTHING, desk.sh("echo real"));
        assertThat(outcome.stdout()).isEqualTo("real\n");
        assertThat(RunRecord.of(outcome).toString())
            .contains("enforced   NO", desk.machineFile.toString());
      }
    } finally {
      logger.setFilter(null);
    }
    assertThat(logged)
        .singleElement()
        .asString()
        .contains("not fenced", desk.machineFile.toString());
    assertThat(fake.launches()).isEmpty();

    write(desk.machineFile, json("'off': false"));
    layers.run(NOTHING, desk.sh("true"));
    assertThat(fake.launches()).hasSize(1);
  }

  @Test
  void aRefusalForLackOfABackendNamesTheSwitchAndNoOtherDoes() {
    FakeFence missing = FakeFence.builder().unavailable("It is not here.", "Install it.").build();
    try (Layers without = desk.layers().backend(missing).build()) {
      assertThatThrownBy(() -> without.run(NOTHING, desk.sh("true")))
          .isInstanceOfSatisfying(
              FenceException.class,
              e -> assertThat(e.code()).isEqualTo(FenceException.BACKEND_MISSING))
          .hasMessageContainingAll("Install it.", "\"off\": true} in " + desk.machineFile);
    }
    Policy absent = Policy.builder().allowWrite(desk.root.resolve("absent")).build();
    assertThatThrownBy(() -> layers.run(absent, desk.sh("true")))
        .isInstanceOf(FenceException.class)
        .hasMessageNotContaining("machine.json");
  }

  @Test
  void theMachineChoosesTheBackend() throws IOException {
    write(desk.machineFile, json("'backend': 'fake'"));
    assertThat(plan(NOTHING).plan().backend()).isEqualTo("fake");

    write(desk.machineFile, json("'backend': 'seatbelt'"));
    assertThatThrownBy(this::merged)
        .hasMessageContainingAll("chooses the backend seatbelt", "asks for fake");
    try (Layers open = desk.layers().build()) {
      assertThat(open.plan(NOTHING, desk.sh("true")).plan().backend()).isEqualTo("seatbelt");
      write(desk.machineFile, json("'backend': 'nope'"));
      assertThatThrownBy(open::check)
          .hasMessageContainingAll("Known backends", desk.machineFile.toString());
    }
  }

  @Test
  void aMachineFileThatIsWrongOrOpenToAllStopsTheLaunch() throws IOException {
    write(desk.machineFile, json("'off': 'true', 'allowWrite': ['/'], 'hosts': []"));
    assertThatThrownBy(this::merged)
        .hasMessageContainingAll(
            "off: expected true or false", "allowWrite: not allowed", "hosts: unknown key");
    write(desk.machineFile, json("'off': true"));
    Files.setPosixFilePermissions(desk.machineFile, PosixFilePermissions.fromString("rw-rw-rw-"));
    assertThatThrownBy(this::merged).hasMessageContaining("every user can write it");
  }

  @Test
  void lockingTheFolderDoesNotMakeTheMachinesDeniesGoAway() throws IOException {
    assumeFalse(System.getProperty("user.name").equals("root"), "No mode locks root out");
    write(desk.machineFile, json("'denyRead': ['~/diary']"));
    Path config = desk.home.resolve(".config");
    Files.setPosixFilePermissions(config, PosixFilePermissions.fromString("---------"));
    try {
      assertThatThrownBy(this::merged).hasMessageContaining("permission denied");
    } finally {
      Files.setPosixFilePermissions(config, PosixFilePermissions.fromString("rwx------"));
    }
  }

  @Test
  void onlyAnAbsoluteConfigHomeMovesTheMachinesFile() {
    desk.environment.put("XDG_CONFIG_HOME", "relative");
    assertThat(desk.layers().build().machineFile()).isEqualTo(desk.machineFile);
    desk.environment.put("XDG_CONFIG_HOME", desk.root.toString());
    assertThat(desk.layers().build().machineFile())
        .isEqualTo(desk.root.resolve("fence/machine.json"));
  }

  @Test
  void aGrantInAReservedPathIsRefusedInEveryMode() throws IOException {
    Path folder = write(desk.machineFile, json("")).getParent();
    for (Mode mode : Mode.values()) {
      assertThatThrownBy(() -> plan(Policy.builder().mode(mode).allowWrite(folder).build()))
          .hasMessageContaining("the machine's settings");
    }
    assertThat(plan(Policy.builder().allowRead(folder).build()).plan().rules())
        .contains(PathRule.of(PathRule.Kind.DENY_WRITE, folder, "the machine's settings"));
  }
}
