package dev.fence4j.docker;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence4j.Command;
import dev.fence4j.Launch;
import java.io.File;
import org.junit.jupiter.api.Test;

class StreamFilesTest extends Rig {
  @Test
  void theModeOfAFileThatTakesTheOutputStays() throws Exception {
    onHost("umask 077; : > ../log");
    File log = root.resolve("log").toFile();
    Command chmod = sh("chmod 666 /proc/self/fd/1; echo ran");
    try (Launch launch = open(busybox()).wrap(writing().build(), chmod)) {
      new ProcessBuilder(launch.argv()).redirectOutput(log).start().waitFor();
    }
    assertThat(onHost("stat -c %a ../log; cat ../log")).isEqualTo("600\nran");
    new ProcessBuilder(chmod.argv()).redirectOutput(log).start().waitFor();
    assertThat(onHost("stat -c %a ../log")).as("Control").isEqualTo("666");
  }
}
