package dev.fence4j.seatbelt;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.fence4j.internal.util.Steps;
import dev.fence4j.spi.Companion;
import dev.fence4j.spi.Observer;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.DirectoryNotEmptyException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Set;
import java.util.TreeSet;

/**
 * Creates the missing parents of a denied path. The child is not allowed to, because it could then
 * also move a folder there that contains the denied name. The deny works without them.
 */
record PinnedFolders(Set<Path> pins) implements Companion {
  @Override
  public Closeable start(Observer observer) {
    Steps removals = new Steps("seatbelt");
    for (Path pin : new TreeSet<>(pins)) {
      try {
        if (Files.notExists(pin, NOFOLLOW_LINKS) && isInPlace(pin)) {
          Files.createDirectory(pin);
          removals.add("remove " + pin, () -> remove(pin));
        }
      } catch (IOException madeMeanwhileOrNotPermitted) {
        // Either it exists now, or the child could not have made it even with no fence.
      }
    }
    return () -> Steps.throwIfAny(removals.run());
  }

  /** Another launch may have put a link in the way. */
  private static boolean isInPlace(Path pin) throws IOException {
    return pin.resolveSibling(".").toRealPath().toString().equalsIgnoreCase("" + pin.getParent());
  }

  private static void remove(Path folder) throws IOException {
    try {
      if (Files.isDirectory(folder, NOFOLLOW_LINKS) && isInPlace(folder)) {
        Files.delete(folder);
      }
    } catch (DirectoryNotEmptyException | NoSuchFileException noLongerOurs) {
      // A folder that has been filled is kept.
    }
  }
}
