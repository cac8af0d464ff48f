package dev.fence4j.kubernetes.internal.files;

import java.util.Optional;
import dev.fence4j.internal.spi.GitJudge;
import java.util.function.Consumer;
import java.io.IOException;
import java.nio.file.Path;
import dev.fence4j.spi.Access;
import java.io.DataOutputStream;
import java.util.concurrent.BlockingQueue;
import dev.fence4j.Notice;
import java.io.DataInputStream;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import dev.fence4j.Event;
import java.io.InputStream;
import dev.fence4j.FenceException;
import java.io.BufferedInputStream;
import org.jspecify.annotations.Nullable;
import static java.nio.charset.StandardCharsets.UTF_8;
import dev.fence4j.internal.util.Text;
import java.util.stream.Stream;
import java.util.List;
import java.util.Map;
import java.util.ArrayList;
import dev.fence4j.spi.FileRules;
import java.io.OutputStream;
import java.io.BufferedOutputStream;
import java.util.concurrent.ArrayBlockingQueue;
import dev.fence4j.spi.Observer;
import dev.fence4j.undo.internal.folder.Found;
import dev.fence4j.undo.internal.tree.Names;

/** The files of one pod, from the first copy to the last return. Thread-safe. */
public final class PodFiles {
  private static final int BUFFER = 64 << 10;
  private static final int MAX_KEPT = 1_000;

  private final CopiedPaths paths;
  private final Path spool;
  private final Consumer<Event> refusals;
  private final DataInputStream in;
  private final DataOutputStream out;
  private final Inventory inventory = new Inventory();
  private final ChangeWriter writer;
  private final BlockingQueue<Notice> notices = new ArrayBlockingQueue<>(MAX_KEPT);
  private final BlockingQueue<String> failures = new ArrayBlockingQueue<>(MAX_KEPT);

  /** {@code folder} is the launch's, and the streams lead to {@code pod/files.c}. */
  public PodFiles(CopiedPaths paths, Path folder, Consumer<Event> refusals, Optional<GitJudge> git, InputStream in, OutputStream out)
      throws IOException {
    this.paths = paths;
    this.refusals = refusals;
    this.in = new DataInputStream(new BufferedInputStream(in, BUFFER));
    this.out = new DataOutputStream(new BufferedOutputStream(out, BUFFER));
    spool = folder.resolve("returned");
    writer = new ChangeWriter(new ReturnRules(paths, git.isPresent()), inventory, Found.at(folder).stat(), git);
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
        && Stream.iterate(path, at -> !at.equals(from), Path::getParent).allMatch(at -> rules.access(at) != Access.NONE);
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
    for (Path root : paths.roots()) {
      if (paths.roots().headSet(root).stream().noneMatch(root::startsWith)) {
        new FileRecord(FileRecord.ROOT, 0, 0, Names.of(root)).write(out);
      }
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

  /** Sends what Fence has put in its own folders since the last call, such as a command's certificates. */
  public synchronized void sendOwnFiles() throws IOException {
    for (Path folder : paths.own()) {
      new Upload(paths, inventory, out).add(folder);
    }
    out.flush();
  }

  /**
   * Brings back what has changed since the last call.
   *
   * @param launchId the command whose end this is
   * @throws IOException if the pod cannot be heard or believed. Nothing has then been written
   */
  public synchronized void collect(String launchId) throws IOException {
    new FileRecord(FileRecord.COLLECT, 0, paths.limit(), "").write(out);
    out.flush();
    try (Download download = new Download(spool)) {
      download.read(in, inventory, paths.limit());
      if (download.reachedLimit) {
        failures.offer(
            ("The changes pass the limit of %d bytes, so some files and all removals have not come back. In a session, delete the large"
                + " files in a later command. Or raise copyLimit on the backend's builder.").formatted(paths.limit()));
      }
      download.failures.entrySet().forEach(each -> failures.offer("The pod could not send " + describe(each)));
      if (writer.write(download, new Report(launchId)) && !download.reachedLimit) {
        FileRecord.of(FileRecord.KEEP).write(out);
      }
    }
  }

  private static String describe(Map.Entry<String, String> failure) {
    return Text.quoted(new String(failure.getKey().getBytes(ISO_8859_1), UTF_8)) + ": " + Text.printable(failure.getValue()) + ".";
  }

  public List<Notice> takeNotices() {
    List<Notice> taken = new ArrayList<>();
    notices.drainTo(taken);
    return taken;
  }

  /** Throws if some change has not come back since the last call. */
  public void checkFailures() throws FenceException {
    List<String> taken = new ArrayList<>();
    if (failures.drainTo(taken) > 0) {
      String more = taken.size() > 2 ? " And " + (taken.size() - 2) + " more." : "";
      throw new FenceException(
          FenceException.BACKEND_FAILED,
          String.join(" ", taken.subList(0, Math.min(taken.size(), 2))) + more,
          "What has not come back is lost when the pod ends.");
    }
  }

  private final class Report implements ChangeWriter.Results {
    private final String launchId;
    private @Nullable Path lastRefused;

    Report(String launchId) {
      this.launchId = launchId;
    }

    @Override
    public void refused(Path path) {
      // A refused folder stands for all that is in it.
      if (lastRefused == null || !path.startsWith(lastRefused)) {
        lastRefused = path;
        event(Event.builder(Event.WRITE, path.toString(), Event.Source.KERNEL).rule("the change was made in the pod, and did not come back").build());
      }
    }

    @Override
    public void event(Event refusal) {
      refusals.accept(refusal.toBuilder().launchId(launchId).build());
    }

    @Override
    public void conflict(Path path, String text) {
      notices.offer(Notice.of(Notice.CONFLICT, path, text));
    }

    @Override
    public void failed(Path path, IOException cause) {
      failures.offer(Text.quoted(path) + " could not be written here: " + Text.printable(cause.toString()) + ".");
    }
  }
}
