package dev.fence4j.internal.host;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

class MountInfoTest {
  private static final String TABLE =
      """
      20 1 8:1 / / rw - ext4 sda rw
      21 20 0:30 /@home /home rw - btrfs sdb rw
      22 20 0:30 / /mnt/pool rw - btrfs sdb rw
      23 20 0:30 /@home/me/notes/old /mnt/café\\040box rw - btrfs sdb rw
      24 20 0:30 /@home /covered/home rw - btrfs sdb rw
      25 20 0:31 / /covered rw - tmpfs tmpfs rw
      26 21 8:1 /data /home/me/notes/data rw - ext4 sda rw
      27 20 0:32 / /elsewhere rw - tmpfs tmpfs rw
      """;

  private static List<String> aliasesOf(String path) {
    return new MountInfo(TABLE.getBytes(UTF_8))
        .aliasesOf(Path.of(path)).stream()
            .map(alias -> alias.original() + " = " + alias.other())
            .toList();
  }

  @Test
  void aFolderShowsInEachMountAboveItAndItsPartsInThoseBelow() {
    assertThat(aliasesOf("/home/me/notes"))
        .containsExactlyInAnyOrder(
            "/home/me/notes = /mnt/pool/@home/me/notes",
            "/home/me/notes/old = /mnt/café box",
            "/home/me/notes/data = /data");
  }

  @Test
  void aFileSystemThatIsMountedOnceGivesNone() {
    assertThat(aliasesOf("/elsewhere/x")).isEmpty();
    assertThat(aliasesOf("/etc")).isEmpty();
  }
}
