package dev.fence4j.agent;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.fence4j.FenceException;
import dev.fence4j.agent.internal.launch.LaunchBuilder;
import dev.fence4j.agent.internal.launch.PartFailures;
import dev.fence4j.agent.internal.launch.RunState;
import dev.fence4j.internal.util.Text;
import dev.fence4j.internal.util.Trees;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Copies of files that the user dropped or pasted. A launch that has this part can read them at the
 * same paths as the host, even those that are staged after it started. They are removed when the
 * run closes. Thread-safe.
 */
public final class Attachments extends Part {
  private static final int MAX_NAME = 200;

  private final RunState run;
  private final Path folder;
  private final AtomicLong count = new AtomicLong();

  private Attachments(RunState run, Path folder) {
    this.run = run;
    this.folder = folder;
  }

  /** Makes an empty set, in the run's folder. */
  public static Attachments open(Run run) throws FenceException {
    try {
      return new Attachments(run.state, run.state.newFolder("attachments"));
    } catch (IOException e) {
      throw PartFailures.of("Cannot make the folder for attachments", e);
    }
  }

  /**
   * Copies a dropped file, and returns the path to give the agent.
   *
   * @throws FenceException for a folder or a special file; or for a link, which the agent may have
   *     pointed at a secret
   */
  public Path stage(Path file) throws IOException {
    if (!Files.isRegularFile(file, NOFOLLOW_LINKS)) {
      throw new FenceException(
          FenceException.BAD_PATH,
          "Cannot attach " + Text.quoted(file) + ": it is missing, a link or not a regular file.",
          "Give the real path of one file.");
    }
    try (InputStream in = Files.newInputStream(file, NOFOLLOW_LINKS)) {
      return stage(String.valueOf(file.getFileName()), in);
    }
  }

  /** Saves pasted bytes under a name such as {@code paste.png}, and returns the path. */
  public Path stage(String name, byte[] content) throws IOException {
    return stage(name, new ByteArrayInputStream(content));
  }

  private Path stage(String name, InputStream content) throws IOException {
    run.checkOpen();
    Path own = Files.createDirectory(folder.resolve(Long.toString(count.incrementAndGet())));
    Path staged = own.resolve(safeName(name));
    try {
      Files.copy(content, staged);
      return Files.setPosixFilePermissions(staged, PosixFilePermissions.fromString("r--------"));
    } catch (IOException e) {
      Trees.delete(own);
      throw e;
    }
  }

  /** The path will be typed into a terminal. A long name keeps its end, with the extension. */
  private static String safeName(String name) {
    String plain = name.replaceAll("[^A-Za-z0-9._-]", "_");
    plain = plain.substring(Math.max(0, plain.length() - MAX_NAME));
    return plain.matches("\\.*") ? "attachment" : plain;
  }

  @Override
  void addTo(LaunchBuilder launch) {
    run.checkSame(launch.run, "attachments");
    launch.policy.allowRead(folder, "attachments").denyWrite(folder, "attachments");
  }
}
