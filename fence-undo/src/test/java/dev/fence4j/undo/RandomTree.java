package dev.fence4j.undo;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.fence4j.internal.host.FileNames;
import dev.fence4j.internal.util.Trees;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;

/** Makes random changes in a folder. There are few names, so that the changes meet. */
final class RandomTree {
  private static final List<String> NAMES =
      List.of(
          "a",
          "b",
          "c",
          "a.b",
          "with space",
          "-n",
          "new\nline",
          "q\"\\\t",
          "caf\303\251",
          "\377%41+",
          ".hidden");
  private static final List<String> LINES =
      List.of(
          "one\n",
          "two\n",
          "three\r\n",
          "\n",
          "-- a/b\n",
          "@@ -1 +1 @@\n",
          "\351\n",
          "\\ x\n",
          "no end");
  private static final List<Integer> FILE_MODES = List.of(0644, 0755, 0600, 0444, 04755);
  private static final List<Integer> FOLDER_MODES = List.of(0755, 0700, 0555, 02775, 01777);

  private final Path top;
  private final Random random;
  private final boolean onlyWhatAPatchHolds;

  RandomTree(Path top, Random random, boolean onlyWhatAPatchHolds) {
    this.top = top;
    this.random = random;
    this.onlyWhatAPatchHolds = onlyWhatAPatchHolds;
  }

  void change(int times) throws IOException {
    for (int i = 0; i < times; i++) {
      try {
        changeOnce();
      } catch (FileSystemException refusedByTheKernel) {
        // Such as a folder moved into itself, or a write to a read-only file.
      }
    }
  }

  private void changeOnce() throws IOException {
    List<Path> all;
    try (Stream<Path> walk = Files.walk(top)) {
      all = walk.sorted().toList();
    }
    Path old = pick(all);
    Path folder =
        pick(all.stream().filter(path -> Files.isDirectory(path, NOFOLLOW_LINKS)).toList());
    Path place = folder.resolve(FileNames.ofBytes("/" + pick(NAMES)).getName(0));
    boolean isFile = Files.isRegularFile(old, NOFOLLOW_LINKS);
    switch (random.nextInt(onlyWhatAPatchHolds ? 10 : 14)) {
      case 0, 1, 2 -> Files.writeString(cleared(place), text(random.nextInt(25)), ISO_8859_1);
      case 3 -> Files.createDirectory(cleared(place));
      case 4 -> Files.createSymbolicLink(cleared(place), target(old));
      case 5 -> cleared(old.equals(top) ? place : old);
      case 6 -> Files.move(old, place);
      case 7, 8 -> {
        if (isFile) {
          String text = Files.readString(old, ISO_8859_1);
          int at = random.nextInt(text.length() + 1);
          int end = Math.min(text.length(), at + random.nextInt(9));
          Files.writeString(
              old,
              text.substring(0, at) + text(random.nextInt(3)) + text.substring(end),
              ISO_8859_1);
        }
      }
      case 9 -> {
        if (isFile) {
          Files.setAttribute(old, "unix:mode", pick(FILE_MODES));
        } else if (!onlyWhatAPatchHolds) {
          Files.setAttribute(folder, "unix:mode", pick(FOLDER_MODES));
        }
      }
      case 10 -> Files.createLink(place, old);
      case 11 ->
          Files.setAttribute(
              old,
              "lastModifiedTime",
              FileTime.from(random.nextLong(1L << 60), NANOSECONDS),
              NOFOLLOW_LINKS);
      case 12 -> Files.write(cleared(place), new byte[random.nextInt(5_000)]);
      default -> {
        if (isFile && Files.size(old) > 0) {
          FileTime time = Files.getLastModifiedTime(old);
          byte[] content = Files.readAllBytes(old);
          content[0]++;
          Files.setLastModifiedTime(Files.write(old, content), time);
        }
      }
    }
  }

  /** git cannot put a folder in the place of a link that leads to itself, with any patch. */
  private Path target(Path existing) {
    return onlyWhatAPatchHolds
        ? Path.of("../target-" + random.nextInt(3))
        : pick(List.of(Path.of("a"), Path.of("../b"), existing));
  }

  private static Path cleared(Path path) throws IOException {
    Trees.delete(path);
    return path;
  }

  private String text(int lines) {
    StringBuilder text = new StringBuilder();
    for (int i = 0; i < lines; i++) {
      text.append(pick(LINES));
    }
    return text.toString();
  }

  private <T> T pick(List<T> values) {
    return values.get(random.nextInt(values.size()));
  }
}
