package dev.fence4j.internal.git;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.fence4j.internal.host.FolderListings;
import dev.fence4j.internal.util.Steps;
import dev.fence4j.internal.util.Trees;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermission;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Looks through folders that a launch has written. One that the launch has locked is opened for as
 * long as this is, since the user's git could still enter it, or a later launch unlock it.
 */
final class FolderWalk implements Closeable {
  /** Every repository has a folder with one of these. */
  private static final Set<String> MARKS = Set.of(".git", "head", "worktrees");

  private static final int MAX_REMEMBERED = 500_000;

  private static final int WORTH_THREADS = 500;

  private final FolderListings listings;
  private final Predicate<Path> mayUnlock;
  private final Steps relock = new Steps("git");

  FolderWalk(FolderListings listings, Predicate<Path> mayUnlock) {
    this.listings = listings;
    this.mayUnlock = mayUnlock;
  }

  /** What a sandbox keeps between walks, so that each needs one call for an unchanged folder. */
  static FolderListings newListings() {
    return new FolderListings(MAX_REMEMBERED, MARKS);
  }

  /**
   * The folders that may be a git folder or a working tree. None that is {@code skipped} is
   * entered.
   */
  List<Path> candidates(Path start, Predicate<Path> skipped) {
    List<Path> found = new ArrayList<>();
    visit(
        start,
        skipped,
        (folder, listing) ->
            found.addAll(
                listing.notable().isEmpty() && !GitLayout.isNamedGit(folder)
                    ? List.of()
                    : List.of(folder)));
    return found;
  }

  List<Path> links(Path start) {
    List<Path> found = new ArrayList<>();
    visit(start, folder -> false, (folder, listing) -> found.addAll(listing.links()));
    return found;
  }

  /** All but folders, at or beneath a path. */
  List<Path> files(Path start) {
    if (!Files.isDirectory(start, NOFOLLOW_LINKS)) {
      return List.of(start);
    }
    List<Path> found = new ArrayList<>();
    visit(start, folder -> false, (folder, listing) -> found.addAll(entries(folder)));
    found.removeIf(path -> Files.isDirectory(path, NOFOLLOW_LINKS));
    return found;
  }

  List<Path> entries(Path folder) {
    try (Stream<Path> entries = Files.list(folder)) {
      return entries.toList();
    } catch (IOException | UncheckedIOException gone) {
      return List.of();
    }
  }

  private void visit(
      Path start, Predicate<Path> skipped, BiConsumer<Path, FolderListings.Listing> action) {
    List<Path> level = Files.isDirectory(start, NOFOLLOW_LINKS) ? List.of(start) : List.of();
    while (!level.isEmpty()) {
      // A large tree takes a call for each folder, and the launch is waiting for it.
      List<Optional<FolderListings.Listing>> listed =
          (level.size() < WORTH_THREADS ? level.stream() : level.parallelStream())
              .map(
                  folder ->
                      skipped.test(folder)
                          ? Optional.<FolderListings.Listing>empty()
                          : listIfPresent(folder))
              .toList();
      List<Path> below = new ArrayList<>();
      for (int i = 0; i < listed.size(); i++) {
        if (listed.get(i).isPresent()) {
          action.accept(level.get(i), listed.get(i).orElseThrow());
          below.addAll(listed.get(i).orElseThrow().folders());
        }
      }
      level = below;
    }
  }

  private Optional<FolderListings.Listing> listIfPresent(Path folder) {
    try {
      return Optional.of(list(folder));
    } catch (IOException gone) {
      // It has been removed, or is another user's, or is too deep for git to name.
      return Optional.empty();
    }
  }

  private FolderListings.Listing list(Path folder) throws IOException {
    try {
      return listings.of(folder);
    } catch (AccessDeniedException locked) {
      unlock(folder, false);
      return listings.of(folder);
    }
  }

  /** Lets the owner read and search a folder, and with {@code toWrite} change it. */
  void unlock(Path folder, boolean toWrite) {
    if ((Files.isReadable(folder)
            && Files.isExecutable(folder)
            && (!toWrite || Files.isWritable(folder)))
        || !Files.isDirectory(folder, NOFOLLOW_LINKS)
        || !mayUnlock.test(folder)) {
      return;
    }
    try {
      Set<PosixFilePermission> before = Files.getPosixFilePermissions(folder);
      Files.setPosixFilePermissions(folder, Trees.OWNER_ONLY);
      relock.add("restore a folder's mode", () -> Files.setPosixFilePermissions(folder, before));
    } catch (IOException anothersFolder) {
      // The launch could not have locked it either.
    }
  }

  @Override
  public void close() throws IOException {
    Steps.throwIfAny(relock.run());
  }
}
