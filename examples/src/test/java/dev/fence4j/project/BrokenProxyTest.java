package dev.fence4j.project;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.fence4j.Sandbox;
import java.util.List;
import org.junit.jupiter.api.Test;

/** A check does not promise what a launch with a host list would fail at. */
class BrokenProxyTest {
  static final class Host {
    private Host() {}

    public static void main(String[] args) throws Exception {
      try (Sandbox sandbox = Sandbox.builder().backend("bubblewrap").build()) {
        System.out.print(sandbox.check().get(0));
      }
    }
  }

  @Test
  void noBackendIsUsableIfTheProxyCannotLoad() throws Exception {
    String whole = NewJvm.run(List.of(Host.class.getName()));
    assumeTrue(whole.endsWith(": usable") || Boolean.getBoolean("fence.required"), whole);
    assertThat(whole).endsWith(": usable");

    String withoutNetty = NewJvm.classPathWithout(".*shaded.netty.*");
    assertThat(NewJvm.run(List.of("-cp", withoutNetty, Host.class.getName())))
        .contains("The proxy did not start", "fence-shaded-netty")
        .doesNotContain(": usable");
  }
}
