package dev.fence4j.internal.git;

import static java.util.Objects.requireNonNull;

import dev.fence4j.Event;
import dev.fence4j.Notice;
import dev.fence4j.internal.host.FolderListings;
import dev.fence4j.internal.host.GitRules;
import dev.fence4j.internal.host.PatternRules;
import dev.fence4j.internal.host.PersonalGit;
import dev.fence4j.internal.spi.Caller;
import dev.fence4j.internal.spi.GitJudge;
import dev.fence4j.internal.util.Log;
import dev.fence4j.internal.util.Steps;
import dev.fence4j.internal.util.Text;
import dev.fence4j.spi.FileRules;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiConsumer;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * Looks after the repositories in one launch's workspaces, from before its start until after its
 * end.
 */
public final class GitGuard {
  /** Why a backend with no broker refuses some of git's everyday work. */
  public static final String NO_BROKER =
      "This backend cannot judge git's settings by content, so it keeps them read-only: run git"
          + " init, clone into this folder, remote add, push -u, switch --track, branch -m, config"
          + " and the init of submodules or git-lfs outside, or use bubblewrap or landlock.";

  private static final int MAX_CACHED_INDEXES = 64;

  /** What a sandbox's launches share. Thread-safe. */
  public static final class Shared {
    private final FolderListings listings = FolderWalk.newListings();

    /** What was found in an index, by its status and the names asked for, to save parsing it. */
    private final Map<List<Object>, String> entries = new ConcurrentHashMap<>();

    private final Queue<Notice> ofCrashes = new ConcurrentLinkedQueue<>();
    private final Map<String, String> environment;

    public Shared(Map<String, String> hostEnvironment) {
      environment = hostEnvironment;
    }

    /** Disarms what the launches in a dead owner's folder have left. The next outcome names it. */
    public void reap(Path ownerFolder) throws IOException {
      try (DirectoryStream<Path> launches = Files.newDirectoryStream(ownerFolder)) {
        for (Path launch : launches) {
          Path file = GitRules.journalIn(launch);
          Optional<GitRecord> record = Files.exists(file) ? GitRecord.read(file) : Optional.empty();
          if (record.isPresent()) {
            GitGuard guard = new GitGuard(this, record.get().rules(), record.get(), file);
            guard.clearMarks();
            guard.audit(record.get(), Optional::empty, () -> false);
            List<Notice> notices = guard.takeNotices(List.of());
            notices.forEach(notice -> Log.warn("After a crash: " + notice));
            guard.disarmer.failures.forEach(
                failure -> Log.warn("After a crash: " + failure.getMessage()));
            ofCrashes.addAll(notices);
          }
        }
      } catch (NoSuchFileException neverMade) {
        // No launch ran.
      }
    }
  }

  private final Shared shared;
  private final GitRules rules;
  private final GitRecord record;
  private final Path file;
  private final Disarmer disarmer;
  private final LeftOutFiles leftOut;
  private final SkippedMatches skipped;
  private final List<Notice> notices = new ArrayList<>();

  /** The text of the lasting notices that were taken. In a session, each look finds them again. */
  private final Set<String> told = new HashSet<>();

  private boolean hasPostponed;

  private GitGuard(Shared shared, GitRules rules, GitRecord record, Path file) {
    this.rules = rules;
    this.shared = shared;
    this.record = record;
    this.file = file;
    SafeWrites writes = new SafeWrites(rules.roots());
    disarmer = new Disarmer(writes);
    leftOut = new LeftOutFiles(writes, record);
    skipped = new SkippedMatches(record, writes);
  }

  /** Writes the launch's record. Without a broker, that takes a walk through the workspaces. */
  public static GitGuard begin(Shared shared, FileRules files, Path launchFolder, Judging judging)
      throws IOException {
    GitRecord record = new GitRecord(files, judging);
    if (!record.isBrokered()) {
      takeSnapshot(shared, record);
    }
    GitGuard guard =
        new GitGuard(shared, GitRules.of(files), record, GitRules.journalIn(launchFolder));
    if (shared.entries.size() > MAX_CACHED_INDEXES) {
      shared.entries.clear();
    }
    List<Path> hidden = new ArrayList<>(PatternRules.of(files).hidden());
    if (judging == Judging.ON_RETURN) {
      // The other machine has no hidden file at all, so git there would commit its removal.
      record.denied().stream().filter(record::isHidden).forEach(hidden::add);
    }
    guard.skipped.choose(hidden, shared.entries);
    record.write(guard.file);
    guard.skipped.set();
    return guard;
  }

  private static void takeSnapshot(Shared shared, GitRecord record) throws IOException {
    Snapshot snapshot = new Snapshot(record, true);
    Audit audit = new Audit(record, PersonalGit.of(shared.environment));
    try (FolderWalk walk = new FolderWalk(shared.listings, folder -> false)) {
      Set<Path> candidates = audit.walkAll(walk);
      audit.inspectGitFolders(candidates, snapshot, walk);
      audit.inspectTrees(candidates, snapshot, walk);
    }
    for (Path folder : audit.gitFolders) {
      for (String name : List.of("HEAD", "config", "config.worktree")) {
        snapshot.keep(folder, name, GitLayout.read(folder.resolve(name)));
      }
    }
    audit.trees.forEach(
        (tree, folder) ->
            new ProtectedFiles(record, tree, folder).keepIn(snapshot, shared.entries));
  }

  /** Answers the broker until the result is closed. */
  public Closeable serve(Path socket, BiConsumer<Caller, Event> events, Executor threads)
      throws IOException {
    return new BrokerQuestions(
        socket,
        refusals -> new GitWrites(rules, record, refusals, disarmer, leftOut),
        events,
        this,
        threads);
  }

  /** For a backend whose files come back from another machine. */
  public GitJudge judge() {
    AtomicReference<Consumer<Event>> current = new AtomicReference<>(event -> {});
    GitWrites writes =
        new GitWrites(
            rules, record, event -> requireNonNull(current.get()).accept(event), disarmer, leftOut);
    return (file, content, refusals) -> {
      synchronized (this) {
        current.set(refusals);
        writes.write(file, content);
      }
    };
  }

  /**
   * Call it after each of a session's commands. With a broker, it looks only where something has
   * changed since the last call.
   *
   * @param git finds the user's git, if it can be admitted
   * @param runsGit whether the session does. A half-finished rebase is then left for a later call,
   *     since removing its exec lines would turn a failure into a success
   */
  public synchronized void check(Supplier<Optional<Path>> git, BooleanSupplier runsGit)
      throws IOException {
    Optional<GitRecord> changes = record.isBrokered() ? record.readMore(file) : Optional.of(record);
    check(hasPostponed ? Optional.of(record) : changes, git, runsGit);
  }

  /**
   * As {@link #check(Supplier, BooleanSupplier)}, for all that the launch did. Call it once its
   * processes have gone.
   */
  public synchronized void finish(Supplier<Optional<Path>> git) throws IOException {
    record.readMore(file);
    clearMarks();
    check(
        Optional.of(record).filter(whole -> !whole.isBrokered() || whole.listsChanges()),
        git,
        () -> false);
  }

  private void clearMarks() {
    try {
      skipped.clear();
    } catch (IOException e) {
      disarmer.failures.add(e);
    }
  }

  private void check(
      Optional<GitRecord> changes, Supplier<Optional<Path>> git, BooleanSupplier runsGit)
      throws IOException {
    for (Notice notice = shared.ofCrashes.poll();
        notice != null;
        notice = shared.ofCrashes.poll()) {
      notices.add(notice);
    }
    for (Path folder : changes.isPresent() ? audit(changes.get(), git, runsGit) : List.<Path>of()) {
      if (rules.overrides().containsKey(GitRules.SIGNING)
          && record.isRecent(folder.resolve("COMMIT_EDITMSG"))) {
        String text =
            "The launch's commits in %s are not signed, because the key is hidden. Sign them"
                + " outside the fence, as with: git commit --amend --no-edit -S";
        notices.add(Notice.of(Notice.UNSIGNED, folder, text.formatted(Text.quoted(folder))));
      }
    }
    List<IOException> failures = List.copyOf(disarmer.failures);
    disarmer.failures.clear();
    Steps.throwIfAny(failures);
  }

  /** Returns the git folders that it has looked at. */
  private List<Path> audit(GitRecord changes, Supplier<Optional<Path>> git, BooleanSupplier runsGit)
      throws IOException {
    Audit audit = new Audit(record, PersonalGit.of(shared.environment));
    try (FolderWalk walk = new FolderWalk(shared.listings, record::isWritable)) {
      Authorship launch = record.isBrokered() ? new Journal(record) : new Snapshot(record, false);
      Set<Path> candidates =
          launch instanceof Journal journal
              ? journal.candidates(changes, walk)
              : audit.walkAll(walk);
      // The git folders first, since the settings that stay decide which programs a tree has.
      List<Inspection.Finding> found =
          new ArrayList<>(audit.inspectGitFolders(candidates, launch, walk));
      hasPostponed = found.stream().anyMatch(GitGuard::isUnfinishedWork) && runsGit.getAsBoolean();
      found.removeIf(finding -> hasPostponed && isUnfinishedWork(finding));
      disarmer.disarm(found, walk);
      List<Inspection.Finding> inTrees = audit.inspectTrees(candidates, launch, walk);
      disarmer.disarm(inTrees, walk);
      found.addAll(inTrees);
      for (Map.Entry<Path, Path> tree : audit.trees.entrySet()) {
        try {
          if (launch instanceof Snapshot snapshot) {
            notices.addAll(
                new ProtectedFiles(record, tree.getKey(), tree.getValue())
                    .compare(snapshot, leftOut, git));
          }
          markDisarmed(found, tree.getKey(), tree.getValue());
        } catch (IOException e) {
          disarmer.failures.add(e);
        }
      }
    }
    return audit.gitFolders;
  }

  private static boolean isUnfinishedWork(Inspection.Finding finding) {
    return UnfinishedWork.FILES.stream().anyMatch(state -> finding.file().endsWith(state.name()));
  }

  /** Otherwise the next commit would delete a tracked hook that was moved aside. */
  private void markDisarmed(List<Inspection.Finding> found, Path tree, Path gitFolder)
      throws IOException {
    List<Path> inTree =
        found.stream()
            .map(Inspection.Finding::file)
            .filter(
                file ->
                    !file.startsWith(gitFolder) && GitLayout.treeOf(file).equals(Optional.of(tree)))
            .toList();
    if (!inTree.isEmpty()) {
      inTree.forEach(file -> leftOut.add(gitFolder, file));
      leftOut.markOnDisk(gitFolder, Map.of());
    }
  }

  /**
   * Returns the notices that are new since the last call. The refusals show whether git tried what
   * only a broker can allow.
   */
  public synchronized List<Notice> takeNotices(List<Event> refusals) {
    List<Notice> all = new ArrayList<>(disarmer.notices);
    all.addAll(leftOut.notices());
    notices.stream().filter(notice -> told.add(notice.toString())).forEach(all::add);
    List.of(notices, disarmer.notices, leftOut.notices()).forEach(Collection::clear);
    for (Path path : rules.checked()) {
      if (!record.isWritable(path)
          && refusals.stream()
              .anyMatch(
                  event ->
                      event.operation().equals(Event.WRITE)
                          && (event.target() + "/").startsWith(path + "/"))) {
        all.add(
            Notice.of(
                Notice.UNSUPPORTED,
                path,
                "git could not write " + Text.quoted(path) + ". " + NO_BROKER));
      }
    }
    return all;
  }
}
