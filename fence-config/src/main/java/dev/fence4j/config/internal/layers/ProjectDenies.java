package dev.fence4j.config.internal.layers;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.fence4j.Command;
import dev.fence4j.FenceException;
import dev.fence4j.Guarantee;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import dev.fence4j.internal.host.FileNames;
import dev.fence4j.internal.host.RealPaths;
import dev.fence4j.internal.host.WriteGrants;
import dev.fence4j.internal.util.Text;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Keeps a launch from changing what later launches read. It denies writing the project files in the
 * launch's write grants, and the places where the same launch would find a new one.
 *
 * <p>A child may have made the files in subfolders, so they must never cause a launch to be
 * refused. They are not read, their number is limited, and a backend that cannot deny them is still
 * used.
 */
public final class ProjectDenies {
  static final String REASON = "later launches obey it";

  /** How many files in subfolders, and folders above them, are protected. Each may cost a mount. */
  static final int MOUNTS = 200;

  private static final int LONGEST_PATH = 1_000;
  private static final Policy NOTHING = Policy.builder().build();

  public final Policy policy;
  public final List<String> notices = new ArrayList<>();

  /** The files that were read or are protected. */
  public final Set<Path> existing;

  private final List<Path> grants;

  /**
   * @param read the project files that this launch reads
   * @param denied those that {@code merged} already denies
   */
  public ProjectDenies(
      Sandbox sandbox,
      Policy merged,
      Set<Path> read,
      List<Path> denied,
      Command command,
      SubfolderSearch subfolders) {
    existing = new LinkedHashSet<>(read);
    grants = sandbox.enforces(NOTHING) ? realPaths(WriteGrants.of(merged)) : List.of();
    addWithinBounds(subfolders.filesIn(grants));

    Set<Path> denies = new LinkedHashSet<>(existing);
    List<Path> workspaces = realPaths(merged.workspaces());
    Stream.concat(workspaces.stream(), realPaths(List.of(command.directory())).stream())
        .flatMap(RealPaths::upFrom)
        .filter(folder -> isWritable(folder) && takesDeny(folder))
        .forEach(folder -> denies.add(folder.resolve(ProjectSearch.FILE_NAME)));
    // A workspace already protects the file at its root.
    workspaces.forEach(folder -> denies.remove(folder.resolve(ProjectSearch.FILE_NAME)));
    denies.removeIf(file -> !isWritable(file) || denied.contains(file));

    policy = denies.isEmpty() ? merged : withDenies(denies, sandbox, merged, command);
  }

  private Policy withDenies(Set<Path> denies, Sandbox sandbox, Policy merged, Command command) {
    // A workspace needs nested-deny anyway. Without one, these denies must not rule out a backend.
    if (merged.workspaces().isEmpty() && lacksNestedDeny(sandbox, merged, command)) {
      denies.stream()
          .filter(existing::contains)
          .findFirst()
          .ifPresent(file -> noticeOpen(file, "this backend cannot deny a path inside a grant"));
      return merged;
    }
    Policy.Builder policy = merged.toBuilder();
    for (Path file : denies) {
      try {
        policy.denyWrite(file, REASON);
      } catch (IllegalArgumentException full) {
        noticeOpen(file, "the policy has no room for another path");
        break;
      }
    }
    return policy.build();
  }

  private static boolean lacksNestedDeny(Sandbox sandbox, Policy policy, Command command) {
    try {
      return !sandbox.plan(policy, command).check().guarantees().contains(Guarantee.NESTED_DENY);
    } catch (FenceException refusedAsItStands) {
      // The launch itself reports the refusal, unless the host's own additions remove its cause.
      return false;
    }
  }

  private void addWithinBounds(List<Path> oldestFirst) {
    Set<Path> mounts = new HashSet<>();
    List<Path> left = new ArrayList<>();
    for (Path file : oldestFirst) {
      List<Path> more =
          Stream.iterate(file, path -> path != null && !grants.contains(path), Path::getParent)
              .filter(path -> !mounts.contains(path))
              .limit(MOUNTS + 1)
              .toList();
      if (mounts.size() + more.size() <= MOUNTS && everyBackendTakes(file)) {
        mounts.addAll(more);
        existing.add(file);
      } else if (!existing.contains(file)) {
        left.add(file);
      }
    }
    if (!left.isEmpty()) {
      noticeOpen(
          left.get(0), "there are too many such files, or a backend could not take its path");
    }
  }

  private void noticeOpen(Path file, String why) {
    notices.add("This launch can change " + Text.quoted(file) + ": " + why + ".");
  }

  /** Backends get paths as text, and Docker's client drops a carriage return or a last space. */
  private static boolean everyBackendTakes(Path file) {
    String text = file.toString();
    return text.length() <= LONGEST_PATH
        && FileNames.canSpell(file)
        && !text.matches("(?sU).*(\\p{Cc}|\\s/).*");
  }

  /**
   * An empty folder gets no deny: git clone may bring a project file, and fails on a placeholder.
   * Nor does a folder that could take no placeholder, because this user cannot write it or another
   * user's is there.
   */
  private static boolean takesDeny(Path folder) {
    Path file = folder.resolve(ProjectSearch.FILE_NAME);
    try (DirectoryStream<Path> entries = Files.newDirectoryStream(folder)) {
      return entries.iterator().hasNext()
          && Files.isWritable(folder)
          && (Files.notExists(file, NOFOLLOW_LINKS)
              || Files.getOwner(file, NOFOLLOW_LINKS)
                  .getName()
                  .equals(System.getProperty("user.name")));
    } catch (IOException unreadable) {
      return false;
    }
  }

  private boolean isWritable(Path path) {
    return grants.stream().anyMatch(path::startsWith);
  }

  private static List<Path> realPaths(List<Path> paths) {
    Set<Path> folders = new LinkedHashSet<>();
    for (Path path : paths) {
      try {
        folders.add(path.toRealPath());
      } catch (IOException missing) {
        // The launch itself refuses it, and says which.
      }
    }
    return List.copyOf(folders);
  }
}
