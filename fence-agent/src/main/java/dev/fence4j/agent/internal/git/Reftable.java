package dev.fence4j.agent.internal.git;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.fence4j.Policy;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Refs in git's reftable format, where they all share a few files. The host's git reads them. */
public record Reftable(Path common, HostGit git) implements Refs {
  /** All lanes take one lock, for which git would wait only a tenth of a second. */
  static final Map.Entry<String, String> LOCK_TIMEOUT = Map.entry("reftable.lockTimeout", "10000");

  private static final String FOLDER = "reftable";
  private static final int MAX_LIST = 1 << 20;

  public static boolean isUsedBy(Path common) {
    return Files.exists(common.resolve(FOLDER));
  }

  @Override
  public void addRules(Policy.Builder policy, String namespace) throws IOException {
    policy.allowWrite(
        GitFolder.make(common, FOLDER), "every ref, since a reftable cannot be granted in part");
  }

  @Override
  public Map<String, String> read(String namespace) throws IOException {
    // The root refs include the main worktree's HEAD, which is in the same table.
    return list("--include-root-refs");
  }

  @Override
  public Optional<String> readOne(String ref) throws IOException {
    return Optional.ofNullable(list(ref).get(ref));
  }

  private Map<String, String> list(String which) throws IOException {
    checkTables(common);
    Map<String, String> refs = new HashMap<>();
    git.plumbing("for-each-ref", "--format=%(refname) %(objectname) %(symref)", which)
        .lines()
        .map(line -> line.split(" ", 3))
        .forEach(ref -> refs.put(ref[0], ref[2].isEmpty() ? ref[1] : SYMBOLIC + ref[2]));
    return refs;
  }

  @Override
  public String head(String worktree) throws IOException {
    String name = headOf(worktree);
    try {
      return SYMBOLIC + git.plumbing("symbolic-ref", "--no-recurse", name).strip();
    } catch (IOException detached) {
      return git.plumbing("rev-parse", "--verify", name).strip();
    }
  }

  @Override
  public List<String> headLog(String worktree) throws IOException {
    String name = headOf(worktree);
    return git.plumbing(
            "log", "-g", "--no-show-signature", "--date=unix", "--format=%gd %gs", name, "--")
        .lines()
        .map(line -> line.replaceFirst("^\\S*@\\{([0-9]+)}", "$1"))
        .toList();
  }

  private String headOf(String worktree) throws IOException {
    checkTables(common);
    checkTables(common.resolve("worktrees").resolve(worktree));
    return "worktrees/" + worktree + "/HEAD";
  }

  @Override
  public List<Path> storage(String ref) {
    return List.of(common.resolve(FOLDER));
  }

  @Override
  public void move(
      String branch, Optional<String> from, String to, String committer, String message)
      throws IOException {
    update("-m", message, branch, to, from.orElse(""));
  }

  @Override
  public void delete(String branch) throws IOException {
    update("-d", branch);
  }

  private void update(String... arguments) throws IOException {
    checkTables(common);
    List<String> all = new ArrayList<>(git.withoutPrograms());
    all.addAll(List.of("update-ref", "--no-deref"));
    all.addAll(List.of(arguments));
    git.plumbing(all.toArray(String[]::new));
  }

  /**
   * git would wait on a FIFO and follow a link. It also opens, and later deletes, whatever path the
   * list of tables names.
   */
  private static void checkTables(Path gitFolder) throws IOException {
    Path folder = gitFolder.resolve(FOLDER);
    if (!Files.isDirectory(folder, NOFOLLOW_LINKS)) {
      throw new IOException(folder + " is not a folder");
    }
    try (DirectoryStream<Path> files = Files.newDirectoryStream(folder)) {
      for (Path file : files) {
        if (!isRegularOrGone(file)) {
          throw new IOException(file + " is not a regular file");
        }
      }
    }
    Path list = folder.resolve("tables.list");
    String names = UntrustedFiles.tail(list, MAX_LIST);
    if (Files.size(list) > MAX_LIST || !names.matches("[\\w.\\n-]*")) {
      throw new IOException(list + " names something other than tables in its folder");
    }
  }

  private static boolean isRegularOrGone(Path file) throws IOException {
    try {
      return Files.readAttributes(file, BasicFileAttributes.class, NOFOLLOW_LINKS).isRegularFile();
    } catch (NoSuchFileException justCompacted) {
      return true;
    }
  }
}
