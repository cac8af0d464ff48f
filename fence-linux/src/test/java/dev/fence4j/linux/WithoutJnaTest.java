package dev.fence4j.linux;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence4j.Command;
import dev.fence4j.FenceException;
import dev.fence4j.Guarantee;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** A host that has left JNA out of its dependencies. */
class WithoutJnaTest {
  /** Writes in a grant and beside it, and then asks for what only the supervisor keeps. */
  static final class Host {
    public static void main(String[] arguments) throws Exception {
      Path work = Path.of(arguments[0]);
      Policy.Builder policy = Policy.builder().allowWrite(work);
      Command command =
          Command.of("sh", "-c", "echo > inside; echo > ../outside").withDirectory(work);
      try (Sandbox sandbox = Sandbox.builder().backend("landlock").build()) {
        sandbox.run(policy.build(), command);
        sandbox.run(policy.require(Guarantee.OWN_SERVERS).build(), command);
        System.out.println("served");
      } catch (FenceException e) {
        System.out.println(e.code() + ": " + e.remedy());
      }
    }
  }

  private static String host(Rig rig, String classPath) throws Exception {
    String java = Path.of(System.getProperty("java.home"), "bin/java").toString();
    return rig.outside(
        java,
        "-XX:TieredStopAtLevel=1",
        "-cp",
        classPath,
        Host.class.getName(),
        rig.work.toString());
  }

  @Test
  void filesStayConfinedAndWhatNeedsTheSupervisorIsRefusedByName() throws Exception {
    String all = System.getProperty("java.class.path");
    String without =
        Stream.of(all.split(":", -1))
            .filter(entry -> !entry.matches(".*/jna-[^/]*"))
            .collect(Collectors.joining(":"));
    try (Rig rig = new Rig("landlock")) {
      assertThat(host(rig, without))
          .contains(FenceException.GUARANTEE_MISSING, "cannot load JNA")
          .doesNotContain("served");
      assertThat(rig.work.resolve("inside")).exists();
      assertThat(Files.exists(rig.root.resolve("outside"))).isFalse();
      assertThat(host(rig, all)).as("Control").contains("served");
    }
  }
}
