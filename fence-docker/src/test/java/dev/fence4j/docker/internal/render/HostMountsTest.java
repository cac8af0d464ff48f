package dev.fence4j.docker.internal.render;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.fence4j.FenceException;
import dev.fence4j.docker.internal.container.Mount;
import dev.fence4j.internal.host.MountInfo;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class HostMountsTest {
  private static HostMounts table(Charset fileNames, String... points) {
    return HostMounts.of(
        new MountInfo(
            Stream.of(points)
                .map(point -> "2 1 0:9 / " + point + " rw - tmpfs tmpfs rw\n")
                .collect(Collectors.joining())
                .getBytes(fileNames)));
  }

  private static Mount bind(String source, String target, boolean writable) {
    return Mount.bind(Path.of(source), Path.of(target), writable, "a test");
  }

  private static List<String> sealed(HostMounts host, Mount... mounts) throws FenceException {
    Layout layout = new Layout();
    Stream.of(mounts).forEach(layout::put);
    host.seal(layout);
    return layout.mounts.values().stream()
        .filter(mount -> !List.of(mounts).contains(mount))
        .map(mount -> mount.source().orElseThrow() + ":" + mount.target() + ":" + mount.writable())
        .toList();
  }

  @Test
  void onlyWhatShowsThroughAReadOnlyBindIsSealed() throws Exception {
    HostMounts host =
        table(UTF_8, "/", "/m", "/m/a\\040b", "/m/a\\040b/c", "/m/open/d", "/more", "/else\rwhere");
    assertThat(sealed(host, bind("/m", "/data", false), bind("/m/open", "/data/open", true)))
        .containsExactly("/m/a b:/data/a b:false", "/m/a b/c:/data/a b/c:false");
  }

  @Test
  void aFileSystemThatCannotBeNamedIsRefusedWhereItWouldStayWritable() throws Exception {
    HostMounts host = table(ISO_8859_1, "/m/disks/Données/x");
    for (String source : List.of("/m", "/m/disks")) {
      assertThatExceptionOfType(FenceException.class)
          .isThrownBy(() -> sealed(host, bind(source, "/data", false)))
          .withMessageContainingAll("/m/disks", "UTF-8 locale");
    }
    assertThat(sealed(host, bind("/m", "/data", true), bind("/m/disks/other", "/more", false)))
        .as("Control")
        .isEmpty();
  }
}
