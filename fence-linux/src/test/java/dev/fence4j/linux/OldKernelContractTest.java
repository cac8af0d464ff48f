package dev.fence4j.linux;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.fence4j.Check;
import dev.fence4j.Command;
import dev.fence4j.Guarantee;
import dev.fence4j.Outcome;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import dev.fence4j.spi.Fence;
import dev.fence4j.testkit.FenceContract;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** Bubblewrap where Landlock scopes neither Unix sockets nor signals, as before Linux 6.12. */
@EnabledOnOs(OS.LINUX)
class OldKernelContractTest extends FenceContract {
  @Override
  protected Fence fence() {
    return Bubblewrap.builder().landlockAbiAtMost(5).build();
  }

  @Test
  void theChildsOwnUnixSocketsAreRefusedAndThePlanSaysSo() throws Exception {
    try (Sandbox sandbox = Sandbox.builder().backend(fence()).build()) {
      Check check = sandbox.check().get(0);
      assumeTrue(check.usable() || Boolean.getBoolean("fence.required"), check::toString);
      assertThat(check.guarantees())
          .contains(Guarantee.HOST_SOCKETS_CLOSED)
          .doesNotContain(Guarantee.OWN_UNIX_SOCKETS);

      String script = "socket(S, $_, 1, 0) and print qq($_ ) for 1, 2";
      Outcome outcome = sandbox.run(Policy.builder().build(), Command.of("perl", "-e", script));
      assertThat(outcome.stdout())
          .as("the families that open, of AF_UNIX and AF_INET")
          .isEqualTo("2 ");
      assertThat(outcome.plan().warnings())
          .anyMatch(text -> text.contains("All Unix sockets are refused"));
    }
  }
}
