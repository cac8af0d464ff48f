package dev.fence4j.linux;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.fence4j.Event;
import dev.fence4j.FenceException;
import dev.fence4j.Launch;
import dev.fence4j.Outcome;
import dev.fence4j.Policy;
import dev.fence4j.launcher.plan.MountPlan;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What is particular to enforcing with mounts: their number, their races and their blind spots. */
class MountsTest {
  @AutoClose private Rig rig;

  @BeforeEach
  void open() throws IOException {
    rig = new Rig("mounts");
  }

  private Path folder(String name) throws IOException {
    return Files.createDirectories(rig.root.resolve(name));
  }

  @Test
  void aPolicyOfThousandsOfPathsLaunchesAndEachHolds() throws Exception {
    Policy.Builder policy = rig.policy();
    for (int i = 0; i < 700; i++) {
      Files.writeString(folder("hidden/" + i).resolve("f"), "secret\n");
      policy
          .allowWrite(folder("open/" + i))
          .denyRead(folder("hidden/" + i))
          .denyWrite(rig.work.resolve("absent" + i));
    }
    for (int i = 0; i < 7_000; i++) {
      policy.denyWrite(rig.root.resolve("closed-anyway/" + i));
    }
    String script =
        "for i in $(seq 0 699); do echo > ../open/$i/f; read x < ../hidden/$i/f && echo $x;"
            + " echo > absent$i; echo > absent$i/f; done 2>/dev/null; echo end";
    assertThat(rig.shell(policy, script).stdout()).isEqualTo("end\n");
    assertThat(rig.work).isEmptyDirectory();
    try (var written = Files.walk(folder("open"))) {
      assertThat(written.filter(Files::isRegularFile)).hasSize(700);
    }
  }

  @Test
  void oneMountPastTheLimitIsRefusedBeforeAnythingIsMade() throws Exception {
    Policy.Builder policy = rig.policy();
    String options = rig.sandbox.plan(policy.build(), rig.command("true")).toString();
    long base =
        options
            .lines()
            .filter(line -> line.matches(" *--(ro-bind|bind|tmpfs|dev|proc) .*"))
            // The cap on it is one of the fixed options, which have room of their own.
            .filter(line -> !line.endsWith(" /dev/shm"))
            .count();
    for (long i = base; i < BubblewrapRenderer.MAX_MOUNTS; i++) {
      policy.denyWrite(rig.work.resolve("absent" + i));
    }
    assertThat(rig.sandbox.plan(policy.build(), rig.command("true")).enforced()).isTrue();
    Object untouched = Files.getLastModifiedTime(rig.work);
    assertThatExceptionOfType(FenceException.class)
        .isThrownBy(() -> rig.shell(policy.denyWrite(rig.work.resolve("one-more")), ": > ran"))
        .withMessageContainingAll("2901 mounts", "at most 2900", "common folder")
        .matches(e -> e.code().equals(FenceException.TOO_LARGE));
    assertThat(Files.getLastModifiedTime(rig.work)).isEqualTo(untouched);
  }

  private String spawn(Launch launch, ProcessBuilder builder) throws Exception {
    Process process = builder.command(launch.argv()).redirectErrorStream(true).start();
    String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
    return process.waitFor() + " " + output;
  }

  @Test
  void aGrantThatBecomesALinkAfterItWasResolvedIsNotMounted() throws Exception {
    Path victim = folder("victim/sub");
    Path grant = folder("work/a/sub");
    Policy policy = Policy.builder().allowWrite(grant).build();
    try (Launch launch = rig.sandbox.wrap(policy, rig.command("touch", "a/sub/f"))) {
      Files.move(grant.getParent(), rig.work.resolve("aside"));
      Files.createSymbolicLink(grant.getParent(), Path.of("../victim"));
      assertThat(spawn(launch, new ProcessBuilder())).startsWith("125 ").contains("cannot verify");
    }
    assertThat(victim).isEmptyDirectory();
  }

  @Test
  void anArgvRunsOnceAndNotAfterItsLaunchIsClosed() throws Exception {
    Launch launch = rig.sandbox.wrap(rig.policy().build(), rig.command("echo", "ran"));
    assertThat(spawn(launch, new ProcessBuilder())).isEqualTo("0 ran\n");
    assertThat(spawn(launch, new ProcessBuilder())).startsWith("125 ");
    launch.close();
    assertThat(spawn(launch, new ProcessBuilder())).startsWith("125 ").contains("closed");
  }

  @Test
  void anInheritedInputIsNotReopenedForWritingWhileAnOutputIs() throws Exception {
    Path in = Files.writeString(rig.root.resolve("in"), "kept");
    Path out = rig.root.resolve("out");
    String script = "echo lost > /dev/stdin; echo fine > /dev/stdout";
    try (Launch launch = rig.sandbox.wrap(rig.policy().build(), rig.command("sh", "-c", script))) {
      spawn(launch, new ProcessBuilder().redirectInput(in.toFile()).redirectOutput(out.toFile()));
    }
    assertThat(in).hasContent("kept");
    assertThat(out).hasContent("fine");
  }

  @Test
  void theHostsFifoTakesNoWriteUnlessGranted() throws Exception {
    rig.outside("mkfifo", "fifo");
    try (RandomAccessFile fifo = new RandomAccessFile(rig.root.resolve("fifo").toFile(), "rw")) {
      rig.shell(rig.policy(), "echo refused > ../fifo");
      rig.shell(rig.policy().allowWrite(rig.root.resolve("fifo")), "echo granted > ../fifo");
      assertThat(fifo.readLine()).isEqualTo("granted");
    }
  }

  @Test
  void underTmpOnlyWhatIsNeededComesBackAndAWriteBesideItFails() throws Exception {
    Path top = Files.createTempDirectory(Path.of("/tmp"), "mounts");
    try {
      Path grant = Files.createDirectory(top.resolve("grant"));
      Path tool = Files.writeString(top.resolve("tool"), "touch \"$@\"; cat " + top + "/other");
      Files.setPosixFilePermissions(tool, PosixFilePermissions.fromString("rwx------"));
      Path link = Files.createSymbolicLink(top.resolve("link"), Path.of("tool"));
      Files.writeString(top.resolve("other"), "unseen");
      Outcome outcome =
          rig.sandbox.run(
              Policy.builder().allowWrite(grant).build(),
              rig.command(link.toString(), grant + "/f", top + "/beside", top + ".private"));
      assertThat(grant.resolve("f")).exists();
      assertThat(Path.of(top + ".private")).doesNotExist();
      assertThat(outcome.stdout()).isEmpty();
      assertThat(outcome.refusals())
          .extracting(Event::target)
          .containsExactly(top + "/beside", top + "/other");
      assertThat(outcome.plan().backendRules()).anyMatch(rule -> rule.path().equals(MountPlan.TMP));
    } finally {
      rig.outside("rm", "-r", top.toString());
    }
  }

  @Test
  void mavensSettingsAreHiddenBehindAnEmptyFileThatItAccepts() throws Exception {
    Path settings = Files.writeString(folder("home/.m2").resolve("settings.xml"), "<password/>");
    Outcome hidden = rig.shell(rig.policy(), "cat ~/.m2/settings.xml");
    assertThat(hidden.stdout()).isEqualTo("<settings/>\n");
    assertThat(hidden.plan().warnings()).anyMatch(warning -> warning.contains(settings.toString()));
    assertThat(rig.shell(rig.policy().allowRead(settings), "cat ~/.m2/settings.xml").stdout())
        .isEqualTo("<password/>");
  }

  @Test
  void withAllOfHomeGrantedAbsentStoresCannotBePlantedAndLeaveNoTrace() throws Exception {
    Path home = folder("home");
    rig.shell(
        Policy.builder().allowWrite(home),
        "cd; mkdir -p .ssh .config/gh; echo k > .ssh/authorized_keys; echo r > .npmrc; echo n >"
            + " notes");
    try (var left = Files.list(home)) {
      assertThat(left).containsExactly(home.resolve("notes"));
    }
  }

  @Test
  void rulesThatAMountCannotKeepAreSaid() throws Exception {
    Path later = rig.root.resolve("later");
    assertThat(rig.shell(rig.policy().denyRead(later), "true").plan().warnings())
        .anyMatch(warning -> warning.contains(later + " does not exist"));
    for (Policy.Builder policy :
        List.of(rig.policy().allowRead(Path.of("/proc")), rig.policy().denyRead(Path.of("/dev")))) {
      assertThatExceptionOfType(FenceException.class)
          .isThrownBy(() -> rig.shell(policy, "true"))
          .withMessageContaining("its own /proc");
    }
  }

  @Test
  void aDenyOnTmpAlsoClosesThePrivateOne() throws Exception {
    String script = "touch /tmp/private-to-the-launch && echo wrote";
    assertThat(rig.shell(rig.policy(), script).stdout()).isEqualTo("wrote\n");
    assertThat(rig.shell(rig.policy().denyWrite(MountPlan.TMP), script).stdout()).isEmpty();
  }

  @Test
  void theHostsDevicesAndKernelSettingsAreNotTheChildsToChange() throws Exception {
    // Both would change nothing if they went through: /dev/null has this mode, and -w only asks.
    String script =
        "chmod 666 /dev/null && echo chmod; test -w /proc/sys/kernel/core_pattern && echo sysctl;"
            + " echo > /dev/null && echo end";
    assertThat(rig.shell(rig.policy(), script).stdout()).isEqualTo("end\n");
  }
}
