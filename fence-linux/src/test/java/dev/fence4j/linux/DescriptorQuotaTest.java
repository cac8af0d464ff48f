package dev.fence4j.linux;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence4j.internal.util.Quota;
import org.junit.jupiter.api.Test;

/** The sockets that the supervisor holds count among the descriptors that all launches share. */
class DescriptorQuotaTest {
  @Test
  void aChildGetsNoneWhileOthersHoldThemAllAndReturnsItsOwn() throws Exception {
    String script =
        """
        server, client = serve(), socket.socket()
        pause("ready")
        pause(tried(socket.socket), tried(lambda: client.connect(server.getsockname())))
        pause(tried(socket.socket), tried(lambda: client.connect(server.getsockname())))
        """;
    Quota.Share others = Quota.DESCRIPTORS.newShare();
    long free = others.leftForAll();
    try (Rig rig = new Rig("landlock");
        Talk child = rig.talk(rig.policy(), script)) {
      assertThat(child.hear()).isEqualTo("ready");
      others.add(2 * free);
      assertThat(child.resume()).isEqualTo("ENFILE EAGAIN");
      others.add(-others.held());
      assertThat(child.resume()).isEqualTo("OK OK");
    } finally {
      others.add(-others.held());
    }
    assertThat(others.leftForAll()).isGreaterThanOrEqualTo(free);
  }
}
