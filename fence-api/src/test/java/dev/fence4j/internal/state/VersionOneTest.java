package dev.fence4j.internal.state;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence4j.internal.util.Trees;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import org.junit.jupiter.api.Test;

/** The files under {@code v1/} never change: every later release must read them as this does. */
class VersionOneTest {
  @Test
  void whatACrashedHostOfTheFirstReleaseLeftIsRemoved() throws IOException {
    Path root = Files.createTempDirectory(Path.of("/tmp"), "v1").toRealPath();
    try {
      StateFolder shared = StateFolder.in(root);
      Path work = root.resolve("my work é");
      Path launch = Files.createDirectories(root.resolve("12gvums_kcor0a/1"));
      Files.writeString(
          Files.createDirectories(work.resolve("a/b")).resolve(".gitignore"),
          "# Fence keeps this folder here while a launch runs.\n/.gitignore\n");
      Files.setLastModifiedTime(
          Files.createFile(work.resolve("blank")),
          FileTime.from(Instant.parse("1991-09-20T00:00:00Z")));
      Files.createDirectory(work.resolve("begun"));
      Files.writeString(work.resolve("half"), "{");
      Files.writeString(work.resolve("theirs"), "");
      Path owners = Files.createDirectory(shared.path().resolve("owners"));
      copy("owner", owners.resolve("12gvums_kcor0a"), root);
      copy("placeholders", shared.path().resolve("placeholders"), root);
      copy("placeholders.busy", shared.path().resolve("placeholders.busy"), root);

      State.open(shared, shared, reaped -> {}).close(true);

      assertThat(work.toFile().list()).containsExactly("theirs");
      assertThat(launch.getParent()).doesNotExist();
      assertThat(owners).isEmptyDirectory();
    } finally {
      Trees.delete(root);
    }
  }

  private static void copy(String sample, Path to, Path root) throws IOException {
    String text = Files.readString(Path.of("src/test/resources/v1", sample));
    Files.writeString(to, text.replace("ROOT", root.toString()));
  }
}
