package dev.fence4j.linux;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.fence4j.Check;
import dev.fence4j.FenceException;
import dev.fence4j.Outcome;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.logging.Logger;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Finding, admitting and proving bwrap, with scripts standing in for copies that misbehave. */
class InstallationTest {
  @AutoClose private Rig rig;
  @AutoClose private Sandbox sandbox;
  private Path bin;
  private String real;

  @BeforeEach
  void emptyPath() throws IOException {
    rig = new Rig();
    real = "exec " + rig.sandbox.check().get(0).admitted().get(0) + " \"$@\"";
    bin = Files.createDirectory(rig.root.resolve("bin"));
    sandbox =
        Sandbox.builder()
            .backend("bubblewrap")
            .hostEnvironment(Map.of("PATH", bin.toString()))
            .build();
  }

  private void install(String script) throws IOException {
    String version =
        "[ \"$1\" = --version ] && echo asked >> "
            + rig.root
            + "/asked && echo bubblewrap 9.9 && exit\n";
    Files.deleteIfExists(bin.resolve("bwrap"));
    Path file = Files.writeString(bin.resolve("bwrap"), "#!/bin/sh\n" + version + script + "\n");
    Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rwxr-xr-x"));
  }

  private Outcome touch(Policy.Builder policy) throws Exception {
    return sandbox.run(policy.build(), rig.command("/bin/sh", "-c", ": > ran"));
  }

  private FenceException refusal(Policy.Builder policy) throws IOException {
    Files.deleteIfExists(rig.work.resolve("ran"));
    FenceException e = catchThrowableOfType(FenceException.class, () -> touch(policy));
    assertThat(rig.work).isEmptyDirectory();
    return e;
  }

  @Test
  void aMissingBwrapIsNamedAndThePlanStillRendersAndTheRemedyTakesEffect() throws Exception {
    FenceException e = refusal(rig.policy());
    assertThat(e.code()).isEqualTo(FenceException.BACKEND_MISSING);
    assertThat(e.remedy()).contains("apt-get install bubblewrap");
    assertThat(sandbox.plan(rig.policy().build(), rig.command("true")).toString())
        .contains("--bind " + rig.work, "would be refused");
    install(real);
    assertThat(touch(rig.policy()).exitCode()).isZero();
  }

  @Test
  void aBwrapThatLacksAnOptionOfOursIsNamed() throws Exception {
    install(real);
    Path script = bin.resolve("bwrap");
    String text = Files.readString(script);
    Files.writeString(script, text.replace("bubblewrap 9.9", "bubblewrap 0.4.1"));
    assertThat(refusal(rig.policy())).hasMessageContainingAll("0.5 or later", "0.4.1");
    Files.writeString(script, text.replace("bubblewrap 9.9", "bubblewrap 0.10.0"));
    assertThat(touch(rig.policy()).exitCode()).isZero();
  }

  @Test
  void aBwrapThatTheLaunchCouldRewriteIsNotEvenAskedItsVersion() throws Exception {
    install(real);
    assertThat(refusal(rig.policy().allowWrite(bin)).code()).isEqualTo(FenceException.NOT_ADMITTED);
    assertThat(rig.root.resolve("asked")).doesNotExist();
    assertThat(touch(rig.policy()).exitCode()).isZero();
    assertThat(refusal(rig.policy().allowWrite(bin)).code()).isEqualTo(FenceException.NOT_ADMITTED);
  }

  @Test
  void theTrialRunsOncePerIdentityAndAnUntestedVersionWarnsOnce() throws Exception {
    List<String> logged = new ArrayList<>();
    Logger logger = Logger.getLogger("dev.fence4j");
    logger.setFilter(record -> !logged.add(record.getMessage()));
    try {
      install("echo launch >> " + rig.root + "/launches\n" + real);
      touch(rig.policy());
      assertThat(touch(rig.policy()).plan().warnings())
          .anyMatch(warning -> warning.contains("9.9"));
      assertThat(Files.readAllLines(rig.root.resolve("launches"))).hasSize(3);
      install(real);
      touch(rig.policy());
      assertThat(logged).containsExactly("Fence was not tested with bubblewrap 9.9.");
    } finally {
      logger.setFilter(null);
    }
  }

  @Test
  void aBwrapThatIsReplacedByOneThatLeavesTheNetworkOpenIsCaught() throws Exception {
    install(real);
    assertThat(touch(rig.policy()).exitCode()).isZero();
    install("fd=$2; shift 2; set -- --args $fd --share-net \"$@\"\n" + real);
    FenceException e = refusal(rig.policy());
    assertThat(e.code()).isEqualTo(FenceException.TRIAL_FAILED);
    assertThat(e.problem()).contains("a direct connection arrived").doesNotContain("write outside");
  }

  @Test
  void aFailureAfterTheTrialIsAnErrorAndNotTheChildsStatus() throws Exception {
    install("[ -e " + rig.root + "/broken ] && echo 'bwrap: out of luck' >&2 && exit 1\n" + real);
    assertThat(touch(rig.policy()).exitCode()).isZero();
    Files.createFile(rig.root.resolve("broken"));
    FenceException e = refusal(Policy.builder().workspace(rig.work));
    assertThat(e.code()).isEqualTo(FenceException.BACKEND_FAILED);
    assertThat(e.problem()).contains("out of luck");
  }

  @Test
  void closingDuringTheTrialWaitsForItAndBlamesNoBackend() throws Exception {
    rig.outside("mkfifo", "gate");
    install("read go < " + rig.root + "/gate\n" + real);
    FutureTask<Outcome> launch = new FutureTask<>(() -> touch(rig.policy()));
    new Thread(launch).start();
    Thread closer = new Thread(sandbox::close);
    try (OutputStream gate = Files.newOutputStream(rig.root.resolve("gate"))) {
      closer.start();
      while (closer.getState() != Thread.State.WAITING && closer.isAlive()) {
        Thread.onSpinWait();
      }
      gate.write('\n');
    }
    closer.join();
    assertThat(catchThrowableOfType(ExecutionException.class, launch::get))
        .hasCauseInstanceOf(IllegalStateException.class);
  }

  @Test
  void theLauncherIsOutOfEveryLaunchsReachAndComesBackIfRemoved() throws Exception {
    try (Sandbox own =
        Sandbox.builder().stateFolder(rig.work).hostEnvironment(rig.environment()).build()) {
      Check check = own.check().get(0);
      Path launcher = check.admitted().get(1);
      byte[] before = Files.readAllBytes(launcher);
      String tamper = "chmod u+w $0; echo > $0; rm -f $0; mv ${0%/*} x; mv fence-*[0-9] y; : > ran";
      own.run(rig.policy().build(), rig.command("sh", "-c", tamper, launcher.toString()));
      assertThat(rig.work.resolve("ran")).exists();
      assertThat(launcher).startsWith(rig.work).hasBinaryContent(before);

      Files.delete(launcher);
      assertThat(own.run(rig.policy().build(), rig.command("true")).exitCode()).isZero();
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          bwrap: setting up uid map: Permission denied | kernel.apparmor_restrict_unprivileged_userns | 1 | AppArmor | profile fence-bwrap /usr/bin/bwrap flags=(unconfined) { userns, }
          bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted | kernel.apparmor_restrict_unprivileged_userns | 1 | AppArmor | apparmor_parser -r
          bwrap: No permissions to create new namespace | kernel.unprivileged_userns_clone | 0 | turned off | sysctl -w kernel.unprivileged_userns_clone=1
          bwrap: Creating new namespace failed: ENOSPC | user.max_user_namespaces | 0 | turned off | sysctl -w user.max_user_namespaces
          bwrap: No permissions to create new namespace | user.max_user_namespaces | 9 | container | seccomp=unconfined
          bwrap: Can't mount proc on /newroot/proc: Operation not permitted | none | 0 | /proc | systempaths=unconfined
          bwrap: setuid use of bubblewrap is not supported | none | 0 | set-user-id | chmod u-s /usr/bin/bwrap
          bwrap: --cap-add in setuid mode can be used only by root | none | 0 | set-user-id | chmod u-s
          fence-launcher: cannot make read-only /proc: Operation not permitted | none | 0 | confining root | ordinary user
          bwrap: Can't bind mount /oldroot/ on /newroot/: Unable to apply mount flags: remount "/newroot/mnt/nas": No such device | none | 0 | does not answer | unmount
          bwrap: Can't bind mount /oldroot/ on /newroot/: Unable to apply mount flags: remount "/newroot/sys": Operation not permitted | none | 0 | could not set | Fix
          bwrap: Can't find source path /work/namespace | kernel.apparmor_restrict_unprivileged_userns | 1 | could not set | Fix
          bwrap: Can't bind mount /oldroot/unshared on /newroot/unshared: No such file or directory | none | 0 | could not set | Fix
          bwrap: Can't find source path /x | kernel.apparmor_restrict_unprivileged_userns | 1 | could not set | Fix
          """)
  void eachKnownFailureHasItsCauseAndRemedy(
      String output, String setting, String value, String cause, String remedy) {
    FenceException e =
        Remedies.forFailure(
            output, Path.of("/usr/bin/bwrap"), name -> name.equals(setting) ? value : "");
    assertThat(e.problem()).contains(cause, output);
    assertThat(e.remedy()).contains(remedy);
  }
}
