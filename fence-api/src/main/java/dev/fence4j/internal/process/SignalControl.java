package dev.fence4j.internal.process;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.fence4j.internal.util.FileStart;
import dev.fence4j.internal.util.Log;
import dev.fence4j.internal.util.Waits;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Control of a wrapper that becomes the command. It cannot find a descendant that has detached. */
public final class SignalControl implements Control {
  private static final int MAX_REPORT = 4_096;

  private final Set<ProcessHandle> descendants = ConcurrentHashMap.newKeySet();
  private final Optional<Path> reportFile;
  private volatile Consumer<List<String>> reader = words -> {};
  private volatile @Nullable Process process;

  public SignalControl(Optional<Path> reportFile) {
    this.reportFile = reportFile;
  }

  @Override
  public void reportTo(Consumer<List<String>> reader) {
    this.reader = reader;
  }

  /** The command can write that file too, so only its usage is believed. */
  private void readUsage(Path file) {
    try {
      new String(FileStart.read(file, MAX_REPORT), US_ASCII)
          .lines()
          .filter(line -> line.startsWith("reaped "))
          .forEach(line -> reader.accept(List.of(line.split(" ", -1))));
    } catch (IOException e) {
      Log.debug("the command's usage cannot be read:", e);
    }
  }

  @Override
  public Optional<String> awaitStart(Process wrapper) {
    process = wrapper;
    return Optional.empty();
  }

  @Override
  public void awaitCommand(Process wrapper) {
    Waits.uninterruptibly(wrapper::waitFor);
  }

  @Override
  public void terminate() {
    // By handle, because Process.destroy also closes the streams that a TERM handler writes to.
    rememberTree().ifPresent(ProcessHandle::destroy);
  }

  @Override
  public void kill() {
    rememberTree().ifPresent(ProcessHandle::destroyForcibly);
    descendants.forEach(ProcessHandle::destroyForcibly);
  }

  /** Once the command has died, its children can no longer be told from anyone else's. */
  private Optional<ProcessHandle> rememberTree() {
    Optional<ProcessHandle> root =
        Optional.ofNullable(process).filter(Process::isAlive).map(Process::toHandle);
    root.ifPresent(handle -> handle.descendants().forEach(descendants::add));
    return root;
  }

  @Override
  public boolean awaitEnd(Duration timeout) throws IOException {
    Process started = process;
    return started == null || Waits.poll(timeout, () -> !started.isAlive());
  }

  @Override
  public void close() {
    reportFile.ifPresent(this::readUsage);
    descendants.forEach(ProcessHandle::destroyForcibly);
  }
}
