package dev.fence4j.undo.internal.folder;

import dev.fence4j.undo.internal.store.Contents;
import dev.fence4j.undo.internal.tree.Entry;
import dev.fence4j.undo.internal.tree.Names;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** One path before a launch, after it, and now. Null means that nothing is there. */
public record Versions(
    String path, @Nullable Entry before, @Nullable Entry after, @Nullable Entry now) {
  Path name() {
    return Names.toPath(path.substring(path.lastIndexOf('/') + 1));
  }

  /** Every name that any of the three holds, in order. */
  List<Versions> children(Contents contents) throws IOException {
    Map<String, @Nullable Entry[]> byName = new TreeMap<>();
    List<List<Entry>> listings =
        List.of(contents.entries(before), contents.entries(after), contents.entries(now));
    for (int i = 0; i < listings.size(); i++) {
      for (Entry entry : listings.get(i)) {
        byName.computeIfAbsent(entry.name(), name -> new Entry[listings.size()])[i] = entry;
      }
    }
    List<Versions> children = new ArrayList<>();
    byName.forEach(
        (name, its) -> children.add(new Versions(Names.join(path, name), its[0], its[1], its[2])));
    return children;
  }
}
