package dev.fence4j.linux;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence4j.FenceException;
import dev.fence4j.linux.supervisor.Abilities;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

class FullDiskTest {
  private static final int DISK_BYTES = 1 << 20;

  /** JNA loads once in a JVM, so this takes a new one, with a small disk of its own. */
  @Test
  void jnaLoadsOnceThereIsRoomAgain() throws Exception {
    try (Rig rig = new Rig()) {
      String printed =
          rig.outside(
              "bwrap",
              "--dev-bind",
              "/",
              "/",
              "--size",
              Integer.toString(DISK_BYTES),
              "--tmpfs",
              rig.work.toString(),
              Path.of(System.getProperty("java.home"), "bin", "java").toString(),
              "-cp",
              System.getProperty("jdk.module.path", "")
                  + ":"
                  + System.getProperty("java.class.path"),
              Host.class.getName(),
              rig.work.toString());
      assertThat(printed).contains("full: state-folder", "with room: loaded");
    }
  }

  static final class Host {
    private Host() {}

    public static void main(String[] args) throws Exception {
      Path filler = Files.write(Path.of(args[0], "filler"), new byte[DISK_BYTES]);
      System.out.println("full: " + load(filler));
      Files.delete(filler);
      System.out.println("with room: " + load(filler));
    }

    private static String load(Path beside) {
      try {
        return Abilities.nativeProblem(beside, false).orElse("loaded");
      } catch (FenceException e) {
        return e.code();
      }
    }
  }
}
