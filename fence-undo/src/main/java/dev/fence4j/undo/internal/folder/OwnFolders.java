package dev.fence4j.undo.internal.folder;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.fence4j.internal.host.StateFiles;
import dev.fence4j.internal.util.Trees;
import dev.fence4j.undo.internal.store.Store;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;

/** Recognises a state folder and the two beside it, under whichever parent a host keeps them. */
final class OwnFolders {
  private final String state;
  private final Set<String> names;

  OwnFolders(Store store) {
    state = String.valueOf(store.folder.resolveSibling("").getFileName());
    names = Set.of(state, state + "-bin", state + StateFiles.RUNS);
  }

  /** The name is not enough, or giving it to any folder would hide what that holds. */
  boolean includes(String name, Path folder) {
    if (!names.contains(name)) {
      return false;
    }
    Path stateFolder = folder.resolveSibling(state);
    return Files.exists(stateFolder.resolve("checkpoints/format"), NOFOLLOW_LINKS)
        || (isPrivate(stateFolder)
            && (isPrivate(stateFolder.resolve("owners"))
                || isPrivate(folder.resolveSibling(state + "-bin"))));
  }

  private static boolean isPrivate(Path folder) {
    try {
      return Files.isDirectory(folder, NOFOLLOW_LINKS)
          && Files.getPosixFilePermissions(folder, NOFOLLOW_LINKS).equals(Trees.OWNER_ONLY);
    } catch (IOException gone) {
      return false;
    }
  }
}
