package dev.fence4j.internal.git;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.fence4j.internal.host.GitIndex;
import dev.fence4j.internal.host.GitRules;
import dev.fence4j.internal.workspace.GitConfig;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * Finds what a launch has left in a repository that the user's git would run or obey. It changes
 * nothing.
 */
final class Inspection {
  /**
   * A file that cannot stay as it is.
   *
   * @param danger completes "it ..."; empty if the file only has to be written afresh
   * @param folder where it is moved to
   * @param replacement what takes its place
   */
  record Finding(Path file, String danger, Path folder, Optional<String> replacement) {}

  /** Starts the name of each file that has been moved aside. git never opens such a name. */
  static final String SET_ASIDE = "fence-disarmed-";

  static final List<String> SETTINGS = List.of("config", "config.worktree");

  /**
   * The names of an index's entries that git would write outside the tree or into its own folder.
   */
  private static final Pattern BAD_ENTRY = Pattern.compile("(?i)^/|(^|/)(\\.\\.|\\.git)(/|$)");

  final List<Finding> findings = new ArrayList<>();
  private final GitRules rules;
  private final Authorship launch;
  private final FolderWalk walk;

  Inspection(GitRules rules, Authorship launch, FolderWalk walk) {
    this.rules = rules;
    this.launch = launch;
    this.walk = walk;
  }

  void gitFolder(Path folder) {
    for (String name : SETTINGS) {
      settings(folder, name);
    }
    Path pointer = folder.resolve("commondir");
    if ((wrote(pointer, folder) || (launch.moved(folder) && GitLayout.has(folder, "commondir")))) {
      Path common = GitLayout.commonFolder(folder);
      boolean usual =
          GitLayout.isWorktreeEntry(folder) && common.equals(folder.resolve("../..").normalize());
      if (!(usual || common.equals(folder)) || !Files.isRegularFile(pointer, NOFOLLOW_LINKS)) {
        add(pointer, "makes git take hooks and settings from elsewhere", folder);
      } else if (usual && !launch.wasBrokered()) {
        findings.add(new Finding(pointer, "", folder, Optional.of("../..\n")));
      }
    }
    if (!launch.wasBrokered()) {
      for (Path hook : walk.files(folder.resolve("hooks"))) {
        if (hook.toString().endsWith(".sample") || !wrote(hook, folder)) {
          continue;
        }
        String text = GitLayout.read(hook);
        if (LfsHooks.isOne(hook, text) && Files.isRegularFile(hook, NOFOLLOW_LINKS)) {
          findings.add(new Finding(hook, "", folder, Optional.of(text)));
        } else {
          add(hook, "is a hook", folder);
        }
      }
      for (Path link : walk.links(folder)) {
        if (!(isSetAside(link) && folder.equals(link.getParent())) && wrote(link, folder)) {
          add(link, "is a symlink, through which git would write", folder);
        }
      }
    }
    UnfinishedWork.FILES.forEach(file -> unfinished(folder, file));
    indexes(folder);
  }

  private static boolean isSetAside(Path file) {
    return String.valueOf(file.getFileName()).startsWith(SET_ASIDE);
  }

  private void settings(Path folder, String name) {
    Path file = folder.resolve(name);
    boolean wrote = !launch.wasBrokered() && wrote(file, folder);
    if (!wrote && !(launch.moved(folder) && GitLayout.has(folder, name))) {
      return;
    }
    Optional<String> earlier = launch.earlier(folder, name);
    AllowedSettings allowed = new AllowedSettings(folder, rules, earlier.isEmpty());
    String now = GitLayout.read(file);
    String before = wrote ? earlier.orElse("") : now;
    if (launch.moved(folder)
        && GitConfig.parse(before).stream()
            .anyMatch(
                each ->
                    each.key().equals(AllowedSettings.WORK_TREE)
                        && !allowed.isWorkTree(each.value()))) {
      before = ConfigChange.without(before, AllowedSettings.WORK_TREE);
    } else if (!wrote) {
      return;
    }
    Optional<ConfigChange> change =
        Files.isRegularFile(file, NOFOLLOW_LINKS)
                && Files.isReadable(file)
                && now.length() <= GitLayout.MAX_TEXT
            ? ConfigChange.of(before, now, allowed, ConfigChange.remotesIn(before))
            : Optional.empty();
    List<String> dropped =
        change.map(ConfigChange::dropped).orElse(List.of("what Fence cannot read"));
    String danger =
        dropped.isEmpty()
            ? ""
            : "changed " + String.join(", ", dropped.stream().limit(10).toList());
    findings.add(
        new Finding(
            file, danger, folder, Optional.of(change.map(ConfigChange::text).orElse(before))));
  }

  private void unfinished(Path folder, UnfinishedWork.StateFile state) {
    Path file = folder.resolve(state.name());
    if (!wrote(file, folder)) {
      return;
    }
    String text = GitLayout.read(file);
    Optional<String> safe =
        Optional.of(text)
            .filter(all -> all.length() <= GitLayout.MAX_TEXT)
            .flatMap(state.safePart());
    if (!safe.equals(Optional.of(text))) {
      findings.add(new Finding(file, state.danger(), folder, safe));
    } else if (hasOtherNames(file)) {
      findings.add(new Finding(file, "", folder, safe));
    }
  }

  /**
   * A later launch could change the file by its other name, and its folder would seem untouched.
   */
  static boolean hasOtherNames(Path file) {
    return !GitLayout.status(file).getOrDefault("nlink", 1).equals(1);
  }

  private void indexes(Path folder) {
    for (Path file : walk.entries(folder)) {
      if (GitIndex.isIndex(file) && wrote(file, folder)) {
        Optional<GitIndex> index = GitLayout.index(file);
        if (index.isEmpty() || index.get().entries().stream().anyMatch(Inspection::isBad)) {
          add(
              file,
              "is broken, or lists a path that git would write outside the tree; run git reset",
              folder);
        } else if (hasOtherNames(file) && !index.get().isSplit() && file.endsWith("index")) {
          findings.add(
              new Finding(
                  file, "", folder, Optional.of(new String(index.get().toBytes(), ISO_8859_1))));
        }
      }
    }
  }

  private static boolean isBad(GitIndex.Entry entry) {
    String name = entry.name;
    return (name.startsWith("/") || name.startsWith(".") || name.contains("/."))
        && BAD_ENTRY.matcher(name).find();
  }

  /** Checks a {@code .git} that is no folder. */
  void pointer(Path tree) {
    Path dotGit = tree.resolve(".git");
    if (Files.isDirectory(dotGit, NOFOLLOW_LINKS)) {
      return;
    }
    boolean relative = !GitLayout.read(dotGit).startsWith("gitdir: /");
    if (((launch.moved(tree) && relative) || wrote(dotGit, tree))
        && ((Files.isSymbolicLink(dotGit) && Files.isRegularFile(dotGit))
            || GitLayout.pointerTarget(dotGit)
                .filter(target -> !rules.isInRoot(target))
                .isPresent())) {
      add(dotGit, "leads git to a folder outside the workspace", tree);
    }
  }

  /** Checks the hooks and scripts that a working tree's own settings name. */
  void programs(Path tree, Set<Path> programs) {
    for (Path program : programs) {
      for (Path file : walk.files(program)) {
        if (wrote(file, tree)) {
          add(
              file,
              "is a hook or a script that git's settings run",
              GitLayout.pointerTarget(tree.resolve(".git")).filter(rules::isInRoot).orElse(tree));
        }
      }
    }
  }

  private boolean wrote(Path file, Path top) {
    return Files.exists(file, NOFOLLOW_LINKS) && launch.wrote(file, top);
  }

  private void add(Path file, String danger, Path folder) {
    findings.add(new Finding(file, danger, folder, Optional.empty()));
  }
}
