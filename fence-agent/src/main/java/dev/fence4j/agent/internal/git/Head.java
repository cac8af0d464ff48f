package dev.fence4j.agent.internal.git;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A worktree's HEAD. A launch may have written it, so it never decides what is granted.
 *
 * @param value as {@link Refs} gives it
 * @param branch the branch that it is on, or that a half-finished rebase will return to
 */
public record Head(String value, Optional<String> branch) {
  /** The part of git's rule for names that keeps a name from leading out of its folder. */
  private static final Pattern BAD_NAME = Pattern.compile("/[./]|/$|[\\p{Cntrl} ~^:?*\\[\\\\]");

  private static final Pattern SWITCH =
      Pattern.compile("([0-9]{1,18}) checkout: moving from \\S+ to (\\S+)");

  private static final int MAX_NAME = 4_096;

  static Head read(Refs refs, Path own) {
    try {
      String value = refs.head(String.valueOf(own.getFileName()));
      String name = value.startsWith(Refs.SYMBOLIC) ? value.substring(Refs.SYMBOLIC.length()) : "";
      if (Refs.isObjectId(value)) {
        for (String state : List.of("rebase-merge", "rebase-apply")) {
          Path file = own.resolve(state).resolve("head-name");
          name = name.isEmpty() ? UntrustedFiles.tail(file, MAX_NAME).strip() : name;
        }
      }
      return new Head(value, Optional.of(name).filter(Head::isBranch));
    } catch (IOException e) {
      return new Head("(unreadable: " + e.getMessage() + ")", Optional.empty());
    }
  }

  /** The branches that it has switched to since that time, in seconds, and the one it is on. */
  static Set<String> visited(Refs refs, Path own, long since) {
    Set<String> branches = new TreeSet<>();
    read(refs, own).branch().ifPresent(branches::add);
    try {
      for (String line : refs.headLog(String.valueOf(own.getFileName()))) {
        Matcher entry = SWITCH.matcher(line);
        if (entry.matches() && Long.parseLong(entry.group(1)) >= since) {
          branches.add(Refs.HEADS + entry.group(2));
        }
      }
    } catch (IOException noLog) {
      // The branches that it has left again are then reported as moved refs.
    }
    return branches;
  }

  static boolean isBranch(String ref) {
    return ref.startsWith(Refs.HEADS) && !BAD_NAME.matcher(ref).find();
  }

  /** The folder of a branch, such as {@code refs/heads/lanes}. */
  static String folderOf(String branch) {
    return branch.substring(0, branch.lastIndexOf('/'));
  }

  boolean isDetached() {
    return Refs.isObjectId(value);
  }

  boolean isOn(String name) {
    return value.equals(Refs.SYMBOLIC + name);
  }
}
