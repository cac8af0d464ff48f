package dev.fence4j.agent.internal.launch;

import dev.fence4j.FenceException;
import dev.fence4j.Sandbox;
import dev.fence4j.internal.util.Log;
import dev.fence4j.internal.util.Steps;
import dev.fence4j.internal.util.Trees;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArraySet;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;

/** What the launches of one run share: its folder, warnings and clean-up steps. Thread-safe. */
public final class RunState {
  /** Writes the first content of a folder that has just been made. */
  public interface Filler {
    void fill(Path folder) throws IOException;
  }

  public final Sandbox sandbox;
  public final Path folder;
  public final Set<String> warnings = new CopyOnWriteArraySet<>();

  /** Run when the run closes, after its launches have ended. */
  public final Steps atClose = new Steps("run");

  /** What parts work out once for the whole run, under keys of their own. */
  public final Map<Object, Object> cache = new ConcurrentHashMap<>();

  public final AtomicBoolean closed = new AtomicBoolean();
  private final AtomicLong names = new AtomicLong();
  private final Set<String> filled = new HashSet<>();

  public RunState(Sandbox sandbox) throws FenceException {
    this.sandbox = sandbox;
    folder = sandbox.newFolder();
    atClose.add("remove the run's folder", () -> Trees.delete(folder));
  }

  /** Logs each distinct warning once. */
  public void warn(String text) {
    warn(text, true);
  }

  public void warn(String text, boolean logs) {
    if (warnings.add(text) && logs) {
      Log.warn(text);
    }
  }

  public void checkOpen() {
    if (closed.get()) {
      throw new IllegalStateException("The run is closed");
    }
  }

  public void checkSame(RunState other, String part) {
    if (!other.equals(this)) {
      throw new IllegalArgumentException("Another run opened the " + part + ": use that run");
    }
  }

  /** A new folder that no launch has been granted. */
  public Path newFolder(String kind) throws IOException {
    checkOpen();
    return Files.createDirectory(folder.resolve(kind + "-" + names.incrementAndGet()));
  }

  public Path sharedFolder(String name) throws IOException {
    return Files.createDirectories(folder.resolve("shared").resolve(name));
  }

  /** Calls the filler until it has succeeded once for this name. */
  synchronized Path filledFolder(String name, Filler filler) throws IOException {
    Path shared = sharedFolder(name);
    if (!filled.contains(name)) {
      try {
        filler.fill(shared);
      } catch (IOException e) {
        Trees.delete(shared);
        throw e;
      }
      filled.add(name);
    }
    return shared;
  }
}
