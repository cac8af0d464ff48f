package dev.fence4j.seatbelt;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.fence4j.spi.Companion;
import dev.fence4j.spi.Observer;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.DirectoryNotEmptyException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Set;
import java.util.TreeSet;

/**
 * Makes the absent parents of a denied path. The child may not, since it could as well move a
 * folder there that holds the denied name. The deny itself does not depend on them.
 */
record PinnedFolders(Set<Path> pins) implements Companion {
  @Override
  public Closeable start(Observer observer) {
    Deque<Path> made = new ArrayDeque<>();
    for (Path pin : new TreeSet<>(pins)) {
      try {
        if (Files.notExists(pin, NOFOLLOW_LINKS) && isInPlace(pin)) {
          made.push(Files.createDirectory(pin));
        }
      } catch (IOException madeMeanwhileOrNotPermitted) {
        // Either it is there now, or the child could not have made it with no fence either.
      }
    }
    return () -> remove(made);
  }

  /** Another launch may have put a link in the way. */
  private static boolean isInPlace(Path pin) throws IOException {
    return pin.resolveSibling(".").toRealPath().toString().equalsIgnoreCase("" + pin.getParent());
  }

  private static void remove(Deque<Path> made) throws IOException {
    IOException failure = null;
    for (Path folder : made) {
      try {
        if (Files.isDirectory(folder, NOFOLLOW_LINKS) && isInPlace(folder)) {
          Files.delete(folder);
        }
      } catch (DirectoryNotEmptyException | NoSuchFileException noLongerOurs) {
        // What someone has filled is theirs.
      } catch (IOException e) {
        failure = failure == null ? e : failure;
      }
    }
    if (failure != null) {
      throw failure;
    }
  }
}
