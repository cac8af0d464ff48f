package dev.fence4j;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.Test;

class LaunchListenerTest {
  private final Object tag = new Object();
  private final Policy policy =
      Policy.builder().tag(tag).build().toBuilder().denyHost("a.test").build();
  private final List<String> heard = new CopyOnWriteArrayList<>();

  private LaunchListener listen(Sandbox sandbox) {
    LaunchListener listener =
        new LaunchListener() {
          @Override
          public void started(Plan plan) {
            heard.add("started " + describe(plan));
          }

          @Override
          public void ended(Plan plan) {
            heard.add("ended " + describe(plan));
          }

          private String describe(Plan plan) {
            return (plan.policy().tags().contains(tag) ? "tagged" : "untagged")
                + (sandbox.liveLaunches().contains(plan) ? " live" : " gone");
          }
        };
    sandbox.addLaunchListener(listener);
    return listener;
  }

  private static Sandbox open() throws FenceException {
    return Sandbox.builder().unfenced("this test").build();
  }

  @Test
  void hearsOfAStartAndAnEndBeforeTheOutcomeIsDelivered() throws Exception {
    try (Sandbox sandbox = open()) {
      LaunchListener listener = listen(sandbox);
      sandbox.plan(policy, Command.of("true"));
      sandbox.run(policy, Command.of("true"));
      assertThat(heard).containsExactly("started tagged live", "ended tagged gone");
      sandbox.removeLaunchListener(listener);
      sandbox.run(policy, Command.of("true"));
      assertThat(heard).hasSize(2);
    }
  }

  @Test
  void aWrappedLaunchEndsOnceWhoeverEndsIt() throws Exception {
    try (Sandbox sandbox = open()) {
      listen(sandbox);
      try (Launch launch = sandbox.wrap(Policy.builder().build(), Command.of("true"))) {
        assertThat(sandbox.liveLaunches()).containsExactly(launch.plan());
        sandbox.stop(List.of(launch.plan()));
      }
      assertThat(heard).containsExactly("started untagged live", "ended untagged gone");
    }
  }

  @Test
  void aListenerThatThrowsStopsNeitherTheLaunchNorTheOtherListeners() throws Exception {
    try (Sandbox sandbox = open()) {
      sandbox.addLaunchListener(
          new LaunchListener() {
            @Override
            public void started(Plan plan) {
              throw new IllegalStateException("a bug in the host");
            }
          });
      listen(sandbox);
      assertThat(sandbox.run(policy, Command.of("echo", "ran")).stdout()).isEqualTo("ran\n");
      assertThat(heard).hasSize(2);
    }
  }

  @Test
  void aListenerCannotDeadlockTheSandboxByStoppingOrClosing() throws Exception {
    try (Sandbox sandbox = open()) {
      sandbox.addLaunchListener(
          new LaunchListener() {
            @Override
            public void started(Plan plan) {
              assertThatThrownBy(sandbox::close).isInstanceOf(IllegalStateException.class);
              assertThatThrownBy(() -> sandbox.stop(List.of(plan)))
                  .hasMessageContaining("listener");
              heard.add("refused");
            }

            @Override
            public void ended(Plan plan) {
              started(plan);
            }
          });
      assertThat(sandbox.run(policy, Command.of("true")).exitCode()).isZero();
      assertThat(heard).containsExactly("refused", "refused");
    }
  }

  @Test
  void stopWaitsForAListenerThatIsStillHearingOfTheEnd() throws Exception {
    Semaphore ending = new Semaphore(0);
    Thread stopper = Thread.currentThread();
    try (Sandbox sandbox = open()) {
      sandbox.addLaunchListener(
          new LaunchListener() {
            @Override
            public void ended(Plan plan) {
              ending.release();
              while (stopper.getState() != Thread.State.BLOCKED && heard.isEmpty()) {
                Thread.onSpinWait();
              }
              heard.add("ended");
            }
          });
      Plan plan = sandbox.start(policy, Command.of("true")).plan();
      ending.acquire();
      sandbox.stop(List.of(plan));
      heard.add("stopped");
      assertThat(heard).containsExactly("ended", "stopped");
    }
  }

  @Test
  void aTagChangesNeitherEqualityNorTheDigest() {
    Policy plain = Policy.builder().denyHost("a.test").build();
    assertThat(policy).isEqualTo(plain);
    assertThat(policy.digest()).isEqualTo(plain.digest());
  }
}
