package dev.fence4j.internal.git;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence4j.internal.host.GitIndex;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The files under {@code v1/} never change: every later release must read them as this does. */
class VersionOneTest {
  private static final Path SAMPLES = Path.of("src/test/resources/v1");

  @TempDir Path root;
  private Path work;
  private Path record;

  @BeforeEach
  void leaveARecord() throws IOException {
    work = Files.createDirectory(root.resolve("work")).toRealPath();
    for (String name : List.of("objects", "refs")) {
      Files.createDirectories(work.resolve(".git").resolve(name));
    }
    Files.writeString(work.resolve(".git/HEAD"), "ref: refs/heads/main\n");
    record =
        Files.writeString(
            Files.createDirectories(root.resolve("dead/1")).resolve("git-record"),
            Files.readString(SAMPLES.resolve("git-record")).replace("ROOT", work.toString()));
  }

  @Test
  void theMarkThatACrashLeftInTheIndexIsClearedAndTheUsersOwnStays() throws IOException {
    Path index = Files.copy(SAMPLES.resolve("git-index"), work.resolve(".git/index"));
    assertThat(skippedIn(index)).containsExactly(".env", "mine");

    new GitGuard.Shared(Map.of("HOME", root.toString())).reap(root.resolve("dead"));

    assertThat(skippedIn(index)).containsExactly("mine");
  }

  @Test
  void theListOfFilesThatCheckoutsLeftOut() throws IOException {
    Files.writeString(
        work.resolve(".git/fence-left-out"),
        Files.readString(SAMPLES.resolve("fence-left-out"))
            .replace("ROOT/", work.toUri().toString()));
    Files.createFile(work.resolve("changed-since"));

    assertThat(new LeftOutList(work.resolve(".git"), GitRecord.read(record).orElseThrow()).files)
        .isEqualTo(
            Map.of(
                work.resolve(".vscode/settings.json"), LeftOutList.Kind.SKIPPED,
                work.resolve("my notes.json"), LeftOutList.Kind.REMOVED));
  }

  private static List<String> skippedIn(Path index) {
    return GitLayout.index(index).orElseThrow().entries().stream()
        .filter(GitIndex.Entry::skipsWorktree)
        .map(entry -> entry.name)
        .toList();
  }
}
