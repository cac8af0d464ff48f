package dev.fence4j.config;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.fence4j.Command;
import dev.fence4j.FenceException;
import dev.fence4j.Guarantee;
import dev.fence4j.PathRule;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import dev.fence4j.internal.util.Text;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Keeps a launch from changing what later launches read: the project files in its write grants, and
 * the places where this same launch would find a new one.
 *
 * <p>A child may have made the files in subfolders, so nothing about them may refuse a launch. They
 * are not read, their number is bounded, and a backend that cannot deny them is used all the same.
 */
final class ProjectDenies {
  static final String REASON = "later launches obey it";

  /** How many files in subfolders, and folders above them, are protected. Each costs a mount. */
  static final int MOUNTS = 200;

  private static final int LONGEST_PATH = 1_000;
  private static final Policy NOTHING = Policy.builder().build();

  final Policy policy;
  final List<String> notices = new ArrayList<>();

  /** The files that were read or are protected. */
  final Set<Path> existing;

  private final List<Path> grants;

  ProjectDenies(Sandbox sandbox, Stack stack, Command command, SubfolderSearch subfolders) {
    existing = new LinkedHashSet<>(stack.files);
    grants = sandbox.enforces(NOTHING) ? writeGrants(stack.policy) : List.of();
    addWithinBounds(subfolders.filesIn(grants));

    Set<Path> denies = new LinkedHashSet<>(existing);
    List<Path> workspaces = realPaths(stack.policy.workspaces().stream());
    Stream.concat(workspaces.stream(), realPaths(Stream.of(command.directory())).stream())
        .flatMap(start -> Stream.iterate(start, folder -> folder != null, Path::getParent))
        .filter(folder -> isWritable(folder) && takesPlaceholder(folder))
        .forEach(folder -> denies.add(folder.resolve(ProjectFile.NAME)));
    // A workspace protects the one at its root, and the stack those that hold denies.
    workspaces.forEach(folder -> denies.remove(folder.resolve(ProjectFile.NAME)));
    denies.removeIf(file -> !isWritable(file) || stack.guarded.contains(file));

    policy = denies.isEmpty() ? stack.policy : withDenies(denies, sandbox, stack.policy, command);
  }

  private Policy withDenies(Set<Path> denies, Sandbox sandbox, Policy merged, Command command) {
    // A workspace needs that guarantee anyway. Otherwise these denies must not change the backend.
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
      // The launch says why, unless the host's way of launching mends it.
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
    try {
      return text.length() <= LONGEST_PATH
          && Path.of(text).equals(file)
          && !text.matches("(?sU).*(\\p{Cc}|\\s/).*");
    } catch (InvalidPathException beyondThisLocale) {
      return false;
    }
  }

  /**
   * An empty folder gets none, since git clone and the tools that start a project refuse any other.
   * Nor does one that we cannot write, or where another user's launch has its placeholder.
   */
  private static boolean takesPlaceholder(Path folder) {
    Path file = folder.resolve(ProjectFile.NAME);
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

  private static List<Path> writeGrants(Policy policy) {
    return realPaths(
        Stream.concat(
            policy.workspaces().stream(),
            policy.pathRules().stream()
                .filter(rule -> rule.kind() == PathRule.Kind.ALLOW_WRITE)
                .map(PathRule::path)));
  }

  private static List<Path> realPaths(Stream<Path> paths) {
    Set<Path> folders = new LinkedHashSet<>();
    for (Path path : paths.toList()) {
      try {
        folders.add(path.toRealPath());
      } catch (IOException missing) {
        // The launch itself refuses it, and says which.
      }
    }
    return List.copyOf(folders);
  }
}
