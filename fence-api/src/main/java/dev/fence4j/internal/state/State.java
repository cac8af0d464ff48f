package dev.fence4j.internal.state;

import dev.fence4j.FenceException;
import dev.fence4j.internal.host.StateFiles;
import dev.fence4j.internal.util.Log;
import dev.fence4j.internal.util.Trees;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;

/**
 * One sandbox's files on disk.
 *
 * <p>Owners and placeholders are always recorded in the user's default folder, so that hosts with
 * different state folders still agree on who is using a placeholder. A chosen folder holds only
 * programs and launches.
 */
public final class State {
  private static final Set<String> FAULTS_OF_PARTS =
      Set.of(
          FenceException.BACKEND_FAILED, FenceException.TRIAL_FAILED, FenceException.PROXY_FAILED);

  /** That many files of that size take more room than a trial or a launch needs. */
  private static final int PROBE_FILES = 64;

  private static final int PROBE_BYTES = 4_096;

  private final StateFolder shared;
  private final StateFolder own;
  private final String id = Owner.newId();
  private final Path folder;
  private final Placeholders placeholders;
  private final AtomicLong launches = new AtomicLong();
  private Owner owner;

  private State(StateFolder shared, StateFolder own) throws IOException {
    this.shared = shared;
    this.own = own;
    folder = own.path().resolve(id);
    placeholders = new Placeholders(shared);
    try {
      owner = register();
    } catch (IOException e) {
      // A JVM never cleans up after its own sandboxes as dead, so do it now.
      Trees.delete(folder);
      throw Trees.discard(Owner.entry(shared, folder), e);
    }
  }

  /** Opens the state in {@code chosen}, or else the default, and reaps what dead owners left. */
  public static State open(Optional<Path> chosen, Reaper reaper) throws FenceException {
    // /var/tmp survives a reboot, as placeholders in a workspace do, and is short enough for
    // sockets.
    Path temporary = Path.of(System.getProperty("java.io.tmpdir", "/tmp"));
    StateFolder shared;
    try {
      shared = StateFolder.in(Path.of("/var/tmp"));
    } catch (FenceException unusable) {
      // Do not fall back when the disk is full. Later sandboxes would use /var/tmp again, and would
      // neither hide nor clean up the other folder.
      if (StateFiles.isFull(unusable)) {
        throw unusable;
      }
      shared = StateFolder.in(chosen.orElse(temporary));
    }
    return open(shared, chosen.isPresent() ? StateFolder.in(chosen.get()) : shared, reaper);
  }

  static State open(StateFolder shared, StateFolder own, Reaper reaper) throws FenceException {
    own.checkFitForLaunches();
    try {
      State state = new State(shared, own);
      state.reap(reaper);
      return state;
    } catch (IOException e) {
      throw StateFiles.unusable(own.path(), e);
    }
  }

  private Owner register() throws IOException {
    Owner registered = Owner.register(shared, folder);
    try {
      shared.list(own);
      StateFolder.createPrivate(folder);
      Files.deleteIfExists(mask(true));
      Files.deleteIfExists(mask(false));
      Files.createDirectory(mask(true), Trees.NO_ACCESS);
      Files.createFile(mask(false), Trees.NO_ACCESS);
    } catch (IOException e) {
      registered.close();
      throw e;
    }
    return registered;
  }

  public Path mask(boolean isFolder) {
    return folder.resolve(isFolder ? "no-folder" : "no-file");
  }

  private void reap(Reaper reaper) {
    List<IOException> failures = new ArrayList<>();
    try {
      Owner.reapDead(shared, placeholders, reaper, failures);
      Probes.removeLeftovers(StateFolder.programsBeside(shared.path()), shared.uid());
      if (!own.path().equals(shared.path())) {
        Probes.removeLeftovers(StateFolder.programsBeside(own.path()), own.uid());
      }
    } catch (IOException e) {
      failures.add(e);
    }
    failures.forEach(e -> Log.warn("Could not remove what a crashed host left: " + e));
  }

  /** The folders that no launch may read or write. */
  public Set<Path> hiddenFolders() throws FenceException {
    Set<Path> folders = new LinkedHashSet<>(List.of(shared.path(), own.path()));
    try {
      folders.addAll(shared.listed());
    } catch (IOException e) {
      throw StateFiles.unusable(shared.path(), e);
    }
    return folders;
  }

  public StateFolder stateFolder() {
    return own;
  }

  public Placeholders placeholders() {
    return placeholders;
  }

  public synchronized Path ownerLock() {
    return owner.file();
  }

  /** The path of a new launch's folder. Nothing is made. */
  public Path nextFolder() {
    return folder.resolve(Long.toString(launches.incrementAndGet()));
  }

  /** Unique among this user's launches, and starts with the owner's id. */
  public String launchId(Path launchFolder) {
    return id + "-" + launchFolder.getFileName();
  }

  public void create(Path launchFolder) throws IOException {
    restoreIfCleaned();
    Files.createDirectory(launchFolder, Trees.PRIVATE_FOLDER);
  }

  /**
   * The error to give for a failed check or launch. A full disk makes some other part fail, and
   * that part's remedy, such as reinstalling it, would mislead.
   */
  public FenceException explain(FenceException failure) {
    if (!FAULTS_OF_PARTS.contains(failure.code())) {
      return failure;
    }
    Path probe = nextFolder();
    try (Closeable removal = () -> Trees.delete(probe)) {
      create(probe);
      for (int i = 0; i < PROBE_FILES; i++) {
        Files.write(probe.resolve(Integer.toString(i)), new byte[PROBE_BYTES]);
      }
      return failure;
    } catch (IOException e) {
      FenceException cause = StateFiles.unusable(own.path(), e);
      cause.addSuppressed(failure);
      return cause;
    }
  }

  /** A new folder that launches may be granted, and that goes when this owner does. */
  public Path newRunFolder() throws FenceException {
    Path runs = StateFolder.runsOf(folder);
    try {
      restoreIfCleaned();
      own.ensurePrivate(StateFolder.runsBeside(own.path()), runs);
      return Files.createDirectory(runs.resolve(StateFiles.randomName(8)), Trees.PRIVATE_FOLDER);
    } catch (IOException e) {
      throw StateFiles.unusable(runs, e);
    }
  }

  /**
   * Recreates the files if the system's cleaner of temporary folders removed them from a
   * long-running host.
   */
  private synchronized void restoreIfCleaned() throws IOException {
    if (!Stream.of(owner.file(), mask(true), mask(false)).allMatch(Files::exists)) {
      shared.ensure();
      own.ensure();
      owner.close();
      owner = register();
    }
  }

  /** Removes this sandbox's files. What is left stays on record, for a later sandbox to reap. */
  public synchronized void close(boolean allTreesEnded) throws IOException {
    try (Owner closing = owner) {
      if (allTreesEnded) {
        placeholders.releaseOwner(id);
        Trees.delete(StateFolder.runsOf(folder));
        Trees.delete(folder);
        Files.deleteIfExists(closing.file());
      }
    }
  }
}
