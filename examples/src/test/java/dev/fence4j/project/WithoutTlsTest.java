package dev.fence4j.project;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.fence4j.Command;
import dev.fence4j.FenceException;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import java.util.List;
import org.junit.jupiter.api.Test;

/** A request rule is refused, and never dropped, where nothing could apply it. */
class WithoutTlsTest {
  static final class Host {
    private Host() {}

    public static void main(String[] args) throws Exception {
      try (Sandbox sandbox = Sandbox.open()) {
        for (Policy.Builder policy :
            List.of(
                Policy.builder().allowHost("a.test"),
                Policy.builder().allowRequest("GET", "a.test/**"))) {
          System.out.print(
              "exit " + sandbox.run(policy.build(), Command.of("true")).exitCode() + "; ");
        }
      } catch (FenceException e) {
        System.out.print(e.code() + ": " + e.remedy());
      }
    }
  }

  @Test
  void theRefusalNamesTheArtifact() throws Exception {
    String whole = NewJvm.run(List.of(Host.class.getName()));
    assumeTrue(whole.contains("exit 0") || Boolean.getBoolean("fence.required"), whole);
    assertThat(whole).contains("exit 0; exit 0;");

    String without = NewJvm.classPathWithout(".*fence-tls.*");
    assertThat(NewJvm.run(List.of("-cp", without, Host.class.getName())))
        .contains("exit 0; proxy-failed: Add dev.fence4j:fence-tls");
  }
}
