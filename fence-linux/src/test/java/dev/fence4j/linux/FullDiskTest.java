package dev.fence4j.linux;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence4j.FenceException;
import dev.fence4j.linux.supervisor.Prerequisites;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FullDiskTest {
  /** JNA loads once in a JVM, so this takes a new one, with a small disk of its own. */
  @ParameterizedTest
  @ValueSource(strings = {"size=1m", "nr_inodes=64"})
  void jnaLoadsOnceThereIsRoomAgain(String limit) throws Exception {
    try (Rig rig = new Rig()) {
      String printed =
          rig.outside(
              Rig.needProgram("/usr/bin/unshare"),
              "--map-root-user",
              "--mount",
              "sh",
              "-c",
              "mount -t tmpfs -o $0 tmpfs work && exec \"$@\"",
              limit,
              Path.of(System.getProperty("java.home"), "bin", "java").toString(),
              "-XX:-UsePerfData",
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
      Path launcher = Path.of(args[0], "launcher");
      List<Path> fillers = new ArrayList<>();
      try {
        while (true) {
          fillers.add(Files.write(Path.of(args[0], "filler" + fillers.size()), new byte[32_768]));
        }
      } catch (IOException full) {
        System.out.println("full: " + load(launcher));
      }
      for (Path filler : fillers) {
        Files.delete(filler);
      }
      System.out.println("with room: " + load(launcher));
    }

    private static String load(Path beside) {
      try {
        return Prerequisites.nativeProblem(beside, false).orElse("loaded");
      } catch (FenceException e) {
        return e.code();
      }
    }
  }
}
