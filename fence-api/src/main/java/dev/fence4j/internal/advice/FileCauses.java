package dev.fence4j.internal.advice;

import static dev.fence4j.internal.util.Text.quoted;

import dev.fence4j.Event;
import dev.fence4j.PathRule;
import dev.fence4j.PathRule.Kind;
import dev.fence4j.internal.host.BuiltInDeny;
import dev.fence4j.internal.host.HomeRules;
import dev.fence4j.internal.host.StoreList;
import dev.fence4j.internal.policy.ResolvedFiles;
import dev.fence4j.spi.Access;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Finds the rule behind a refused read or write, and the narrowest grant that is safe. */
final class FileCauses {
  private static final String OUTSIDE =
      "It should stay closed: if the change is needed, a person can make it outside the sandbox.";
  private static final String ELSEWHERE =
      "It should stay closed: use the project's folder or $TMPDIR.";
  private static final String OWN_HOME = "It should stay closed: use a path under $HOME.";
  private static final String REAL_HOME = "it is in the real home, which a private one replaces";
  private static final String NO_WRITE_GRANT = "no rule grants writing there";

  /** The folders of a home that hold one program's data, and no settings. */
  private static final Pattern DATA = Pattern.compile("(\\.cache|\\.local/(share|state))/.+");

  private static final Set<String> SHARED_TMP = Set.of("/tmp", "/private/tmp");

  private final Circumstances launch;
  private final ResolvedFiles files;
  private final Places places;

  FileCauses(Circumstances launch) {
    this.launch = launch;
    files = launch.resolved().files();
    places = new Places(launch);
  }

  Cause of(Refusal refusal, Path path) {
    boolean write = refusal.is(Event.WRITE);
    if (files.access(path) == Access.WRITE) {
      return despiteAGrant(path);
    }
    return deny(path, write)
        .map(deny -> denied(deny, refusal, path))
        .or(
            () ->
                places
                    .whyClosed(path, write)
                    .map(
                        why ->
                            Cause.closed(why, write ? insteadOfWriting(path) : Cause.DO_WITHOUT)))
        .orElseGet(() -> write ? unwritable(path) : unreadable(path));
  }

  private String insteadOfWriting(Path path) {
    return isInReplacedHome(path) && places.isInstalled(path) ? OWN_HOME : OUTSIDE;
  }

  private boolean isInReplacedHome(Path path) {
    return launch.resolved().policy().hasPrivateHome()
        && launch.homes().stream().anyMatch(path::startsWith);
  }

  private Cause despiteAGrant(Path path) {
    return files.denies().stream()
        .filter(deny -> deny.path().startsWith(path))
        .findFirst()
        .map(
            deny ->
                Cause.closed(
                    "it holds the protected %s, so it cannot be moved or removed"
                        .formatted(quoted(deny.path())),
                    OUTSIDE))
        .orElse(
            Cause.closed(
                "the path is granted, but the sandbox relies on it staying as it is", OUTSIDE));
  }

  /** The deepest deny that applies. A private home is none, since a grant may open a part. */
  private Optional<PathRule> deny(Path path, boolean write) {
    if (!write && files.access(path) != Access.NONE) {
      return Optional.empty();
    }
    return Stream.concat(files.denies().stream(), files.patterns().denyOn(path).stream())
        .filter(deny -> path.startsWith(deny.path()) && !HomeRules.hidesHome(deny))
        .filter(deny -> write || deny.kind() == Kind.DENY_READ)
        .max(Comparator.comparingInt(deny -> deny.path().getNameCount()));
  }

  private Cause denied(PathRule deny, Refusal refusal, Path target) {
    String path = quoted(deny.path());
    boolean hidden = deny.kind() == Kind.DENY_READ;
    if (deny.origin() == PathRule.Origin.GIVEN) {
      String reason = deny.reason().isEmpty() ? "" : " (" + deny.reason() + ")";
      return Cause.closed(
          "the policy denies " + (hidden ? "reading " : "writing ") + path + reason,
          "No grant lifts that rule, so it stays closed unless its author removes it.");
    }
    return switch (deny.reason()) {
      case StoreList.REASON -> Cause.closed(path + " is a credential store", Cause.DO_WITHOUT);
      case BuiltInDeny.NO_REPOSITORY, BuiltInDeny.REPOSITORY_SETTINGS ->
          inAGitFolder(path, refusal, target);
      default ->
          Cause.closed(
              path + " is protected (" + deny.reason() + ")", hidden ? Cause.DO_WITHOUT : OUTSIDE);
    };
  }

  private Cause inAGitFolder(String denied, Refusal refusal, Path target) {
    String settings =
        denied + " is protected, since git's settings can run programs outside the sandbox";
    boolean byGit =
        refusal.program().isEmpty()
            ? launch.command().has(Set.of("git"))
            : refusal.program().equals("git");
    if (byGit) {
      return Cause.closed(
          settings,
          "It should stay closed: run that git command outside, or pass the setting with git -c.");
    }
    return Cause.closed(Places.isHook(target) ? Places.RUNS_HOOKS : settings, OUTSIDE);
  }

  private Cause unwritable(Path path) {
    Optional<Path> project = places.project(path);
    if (project.isPresent()) {
      return files.git().roots().contains(project.get())
          ? partOfARepository(path)
          : workspace(project.get());
    }
    // Such a name may be another launch's, which a grant would let this one change.
    if (SHARED_TMP.contains(String.valueOf(path.getParent()))) {
      return Cause.closed("/tmp is shared with other programs and launches", ELSEWHERE);
    }
    Optional<Path> grant = places.narrowest(path, true);
    Optional<Path> home = places.homeOf(path).filter(launch.homes()::contains);
    if (home.isPresent() && grant.filter(found -> isPlainData(home.get(), found)).isEmpty()) {
      return inHome();
    }
    if (grant.isEmpty()) {
      return Cause.closed(
          NO_WRITE_GRANT + ", and a grant on its folder would open too much", ELSEWHERE);
    }
    if (places.needsWorkspace(grant.get())) {
      return workspace(grant.get());
    }
    return isInReplacedHome(path)
        ? Cause.allowedBy(
            Remedy.WRITE,
            grant.get(),
            REAL_HOME,
            "Use a path under $HOME, or if it must be this one, grant writing %s."
                .formatted(quoted(grant.get())))
        : Cause.allowedBy(
            Remedy.WRITE,
            grant.get(),
            NO_WRITE_GRANT,
            "To allow it, grant writing " + quoted(grant.get()) + ".");
  }

  /**
   * Any other hidden entry of a home may be settings that some program later obeys. A private home
   * has its own place for a program's data.
   */
  private boolean isPlainData(Path home, Path grant) {
    String name = home.relativize(grant).toString();
    boolean isCache =
        BuildTool.ALL.stream()
            .flatMap(tool -> tool.caches().stream())
            .anyMatch(cache -> grant.startsWith(home.resolve(cache)));
    boolean isData = DATA.matcher(name).matches() && !isInReplacedHome(grant);
    return !isCache && (!name.startsWith(".") || isData);
  }

  private Cause inHome() {
    return launch.resolved().policy().hasPrivateHome()
        ? Cause.closed(REAL_HOME, OWN_HOME)
        : Cause.allowedBy(
            Remedy.PRIVATE_HOME,
            "",
            "the home holds your settings and keys, and is never granted whole",
            "To let it keep such files, give it a private home.");
  }

  /** A linked worktree is granted, and a rule holds back the repository that it belongs to. */
  private Cause partOfARepository(Path path) {
    String rule =
        files.rules().stream()
            .filter(each -> path.startsWith(each.path()) && !each.reason().isEmpty())
            .max(Comparator.comparingInt(each -> each.path().getNameCount()))
            .map(each -> " (" + each.reason() + ")")
            .orElse("");
    return Cause.closed("that part of the worktree's repository is read-only" + rule, OUTSIDE);
  }

  private static Cause workspace(Path folder) {
    return Cause.allowedBy(
        Remedy.WORKSPACE,
        folder,
        NO_WRITE_GRANT,
        "To allow it, make %s a workspace, which keeps its hooks and start-up files closed."
            .formatted(quoted(folder)));
  }

  private Cause unreadable(Path path) {
    String reason;
    if (files.isInHiddenHome(path)) {
      reason = REAL_HOME;
    } else if (files.access(path) == Access.NONE) {
      reason = "reads are confined to the system's folders and the grants";
    } else {
      reason = "this backend shows it only if it is granted";
    }
    return places
        .project(path)
        .filter(project -> path.startsWith(project) && Files.exists(project))
        .or(() -> places.narrowest(path, false))
        .map(
            grant ->
                Cause.allowedBy(
                    Remedy.READ,
                    grant,
                    reason,
                    "To allow it, grant reading " + quoted(grant) + "."))
        .orElse(Cause.closed(reason + ", and a grant would open too much", Cause.DO_WITHOUT));
  }
}
