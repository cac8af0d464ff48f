package dev.fence4j.linux.supervisor.report;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.fence4j.Event;
import dev.fence4j.Watching;
import dev.fence4j.linux.supervisor.config.EffectiveAccess;
import dev.fence4j.linux.supervisor.kernel.Call;
import dev.fence4j.linux.supervisor.kernel.Descriptor;
import dev.fence4j.linux.supervisor.kernel.Names;
import dev.fence4j.spi.Access;
import java.io.Closeable;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** Turns the broker's reports on file calls into events. Thread-safe. */
public final class FileReporter implements Closeable {
  /** Every JVM tries these paths and works without them, so they are not reported. */
  private static final List<String> NOISE =
      List.of("/tmp/hsperfdata_", "/tmp/.java_pid", "/tmp/.attach_pid");

  /** The size of {@code struct header} in {@code report.c}. A path follows it. */
  private static final int HEADER = 4 + Call.CALLER_SIZE;

  /** This enum and {@link Kind} list their constants in the order of {@code broker.h}. */
  private enum Use {
    READ,
    CHANGE,
    CHANGE_OR_MAKE,
    MAKE,
    REMOVE,
    REPLACE
  }

  private enum Kind {
    REFUSED,
    HARD_LINKED,
    NO_SPARE,
    /** The path was missing where a mount hides the host's files. */
    UNSEEN,
    /** This and the next are for Monitor, and carry no verdict. */
    SEEN,
    SEEN_ABSENT,
    ALLOWED,
    UNINSPECTABLE,
    LOST
  }

  private final EffectiveAccess access;
  private final Names names;
  private final Reporter reporter;

  /** A stream and not the descriptor, so that any thread can read it with no native call. */
  private final InputStream pipe;

  private final ByteBuffer buffer = ByteBuffer.allocate(8 << 10).order(ByteOrder.LITTLE_ENDIAN);
  private boolean closed;

  public FileReporter(Descriptor pipe, EffectiveAccess access, Names names, Reporter reporter)
      throws IOException {
    this.pipe = new FileInputStream(pipe.link());
    this.access = access;
    this.names = names;
    this.reporter = reporter;
  }

  /** Delivers the reports that have arrived. */
  @SuppressWarnings("ByteBufferBackingArray") // The buffer wraps the whole of its own array.
  public synchronized void catchUp() {
    try {
      for (int left = closed ? 0 : pipe.available(); left > 0; ) {
        int count =
            pipe.read(buffer.array(), buffer.position(), Math.min(left, buffer.remaining()));
        left -= count;
        buffer.position(buffer.position() + count).flip();
        while (buffer.remaining() >= HEADER
            && buffer.remaining() >= HEADER + buffer.getChar(buffer.position())) {
          deliverNext();
        }
        buffer.compact();
      }
    } catch (IOException e) {
      reporter.status(Watching.partial("the broker's reports could not be read: " + e));
    }
  }

  private void deliverNext() {
    int start = buffer.position();
    int length = buffer.getChar(start);
    Kind kind = Kind.values()[buffer.get(start + 2)];
    Use use = Use.values()[buffer.get(start + 3)];
    String real = ISO_8859_1.decode(buffer.slice(start + HEADER, length)).toString();
    buffer.position(start + HEADER + length);
    if (kind == Kind.UNINSPECTABLE) {
      reporter.status(Watching.partial("a process of the launch cannot be inspected"));
    } else if (kind == Kind.LOST) {
      reporter.status(Watching.partial("reports came faster than the JVM took them"));
    } else if (NOISE.stream().noneMatch(real::startsWith)
        && (kind != Kind.UNSEEN || isOnHost(real, use))) {
      boolean allowed =
          kind == Kind.ALLOWED
              || ((kind == Kind.SEEN || kind == Kind.SEEN_ABSENT)
                  && allows(names.path(real), use, kind == Kind.SEEN));
      ByteBuffer caller = buffer.slice(start + HEADER - Call.CALLER_SIZE, Call.CALLER_SIZE);
      reporter.report(
          caller, use == Use.READ ? Event.READ : Event.WRITE, real, allowed, reason(kind));
    }
  }

  private static Optional<String> reason(Kind kind) {
    return switch (kind) {
      case HARD_LINKED ->
          Optional.of(
              "it is a hard link, and a change would also reach its other name outside; replace it"
                  + " with a copy");
      case NO_SPARE ->
          Optional.of(
              "a hidden path lies beneath this folder, so few new programs can run in it; use"
                  + " TMPDIR");
      default -> Optional.empty();
    };
  }

  /** Whether the call would have got further with the host's own files. */
  private boolean isOnHost(String real, Use use) {
    boolean makes = use == Use.MAKE || use == Use.REPLACE;
    return names.path(makes ? Names.parent(real) + "/" : real).toFile().exists();
  }

  private boolean allows(Path path, Use use, boolean exists) {
    if (use == Use.CHANGE_OR_MAKE || use == Use.MAKE || use == Use.REPLACE) {
      access.creating(path, exists);
    }
    Access granted = access.access(path);
    Path folder = path.getParent();
    return switch (use) {
      case READ -> granted != Access.NONE;
      case CHANGE, CHANGE_OR_MAKE, MAKE -> granted == Access.WRITE;
      case REMOVE, REPLACE ->
          granted == Access.WRITE
              && folder != null
              && access.takesNames(folder)
              && !access.pins(path);
    };
  }

  @Override
  public synchronized void close() throws IOException {
    try (pipe) {
      catchUp();
    } finally {
      closed = true;
    }
  }
}
