package dev.fence4j.docker;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.fence4j.Ending;
import dev.fence4j.FenceException;
import dev.fence4j.FencedProcess;
import dev.fence4j.Guarantee;
import dev.fence4j.Input;
import dev.fence4j.Outcome;
import dev.fence4j.Output;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import java.util.Map;
import java.util.function.Predicate;
import org.junit.jupiter.api.Test;

/** The real engine, made to behave as one in a virtual machine: a mounted socket leads nowhere. */
class UnsharedEngineTest extends Rig {
  private static final String DEAD_SOCKET =
      """
      for word; do
        shift
        case $word in *,target=/.fence/socket*) word=--mount=type=bind,source=$0,target=/.fence/socket;; esac
        set -- "$@" "$word"
      done
      case "$*" in *break-me*) exec $real run --no-such-flag;; esac
      """;

  private Sandbox unshared() throws Exception {
    return open(busybox().engine(through(DEAD_SOCKET)));
  }

  @Test
  void theUsageComesFromTheLauncherInTheContainer() throws Exception {
    Outcome outcome =
        open(busybox().engine(through(DEAD_SOCKET)))
            .run(writing().build(), sh("dd if=/dev/zero of=/dev/null bs=40M count=1; kill -9 $$"));
    assertThat(outcome.usage().peakMemory()).isGreaterThan(40 << 20);
    assertThat(outcome.ending()).isEqualTo(Ending.SIGNALLED);
  }

  @Test
  void aHostListIsRefusedAndTheRestWorks() throws Exception {
    Sandbox sandbox = unshared();
    assertThatExceptionOfType(FenceException.class)
        .isThrownBy(() -> sandbox.run(writing().allowHost("allowed.test").build(), sh(": > ran")))
        .withMessageContainingAll("host-list", "cannot share a Unix socket", "Use an engine");
    assertThatExceptionOfType(FenceException.class)
        .isThrownBy(
            () -> sandbox.run(writing().require(Guarantee.PUBLISHED_PORTS).build(), sh(": > ran")))
        .withMessageContainingAll("published-ports", "Use an engine");
    assertThat(work).isEmptyDirectory();

    String script = "cat; ls /sys/class/net; echo \"$GIVEN\"; : > ran; exit 125";
    Outcome outcome =
        sandbox.run(
            writing().build(),
            sh(script)
                .withTerminal()
                .withStdout(Output.PIPE)
                .withStderr(Output.PIPE)
                .withStdin(Input.of("in\n".getBytes(UTF_8)))
                .withEnv("GIVEN", "a b"));
    assertThat(outcome.stdout()).isEqualTo("in\nlo\na b\n");
    assertThat(outcome.exitCode()).isEqualTo(125);
    assertThat(outcome.failures()).isEmpty();
    assertThat(outcome.plan().check().guarantees()).doesNotContain(Guarantee.TREE_ENDS);
    assertThat(work.resolve("ran")).exists();

    Outcome failed =
        sandbox.run(writing().allowRead(write(root.resolve("break-me"), "")).build(), sh("true"));
    assertThat(failed.exitCode()).isEqualTo(125);
    assertThat(failed.failures()).singleElement().asString().contains("never started");

    assertThatExceptionOfType(FenceException.class)
        .isThrownBy(
            () ->
                sandbox.plan(
                    writing().allowRead(TestEngine.socket().getParent()).build(), sh("true")))
        .withMessageContaining("engine's socket");
  }

  @Test
  void allNetworkWarnsThatLocalhostMayBeAnothersOnlyOnSuchAnEngine() throws Exception {
    Predicate<String> aboutLocalhost = warning -> warning.contains("Enable host networking");
    Policy open = writing().allowAllNetwork().build();
    Sandbox sandbox = unshared();
    assertThat(sandbox.plan(open, sh("true")).warnings()).anyMatch(aboutLocalhost);
    assertThat(sandbox.plan(writing().build(), sh("true")).warnings()).noneMatch(aboutLocalhost);
    assertThat(open(busybox()).plan(open, sh("true")).warnings()).noneMatch(aboutLocalhost);
  }

  @Test
  void anEngineThatSharesOnlyOneFolderWorksByTheRemedy() throws Exception {
    String onlyRoot =
        """
        for word; do
          shift
          case $word in
            *,source='%s'/*) ;;
            *,source=*) word=${word%%%%,source=*},source=/unshared${word#*,source=};;
          esac
          set -- "$@" "$word"
        done
        """
            .formatted(root);
    Docker.Builder docker = busybox().engine(through(onlyRoot));
    assertThatExceptionOfType(FenceException.class)
        .isThrownBy(() -> open(docker).run(writing().build(), sh(": > ran")))
        .withMessageContainingAll("FENCE_STATE_FOLDER", "Colima");

    Map<String, String> environment =
        Map.of("PATH", TestEngine.PATH, "HOME", "" + home, "FENCE_STATE_FOLDER", "" + home);
    try (Sandbox moved =
        Sandbox.builder().backend(docker.build()).hostEnvironment(environment).build()) {
      succeed(moved, writing(), sh(": > ran"));
    }
    assertThat(work.resolve("ran")).exists();
  }

  @Test
  void termReachesTheCommandAndAKillRemovesTheContainer() throws Exception {
    Sandbox sandbox = unshared();
    FencedProcess handling = start(sandbox, writing(), "trap 'exit 3' TERM; echo; sleep 60 & wait");
    handling.getInputStream().read();
    handling.destroy();
    assertThat(handling.waitFor()).isEqualTo(3);

    FencedProcess killed = start(sandbox, writing(), "sleep 600");
    assertThat(TestEngine.containers()).contains(containerOf(killed));
    assertThat(killed.destroyForcibly().outcome().failures()).isEmpty();
    assertThat(TestEngine.containers()).doesNotContain(containerOf(killed), containerOf(handling));
  }

  /** Here nothing in the container notices, so only the sentinel can end it. */
  @Test
  void killingTheJvmRemovesTheContainer() throws Exception {
    Process host = HostMain.start(through(DEAD_SOCKET).config.client().program(), work);
    String container = host.inputReader().readLine();
    assertThat(TestEngine.containers()).contains(container);
    host.destroyForcibly();
    await(() -> !TestEngine.containers().contains(container));
  }
}
