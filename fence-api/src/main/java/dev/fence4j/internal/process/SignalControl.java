package dev.fence4j.internal.process;

import dev.fence4j.internal.util.Waits;
import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Control of a wrapper that becomes the command. It cannot find a descendant that has detached. */
public final class SignalControl implements Control {
  private final Set<ProcessHandle> descendants = ConcurrentHashMap.newKeySet();
  private volatile @Nullable Process process;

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
    descendants.forEach(ProcessHandle::destroyForcibly);
  }
}
