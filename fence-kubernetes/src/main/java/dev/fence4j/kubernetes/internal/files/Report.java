package dev.fence4j.kubernetes.internal.files;

import dev.fence4j.Event;
import dev.fence4j.FenceException;
import dev.fence4j.Notice;
import dev.fence4j.internal.util.Text;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What one command is told about the changes that came back at its end. Thread-safe. */
public final class Report {
  private static final int MAX_KEPT = 1_000;
  private static final int MAX_NAMED = 2;

  private final String launchId;
  private final Consumer<Event> refusals;
  private final BlockingQueue<Notice> notices = new ArrayBlockingQueue<>(MAX_KEPT);
  private final BlockingQueue<String> failures = new ArrayBlockingQueue<>(MAX_KEPT);
  private volatile @Nullable FenceException loss;
  private volatile @Nullable Path lastRefused;

  public Report(String launchId, Consumer<Event> refusals) {
    this.launchId = launchId;
    this.refusals = refusals;
  }

  void refused(Path path) {
    Path last = lastRefused;
    // A refused folder stands for all that is in it.
    if (last == null || !path.startsWith(last)) {
      lastRefused = path;
      event(
          Event.builder(Event.WRITE, path.toString(), Event.Source.KERNEL)
              .rule("the change was made in the pod, and did not come back")
              .build());
    }
  }

  void event(Event refusal) {
    refusals.accept(refusal.toBuilder().launchId(launchId).build());
  }

  /** {@code text} is a format string, with a {@code %s} for the path and for each further word. */
  void conflict(Path path, String text, Object... more) {
    Object[] words = Stream.concat(Stream.of(path), Stream.of(more)).map(Text::quoted).toArray();
    notices.offer(Notice.of(Notice.CONFLICT, path, text.formatted(words)));
  }

  void failed(String text) {
    failures.offer(text);
  }

  /** The command ended by itself, and then its pod was lost. */
  public void lost(FenceException cause) {
    loss = cause;
  }

  public List<Notice> notices() {
    return List.copyOf(notices);
  }

  /** Throws if some change has not come back. */
  public void checkFailures() throws FenceException {
    List<String> all = List.copyOf(failures);
    if (loss != null) {
      throw loss;
    } else if (!all.isEmpty()) {
      String more = all.size() > MAX_NAMED ? " And " + (all.size() - MAX_NAMED) + " more." : "";
      throw new FenceException(
          FenceException.BACKEND_FAILED,
          String.join(" ", all.subList(0, Math.min(all.size(), MAX_NAMED))) + more,
          "What has not come back is lost when the pod ends.");
    }
  }
}
