package dev.fence4j.undo;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.fence4j.internal.util.Text;
import dev.fence4j.undo.internal.tree.Entry;
import dev.fence4j.undo.internal.tree.Names;
import dev.fence4j.undo.internal.tree.Selection;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * Checks the paths that a caller chose. A mistyped one must not look like a restore that worked.
 */
final class ChosenPaths {
  private ChosenPaths() {}

  static Selection of(Path[] paths, Checkpoint before, Checkpoint after) throws IOException {
    List<String> chosen = new ArrayList<>();
    for (Path given : paths) {
      Path path = before.folder().resolve(given).normalize();
      if (!path.startsWith(before.path())) {
        throw invalid(given, "name one inside " + Text.quoted(before.path()));
      }
      String relative = Names.of(before.folder().relativize(path));
      if (!Files.exists(path, NOFOLLOW_LINKS)
          && !holds(before, relative)
          && !holds(after, relative)) {
        throw invalid(
            given,
            "there is none such in "
                + Text.quoted(before.path())
                + ", or in its checkpoint; check the spelling");
      }
      chosen.add(relative);
    }
    return chosen.isEmpty() ? Selection.ALL : new Selection(chosen);
  }

  private static boolean holds(Checkpoint checkpoint, String path) throws IOException {
    try (Closeable use = checkpoint.keeper.store.use(checkpoint.saved)) {
      Entry at = checkpoint.saved.root();
      for (String name : Names.split(path)) {
        at =
            checkpoint.keeper.store.contents.entries(at).stream()
                .filter(entry -> entry.name().equals(name))
                .findFirst()
                .orElse(null);
      }
      return at != null;
    }
  }

  private static IllegalArgumentException invalid(Path path, String remedy) {
    return new IllegalArgumentException("Invalid path " + Text.quoted(path) + ": " + remedy);
  }
}
