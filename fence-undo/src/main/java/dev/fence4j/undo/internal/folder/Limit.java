package dev.fence4j.undo.internal.folder;

import dev.fence4j.FenceException;
import dev.fence4j.internal.util.Text;
import dev.fence4j.undo.internal.tree.Listing;
import dev.fence4j.undo.internal.tree.Names;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicLong;

/**
 * How much one checkpoint may hold. Before a launch the limit is strict, and a folder past it is
 * refused. Afterwards, what does not fit is skipped, or a child could prevent its own undoing by
 * writing one huge file.
 */
public final class Limit {
  /** Each level holds an open folder and some of the stack. */
  private static final int MAX_DEPTH = 128;

  private final Path top;
  private final long bytes;
  private final boolean strict;
  private final AtomicLong counted = new AtomicLong();

  public Limit(Path top, long bytes, boolean strict) {
    this.top = top;
    this.bytes = bytes;
    this.strict = strict;
  }

  boolean isStrict() {
    return strict;
  }

  long bytes() {
    return bytes;
  }

  void count(long size) throws FenceException {
    if (strict && (size > bytes || counted.addAndGet(size) > bytes)) {
      throw refusal(
          top, "holds more than " + (bytes < 1 << 20 ? bytes + " bytes" : (bytes >> 20) + " MiB"));
    }
  }

  boolean admitsFolder(String path, int entries) throws FenceException {
    boolean tooDeep =
        path.length() > MAX_DEPTH && path.chars().filter(c -> c == '/').count() >= MAX_DEPTH;
    boolean fits = !tooDeep && entries <= Listing.MAX_ENTRIES;
    if (!fits && strict) {
      throw refusal(
          top.resolve(Names.toPath(path)),
          tooDeep
              ? "is more than " + MAX_DEPTH + " folders deep"
              : "has more than " + Listing.MAX_ENTRIES + " entries of its own");
    }
    return fits;
  }

  private static FenceException refusal(Path path, String problem) {
    return new FenceException(
        FenceException.TOO_LARGE,
        Text.quoted(path) + " " + problem + ", which is the limit for a checkpoint.",
        "Exclude what can be made again, with Checkpoints.Builder.exclude or the runner's"
            + " --checkpoint-exclude, or cover a smaller folder.");
  }
}
