package dev.fence4j.tool.internal;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.fence4j.agent.Toolchain;
import dev.fence4j.internal.util.BuildPrograms;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Finds the toolchains that a command may need. It opens no file. */
final class BuildFiles {
  /** The most subfolders that are looked into, so that a call's cost has a limit. */
  private static final int MAX_SUBFOLDERS = 200;

  /** Without one of its own commands after it, "go" is too common a word. */
  private static final Pattern GO_BUILD =
      Pattern.compile("\\bgo +(?:mod|get|build|run|test|install|vet)\\b");

  private BuildFiles() {}

  /** Looks in the folder, in its subfolders, and from the directory up to the folder. */
  static Set<Toolchain> toolchains(Path folder, Path directory, String command) {
    List<Path> places = new ArrayList<>(List.of(folder));
    for (Path at = directory; at != null && at.startsWith(folder); at = at.getParent()) {
      places.add(at);
    }
    try (Stream<Path> entries = Files.list(folder)) {
      entries
          .filter(entry -> Files.isDirectory(entry, NOFOLLOW_LINKS))
          .limit(MAX_SUBFOLDERS)
          .forEach(places::add);
    } catch (IOException | UncheckedIOException unreadable) {
      // Only the subfolders are missed, and the command reports an unreadable folder itself.
    }
    Set<Toolchain> found = new HashSet<>();
    places.forEach(place -> found.addAll(Toolchain.detect(place)));
    // One command can make a build file and then build, so its words count too.
    for (Toolchain toolchain : Toolchain.all()) {
      if (BuildPrograms.isNamedIn(command, toolchain.name())
          && (!toolchain.equals(Toolchain.GO) || GO_BUILD.matcher(command).find())) {
        found.add(toolchain);
      }
    }
    return found;
  }
}
