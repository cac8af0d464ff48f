package dev.fence4j.internal.git;

import dev.fence4j.internal.host.GitRules;
import dev.fence4j.internal.util.Text;
import dev.fence4j.internal.workspace.GitConfig.Line;
import java.net.URL;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;

/** The settings that a launch may change in a repository. None runs a program or redirects git. */
final class AllowedSettings {
  /** Never starts with a dash, which ssh would take for an option. */
  private static final String HOST = "([\\w.+%~][\\w.+%~:-]*@)?(\\w[\\w.-]*|\\[[\\p{XDigit}:.]+])";

  /** Leaves out transport helpers, such as {@code ext::}, since each is a program. */
  private static final String URL =
      "(https?|ssh|git)://%1$s(:\\d+)?(/.*)?|%1$s:(?![:-]|//).+|file:///.*|[^:-][^:]*|/.*"
          .formatted(HOST);

  /** A fetch into any other refs could overwrite the user's branches. */
  private static final String REFSPEC = "\\+?[^:\\s]+:refs/(remotes|tags)/\\S+|\\^\\S+";

  static final String WORK_TREE = "core.worktree";

  private static final String ANY = "(?s).*";
  private static final String BOOLEAN = "(?i)true|false|yes|no|on|off|0|1";

  private static final Map<String, Pattern> ANYWHERE = new HashMap<>();

  /** These say what kind of repository it is, so only the launch that makes one may set them. */
  private static final Map<String, Pattern> IN_A_NEW_ONE = new HashMap<>();

  static {
    allow(
        ANYWHERE,
        ANY,
        """
        user.name user.email user.useconfigonly author.name author.email committer.name
        committer.email init.defaultbranch
        branch.*.merge branch.*.description branch.*.vscode-merge-base branch.*.gh-merge-base
        branch.autosetupmerge branch.autosetuprebase remote.*.tagopt remote.*.prune
        remote.*.gh-resolved submodule.active submodule.*.active submodule.*.branch
        core.autocrlf core.eol core.safecrlf core.filemode core.quotepath core.longpaths
        core.abbrev core.untrackedcache core.sparsecheckout core.sparsecheckoutcone index.sparse
        extensions.worktreeconfig color.ui advice.detachedhead diff.renames fetch.prune
        merge.ff merge.conflictstyle pull.ff push.autosetupremote rebase.autosquash
        rebase.autostash gc.auto gc.autodetach maintenance.auto
        lfs.repositoryformatversion lfs.*.access lfs.*.locksverify
        """);
    allow(ANYWHERE, URL, "remote.*.url submodule.*.url branch.*.remote branch.*.pushremote");
    allow(ANYWHERE, REFSPEC, "remote.*.fetch");
    allow(ANYWHERE, BOOLEAN + "|merges", "pull.rebase branch.*.rebase");
    allow(ANYWHERE, "simple|current|upstream|nothing", "push.default");
    allow(ANYWHERE, "checkout|rebase|merge|none", "submodule.*.update");
    allow(ANYWHERE, "0|1", "core.repositoryformatversion");
    allow(
        IN_A_NEW_ONE,
        ANY,
        """
        core.bare core.logallrefupdates core.symlinks core.ignorecase core.precomposeunicode
        extensions.objectformat extensions.relativeworktrees extensions.partialclone
        remote.*.fetch remote.*.mirror remote.*.promisor remote.*.partialclonefilter
        receive.denycurrentbranch receive.denynonfastforwards uploadpack.allowfilter
        commit.gpgsign tag.gpgsign
        """);
    allow(IN_A_NEW_ONE, "files|reftable", "extensions.refstorage");
  }

  private final Path gitFolder;
  private final GitRules rules;
  private final boolean isNew;

  /** {@code isNew} says that the launch made the repository. */
  AllowedSettings(Path gitFolder, GitRules rules, boolean isNew) {
    this.gitFolder = gitFolder;
    this.rules = rules;
    this.isNew = isNew;
  }

  private static void allow(Map<String, Pattern> table, String values, String keys) {
    Pattern pattern = Pattern.compile(values, Pattern.UNIX_LINES);
    Text.words(keys).forEach(key -> table.put(key, pattern));
  }

  boolean mayRemove(Line line) {
    if (line.key().equals(WORK_TREE)) {
      return !gitFolder.endsWith(".git");
    }
    return ANYWHERE.containsKey(line.pattern())
        || (isNew && IN_A_NEW_ONE.containsKey(line.pattern()));
  }

  boolean mayAdd(Line line) {
    String value = Objects.requireNonNullElse(line.value(), "true");
    if (hasControl(line.section(), "") || hasControl(value, "\n\t")) {
      return false;
    }
    return matches(ANYWHERE, line, value) || (isNew && matches(IN_A_NEW_ONE, line, value));
  }

  /**
   * git sets this for a submodule, and does without it. It is left out, since the launch could
   * later put a symlink at that path, through which git would write a whole checkout.
   */
  boolean isNeedless(Line line) {
    return line.key().equals(WORK_TREE) && isWorkTree(String.valueOf(line.value()));
  }

  /** Whether the value names a folder whose {@code .git} leads back here. */
  boolean isWorkTree(String value) {
    Path tree = GitLayout.resolve(gitFolder, value);
    return rules.isInRoot(tree)
        && GitLayout.pointerTarget(tree.resolve(".git")).equals(Optional.of(gitFolder));
  }

  private static boolean matches(Map<String, Pattern> table, Line line, String value) {
    Pattern allowed = table.get(line.pattern());
    return allowed != null && allowed.matcher(value).matches();
  }

  private static boolean hasControl(String text, String except) {
    return text.chars().anyMatch(next -> (next < ' ' || next == 0x7f) && except.indexOf(next) < 0);
  }
}
