package dev.fence4j.undo;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fence4j.internal.util.Text;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.LongStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Seeded properties. {@code -Dfence.seed} and {@code -Dfence.rounds} choose others, and more. */
class RandomTreesTest extends Fixture {
  static LongStream seeds() {
    long first = Long.getLong("fence.seed", 1) * 1_000_000;
    return LongStream.range(first, first + Long.getLong("fence.rounds", 15));
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void everythingComesBackAndTheRestoreCanBeTakenBack(long seed) throws Exception {
    RandomTree tree = new RandomTree(work, new Random(seed), false);
    tree.change(60);
    if (seed % 2 == 0) {
      settle();
    }
    Map<Path, String> start = describe(work);
    Checkpoint before = checkpoints.take(work);
    tree.change(30);
    Map<Path, String> end = describe(work);

    Restoration done = seed % 3 == 0 ? before.restore() : before.changes().undo();
    assertThat(done.conflicts()).isEmpty();
    assertThat(describe(work)).isEqualTo(start);
    assertThat(before.changes().list()).isEmpty();

    assertThat(done.checkpoint().restore().conflicts()).isEmpty();
    assertThat(describe(work)).isEqualTo(end);
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void laterWorkStaysAndAllElseComesBackOrIsNamed(long seed) throws Exception {
    RandomTree tree = new RandomTree(work, new Random(seed), false);
    tree.change(60);
    Map<Path, String> start = files(work);
    Checkpoint before = checkpoints.take(work);
    tree.change(30);
    Map<Path, String> end = files(work);
    Changes changes = before.changes();
    tree.change(10);
    Map<Path, String> later = files(work);

    List<Path> named = changes.undo().conflicts().stream().map(Skipped::path).toList();

    Map<Path, String> now = files(work);
    later.forEach(
        (path, content) -> {
          if (!content.equals(end.get(path))) {
            assertThat(now).containsEntry(path, content);
          }
        });
    start.forEach(
        (path, content) -> {
          if (!content.equals(end.get(path)) && !content.equals(now.get(path))) {
            assertThat(named).as("%s", path).anyMatch(path::startsWith);
          }
        });
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void gitAppliesTheDiff(long seed) throws Exception {
    RandomTree tree = new RandomTree(work, new Random(seed), true);
    tree.change(50);
    // git knows nothing of empty folders, and would find one in a new file's way.
    sh("find . -mindepth 1 -type d -empty -delete; cp -a . ../copy");
    Checkpoint before = checkpoints.take(work);
    tree.change(30);
    sh("echo one > always");

    String patch = diff(before.changes());
    Files.writeString(root.resolve("patch"), patch, ISO_8859_1);
    sh("cd ../copy; git apply --whitespace=nowarn ../patch || { cat ../patch >&2; false; }");

    assertThat(files(root.resolve("copy"))).as(patch).isEqualTo(files(work));
  }

  /** What git keeps of each file and link. */
  private static Map<Path, String> files(Path top) throws IOException {
    Map<Path, String> files = new TreeMap<>();
    for (Path name : describe(top).keySet()) {
      Path path = top.resolve(name);
      if (Files.isSymbolicLink(path)) {
        files.put(name, "-> " + Files.readSymbolicLink(path));
      } else if (Files.isRegularFile(path)) {
        files.put(name, Files.isExecutable(path) + " " + Text.sha256(Files.readAllBytes(path)));
      }
    }
    return files;
  }
}
