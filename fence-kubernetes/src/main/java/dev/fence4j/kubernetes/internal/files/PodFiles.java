package dev.fence4j.kubernetes.internal.files;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fence4j.FenceException;
import dev.fence4j.internal.host.RealPaths;
import dev.fence4j.internal.spi.GitJudge;
import dev.fence4j.internal.util.Text;
import dev.fence4j.spi.Access;
import dev.fence4j.spi.FileRules;
import dev.fence4j.undo.internal.folder.Found;
import dev.fence4j.undo.internal.tree.Names;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** The files of one pod, from the first copy to the last return. Thread-safe. */
public final class PodFiles {
  private static final int BUFFER = 64 << 10;
  private static final Duration STALLED = Duration.ofSeconds(10);

  private final CopiedPaths paths;
  private final Path spool;
  private final DataInputStream in;
  private final DataOutputStream out;
  private final Inventory inventory = new Inventory();
  private final ChangeWriter writer;
  private volatile boolean isWriting;
  private volatile long progressAt = System.nanoTime() - STALLED.toNanos();

  /** {@code folder} is the launch's, and the streams lead to {@code pod/files.c}. */
  public PodFiles(
      CopiedPaths paths, Path folder, Optional<GitJudge> git, InputStream in, OutputStream out)
      throws IOException {
    this.paths = paths;
    this.in = new DataInputStream(new BufferedInputStream(new Metered(in), BUFFER));
    this.out = new DataOutputStream(new BufferedOutputStream(out, BUFFER));
    spool = folder.resolve("returned");
    writer =
        new ChangeWriter(
            new ReturnRules(paths, git.isPresent()), inventory, Found.at(folder).stat(), git);
  }

  /** Refuses grants that are too large, before there is a pod. */
  public static void checkSize(CopiedPaths paths) throws IOException {
    sendRoots(new Upload(paths, new Inventory(), null), paths);
  }

  private static void sendRoots(Upload upload, CopiedPaths paths) throws IOException {
    List<Path> sent = new ArrayList<>();
    for (Path root : paths.roots()) {
      // A walk from above has come here, unless a hidden folder lies between.
      if (sent.stream().noneMatch(above -> isReached(root, above, paths.rules()))) {
        upload.add(root);
        sent.add(root);
      }
    }
  }

  private static boolean isReached(Path path, Path from, FileRules rules) {
    return path.startsWith(from)
        && Stream.iterate(path, at -> !at.equals(from), Path::getParent)
            .allMatch(at -> rules.access(at) != Access.NONE);
  }

  /** Returns once the pod has written everything. */
  public synchronized void send() throws IOException {
    for (Path folder : paths.folders()) {
      new FileRecord(FileRecord.FOLDER, 0755, 0, Names.of(folder)).write(out);
    }
    for (Map.Entry<Path, byte[]> file : paths.generated().entrySet()) {
      new FileRecord(FileRecord.FILE, 0644, 0, Names.of(file.getKey())).write(out);
      try (OutputStream chunks = FileRecord.chunks(out)) {
        chunks.write(file.getValue());
      }
    }
    sendRoots(new Upload(paths, inventory, out), paths);
    sendOwnFiles();
    for (Path root : RealPaths.outermost(paths.roots())) {
      new FileRecord(FileRecord.ROOT, 0, 0, Names.of(root)).write(out);
    }
    FileRecord.of(FileRecord.BEGIN).write(out);
    out.flush();
    try (Download answer = new Download(spool)) {
      answer.read(in, inventory, 0);
      if (!answer.failures.isEmpty()) {
        throw new FenceException(
            FenceException.BAD_PATH,
            "The pod cannot write " + describe(answer.failures.entrySet().iterator().next()),
            "Use an image in which that path is free, on a node that has room.");
      }
    }
  }

  /**
   * Sends what Fence has put in its own folders since the last call, such as a command's
   * certificates.
   */
  public synchronized void sendOwnFiles() throws IOException {
    for (Path folder : paths.own()) {
      new Upload(paths, inventory, out).add(folder);
    }
    out.flush();
  }

  /**
   * Brings back what has changed since the last call.
   *
   * @throws IOException if the pod cannot be heard or believed. Nothing has then been written
   */
  public synchronized void collect(Report report) throws IOException {
    new FileRecord(FileRecord.COLLECT, 0, paths.limit(), "").write(out);
    out.flush();
    try (Download download = new Download(spool)) {
      download.read(in, inventory, paths.limit());
      if (download.reachedLimit) {
        report.failed(
            ("The changes pass the limit of %d bytes, so some files and all removals have not come"
                    + " back. In a session, delete the large files in a later command. Or raise"
                    + " copyLimit on the backend's builder.")
                .formatted(paths.limit()));
      }
      download
          .failures
          .entrySet()
          .forEach(each -> report.failed("The pod could not send " + describe(each)));
      isWriting = true;
      if (writer.write(download, report) && !download.reachedLimit) {
        FileRecord.of(FileRecord.KEEP).write(out);
      }
    } finally {
      isWriting = false;
    }
  }

  private static String describe(Map.Entry<String, String> failure) {
    return Text.quoted(new String(failure.getKey().getBytes(ISO_8859_1), UTF_8))
        + ": "
        + Text.printable(failure.getValue())
        + ".";
  }

  /** Whether files are coming back, at some kilobytes a second or more. */
  public boolean isReturning() {
    return isWriting || System.nanoTime() - progressAt < STALLED.toNanos();
  }

  private final class Metered extends FilterInputStream {
    private long count;

    Metered(InputStream in) {
      super(in);
    }

    @Override
    public int read(byte[] bytes, int offset, int length) throws IOException {
      int read = super.read(bytes, offset, length);
      count += read;
      if (count >= BUFFER) {
        count = 0;
        progressAt = System.nanoTime();
      }
      return read;
    }
  }
}
