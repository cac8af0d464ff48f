package dev.fence4j.undo.internal.folder;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.fence4j.FenceException;
import dev.fence4j.internal.host.OpenFolder;
import dev.fence4j.internal.host.StateFiles;
import dev.fence4j.internal.util.Text;
import dev.fence4j.undo.internal.store.Contents;
import dev.fence4j.undo.internal.store.Intake;
import dev.fence4j.undo.internal.store.Intake.Stored;
import dev.fence4j.undo.internal.store.Store;
import dev.fence4j.undo.internal.tree.Entry;
import dev.fence4j.undo.internal.tree.Hash;
import dev.fence4j.undo.internal.tree.Listing;
import dev.fence4j.undo.internal.tree.Names;
import dev.fence4j.undo.internal.tree.Scope;
import dev.fence4j.undo.internal.tree.Stat;
import dev.fence4j.undo.internal.tree.Type;
import java.io.Closeable;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Reads a folder into the store, on several threads. Content is read only through {@link
 * OpenFolder}: through a link, a later restore would hand the child a file that it may not read.
 */
public final class Scanner {
  private static final int ATTEMPTS = 3;
  private static final int MAX_THREADS = 8;
  private static final int PROGRESS_MILLIS = 100;

  /** An entry that has to be read, and what the last checkpoint knew of it. */
  private record Job(String name, Path file, @Nullable Entry known) {}

  /** A call that reads the folder, and does not touch the store. */
  private interface Call<T> {
    T make() throws IOException;
  }

  /**
   * A {@link Call} failed. Only that entry is skipped, whereas a failure of the store ends the
   * scan.
   */
  private static final class Unreadable extends IOException {
    private static final long serialVersionUID = 1L;

    Unreadable(IOException cause) {
      super(cause.toString(), cause);
    }
  }

  private final Contents contents;
  private final OwnFolders ownFolders;
  private final Scope scope;
  private final Limit limit;
  private final Intake intake;

  /** The top of the checkpoint that this one follows. */
  private final @Nullable Entry earlier;

  private final ChangeTimes times = new ChangeTimes();
  private final AtomicLong count = new AtomicLong();

  /** The first failure. It is not thrown at once, so that each thread closes what it has opened. */
  private final AtomicReference<@Nullable IOException> failure = new AtomicReference<>();

  public Scanner(Store store, Scope scope, Limit limit, Intake intake, @Nullable Entry earlier) {
    contents = store.contents;
    ownFolders = new OwnFolders(store);
    this.scope = scope;
    this.limit = limit;
    this.intake = intake;
    this.earlier = earlier;
  }

  /** Returns the folder's entry. {@code progress} gets the count of entries, on this thread. */
  public Entry scan(Optional<Entry> known, LongConsumer progress) throws IOException {
    ForkJoinPool pool =
        new ForkJoinPool(Math.min(Runtime.getRuntime().availableProcessors(), MAX_THREADS));
    try {
      FutureTask<Entry> root = new FutureTask<>(() -> top(known.orElse(null)));
      pool.execute(root);
      while (true) {
        try {
          Entry entry = root.get(PROGRESS_MILLIS, MILLISECONDS);
          IOException failed = failure.get();
          if (failed != null) {
            throw failed;
          }
          return entry;
        } catch (TimeoutException stillRunning) {
          progress.accept(count.get());
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("Interrupted while taking a checkpoint");
    } catch (ExecutionException e) {
      if (e.getCause() instanceof Unreadable unreadable) {
        throw new FenceException(
            FenceException.BAD_PATH,
            "Cannot read "
                + Text.quoted(scope.folder())
                + ": "
                + Text.printable("" + unreadable.getMessage()),
            "Name a folder that this user can read.",
            unreadable);
      }
      throw e.getCause() instanceof IOException cause ? cause : new IOException(e.getCause());
    } finally {
      failure.compareAndSet(null, new InterruptedIOException());
      pool.shutdown();
    }
  }

  private Entry top(@Nullable Entry known) throws IOException {
    Path path = scope.folder();
    if (!Files.isDirectory(path, NOFOLLOW_LINKS) || !path.toRealPath().equals(path)) {
      // It has been removed or replaced, so all that it held is gone.
      return folderEntry("", Stat.NONE, false, List.of(), Hash.NONE);
    }
    if (scope.isOneFile()) {
      try (OpenFolder folder = onFolder(() -> OpenFolder.at(path))) {
        Job job = new Job(scope.only(), scope.path(), byName(entriesOf(known)).get(scope.only()));
        return folderEntry("", Stat.NONE, false, readAll(folder, "", List.of(job)), Hash.NONE);
      }
    }
    Found found = onFolder(() -> Found.at(path));
    try (Closeable relock = onFolder(() -> Modes.unlockToRead(path, found))) {
      return folder(() -> OpenFolder.at(path), "", new Job("", path, known), found);
    }
  }

  private Entry folder(Call<OpenFolder> opener, String path, Job job, Found found)
      throws IOException {
    List<Entry> known = entriesOf(job.known());
    Entry last = known.isEmpty() ? null : job.known();
    try (OpenFolder folder = onFolder(opener)) {
      List<Job> jobs = new ArrayList<>();
      if (last != null && last.settled() && found.stat().isStill(last.stat())) {
        // No name has come or gone, which saves listing the folder.
        known.forEach(
            each ->
                jobs.add(
                    new Job(each.name(), job.file().resolve(Names.toPath(each.name())), each)));
      } else {
        Map<String, Entry> byName = byName(known);
        for (Path each : onFolder(() -> folder.names(Listing.MAX_ENTRIES + 1))) {
          String name = Names.of(each);
          jobs.add(new Job(name, job.file().resolve(each), byName.get(name)));
        }
      }
      if (!limit.admitsFolder(path, jobs.size())) {
        return overfull(folder, path, job, found);
      }
      List<Entry> entries = readAll(folder, path, jobs);
      Hash same = last != null && entries.equals(known) ? last.content() : Hash.NONE;
      boolean settled = times.isSettled(found, job.file());
      return folderEntry(job.name(), found.stat(), settled, entries, same);
    }
  }

  /** Reads only the names that the earlier checkpoint had, so that those can still be put back. */
  private Entry overfull(OpenFolder folder, String path, Job job, Found found) throws IOException {
    Entry before = earlier;
    for (String name : Names.split(path)) {
      before = byName(entriesOf(before)).get(name);
    }
    if (!Entry.isFolder(before)) {
      return Entry.notKept(job.name(), Type.TOO_LARGE, found.stat());
    }
    Map<String, Entry> known = byName(entriesOf(job.known()));
    List<Job> jobs =
        entriesOf(before).stream()
            .filter(entry -> !Entry.isUnlisted(entry))
            .map(Entry::name)
            .map(name -> new Job(name, job.file().resolve(Names.toPath(name)), known.get(name)))
            .toList();
    List<Entry> entries = readAll(folder, path, jobs);
    entries.add(0, Entry.notKept("", Type.UNLISTED, Stat.NONE));
    return folderEntry(job.name(), found.stat(), false, entries, Hash.NONE);
  }

  /**
   * {@code same} is the hash of these entries' listing if it is already stored, or else {@link
   * Hash#NONE}.
   */
  private Entry folderEntry(String name, Stat stat, boolean settled, List<Entry> entries, Hash same)
      throws IOException {
    long skipped = 0;
    for (Entry entry : entries) {
      skipped += entry.skipped();
    }
    Hash listing = same.equals(Hash.NONE) ? intake.put(Listing.encode(entries)) : same;
    return new Entry(name, Type.FOLDER, stat.withSize(skipped), settled, listing);
  }

  private List<Entry> entriesOf(@Nullable Entry known) throws IOException {
    try {
      return contents.entries(known);
    } catch (FenceException damaged) {
      // The folder is then read as if it were new.
      return List.of();
    }
  }

  private static Map<String, Entry> byName(List<Entry> entries) {
    Map<String, Entry> byName = new HashMap<>();
    entries.forEach(entry -> byName.put(entry.name(), entry));
    return byName;
  }

  private List<Entry> readAll(OpenFolder folder, String path, List<Job> jobs) throws IOException {
    List<Entry> entries = new ArrayList<>(jobs.size());
    List<Job> changed = new ArrayList<>();
    long keptBytes = 0;
    for (Job job : jobs) {
      Entry known = job.known();
      if (known != null
          && known.settled()
          && known.type() != Type.FOLDER
          && !scope.excludes(path, job.name())
          && Found.isStill(job.file(), known.stat())) {
        entries.add(known);
        keptBytes += known.stat().size();
      } else {
        changed.add(job);
      }
    }
    count.addAndGet(entries.size());
    limit.count(keptBytes);
    if (!changed.isEmpty()) {
      entries.addAll(
          changed.parallelStream()
              .map(job -> tryToRead(folder, path, job))
              .filter(Objects::nonNull)
              .toList());
    }
    entries.sort(Comparator.comparing(Entry::name));
    return entries;
  }

  /** Null if the entry is gone. One that is being replaced at this moment is tried again. */
  private @Nullable Entry tryToRead(OpenFolder folder, String parent, Job job) {
    count.incrementAndGet();
    Stat stat = Stat.NONE;
    for (int attempt = 0; attempt < ATTEMPTS && failure.get() == null; attempt++) {
      try {
        Found found = onFolder(() -> Found.at(job.file()));
        stat = found.stat();
        return read(folder, parent, job, found);
      } catch (Unreadable e) {
        if (Files.notExists(job.file(), NOFOLLOW_LINKS)) {
          return null;
        }
      } catch (IOException e) {
        failure.compareAndSet(null, e);
      }
    }
    return Entry.notKept(job.name(), Type.UNREADABLE, stat);
  }

  private Entry read(OpenFolder folder, String parent, Job job, Found found) throws IOException {
    Path name = requireNonNull(job.file().getFileName());
    if (scope.excludes(parent, job.name())) {
      return Entry.notKept(job.name(), Type.EXCLUDED, found.stat());
    } else if (found.type() == Type.FOLDER && ownFolders.includes(job.name(), job.file())) {
      return Entry.notKept(job.name(), Type.OWN, found.stat());
    } else if (found.type() == Type.SPECIAL) {
      return Entry.notKept(job.name(), Type.SPECIAL, found.stat());
    }
    onFolder(() -> found.checkIsIn(folder, name));
    if (found.type() == Type.LINK) {
      byte[] target =
          Names.of(onFolder(() -> Files.readSymbolicLink(job.file()))).getBytes(ISO_8859_1);
      limit.count(target.length);
      return entry(job, found, new Stored(intake.put(target), target.length));
    }
    try (Closeable relock = onFolder(() -> Modes.unlockToRead(job.file(), found))) {
      String path = Names.join(parent, job.name());
      return found.type() == Type.FOLDER
          ? folder(() -> folder.open(name), path, job, found)
          : file(() -> onFolder(() -> folder.read(name)), job, found);
    }
  }

  private Entry file(Intake.Source source, Job job, Found found) throws IOException {
    long size = found.stat().size();
    limit.count(size);
    Entry known = job.known();
    if (known != null
        && known.type() == Type.FILE
        && known.stat().size() == size
        && contents.has(known.content(), size)
        && Intake.hashOf(source, size).equals(known.content())) {
      return entry(job, found, new Stored(known.content(), size));
    }
    try {
      if (limit.isStrict() || size <= limit.bytes() - intake.added()) {
        return entry(job, found, intake.put(source, size, job.file()));
      }
    } catch (IOException e) {
      if (limit.isStrict() || !StateFiles.isFull(e)) {
        throw e;
      }
    }
    return Entry.notKept(job.name(), Type.TOO_LARGE, found.stat());
  }

  private Entry entry(Job job, Found found, Stored stored) {
    boolean settled = times.isSettled(found, job.file());
    return new Entry(
        job.name(), found.type(), found.stat().withSize(stored.size()), settled, stored.hash());
  }

  private static <T> T onFolder(Call<T> call) throws Unreadable {
    try {
      return call.make();
    } catch (IOException e) {
      throw new Unreadable(e);
    }
  }
}
