package dev.fence4j.docker;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.fence4j.FenceException;
import dev.fence4j.internal.host.RealPaths;
import dev.fence4j.internal.util.Text;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A Dockerfile that the person can edit, and the images built from it. Immutable; its state is in
 * its folder, which several JVMs may share. Keep that folder outside every write grant.
 */
public final class Images {
  /** Raise it only when no older Dockerfile may stay, edited or not. */
  private static final int GENERATION = 1;

  private static final String REPOSITORY = "fence-sandbox:";
  private static final int TAG_DIGITS = 16;
  private static final String FORMAT = "fence-image 1\n";
  private static final Pattern RECORD = Pattern.compile(FORMAT + "(" + REPOSITORY + "[0-9a-f]+)\n");

  private final Dockerfiles dockerfiles;
  private final Engine engine;

  private Images(Dockerfiles dockerfiles, Engine engine) {
    this.dockerfiles = dockerfiles;
    this.engine = engine;
  }

  /**
   * The images of the Dockerfile in {@code folder}, which starts as Fence's default: the common
   * agents, git, gh and glab. Nothing is written yet.
   */
  public static Images in(Path folder, Engine engine) {
    try (InputStream in = requireNonNull(Images.class.getResourceAsStream("Dockerfile"))) {
      String text = Dockerfiles.normalised(new String(in.readAllBytes(), UTF_8));
      return new Images(
          new Dockerfiles(RealPaths.asFarAsItExists(folder), text, GENERATION), engine);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /**
   * With a default of the host's own. A changed default upgrades untouched copies. A higher
   * generation resets edited ones too, and keeps each as {@code Dockerfile.backup-N}.
   *
   * @throws IllegalArgumentException if the text has no {@code FROM} line, or the generation is
   *     below 1
   */
  public Images withDefault(String dockerfile, int generation) {
    if (generation < 1 || generation > 999_999_999) {
      throw Remedies.invalid("generation", generation, "count from 1");
    }
    return new Images(
        new Dockerfiles(dockerfiles.folder(), checked(dockerfile), generation), engine);
  }

  private static String checked(String dockerfile) {
    if (ImageBuild.bases(dockerfile).isEmpty() || dockerfile.contains("\0")) {
      throw Remedies.invalid("Dockerfile", dockerfile, "give text with a FROM line");
    }
    return Dockerfiles.normalised(dockerfile);
  }

  /** The file to edit, having first been written or upgraded if that is due. */
  public Path dockerfile() throws IOException {
    try (FolderLock lock = lockDockerfile()) {
      dockerfiles.update();
      return dockerfiles.file();
    }
  }

  /**
   * Replaces the Dockerfile with the person's text. Launches keep their image until {@link #build}.
   *
   * @throws IllegalArgumentException if the text has no {@code FROM} line
   */
  public void save(String dockerfile) throws IOException {
    String text = checked(dockerfile);
    try (FolderLock lock = lockDockerfile()) {
      dockerfiles.update();
      Dockerfiles.write(dockerfiles.file(), text);
    }
  }

  /** Goes back to the default, keeping an edited file as {@code Dockerfile.backup-N}. */
  public void reset() throws IOException {
    try (FolderLock lock = lockDockerfile()) {
      dockerfiles.reset();
    }
  }

  private FolderLock lockDockerfile() throws IOException {
    return FolderLock.take(dockerfiles.folder(), "Dockerfile");
  }

  /**
   * Asks the engine, and changes nothing.
   *
   * @throws FenceException if the engine cannot be asked, or the Dockerfile is not text
   */
  public ImageStatus status() throws IOException {
    String tag = tagOf(dockerfiles.current());
    String toRun = recorded().orElse(tag);
    Optional<Instant> built = ImageBuild.created(engine.client(), toRun);
    return new ImageStatus(tag, built.map(time -> toRun), built, dockerfiles.isEdited());
  }

  /**
   * Builds the Dockerfile's image on another thread, unless the engine has it. Builds of one tag
   * take turns. Launches go on using the image before it until it is done, and if it fails.
   *
   * @param log gets each line of the build's output as it comes
   * @return a future that fails with a {@link FenceException}; cancelling it ends the build
   */
  public CompletableFuture<ImageStatus> build(Consumer<String> log) {
    return start(false, log);
  }

  /**
   * As {@link #build}, but with no cache and a new pull of the base, which is what updates the
   * agents. A refresh that had to wait for another does not repeat it.
   */
  public CompletableFuture<ImageStatus> refresh(Consumer<String> log) {
    return start(true, log);
  }

  private CompletableFuture<ImageStatus> start(boolean afresh, Consumer<String> log) {
    CompletableFuture<ImageStatus> result = new CompletableFuture<>();
    Client.inBackground(
        () -> {
          try {
            result.complete(buildNow(afresh, log, result));
          } catch (IOException | RuntimeException | Error e) {
            result.completeExceptionally(e);
          }
        });
    return result;
  }

  private ImageStatus buildNow(boolean afresh, Consumer<String> log, CompletableFuture<?> wanted)
      throws IOException {
    dockerfile();
    String text = dockerfiles.current();
    String tag = tagOf(text);
    Client client = engine.client();
    Optional<Instant> before = ImageBuild.created(client, tag);
    try (FolderLock turn =
        FolderLock.take(dockerfiles.folder(), tag.substring(REPOSITORY.length()))) {
      Optional<Instant> now = ImageBuild.created(client, tag);
      if (!wanted.isDone() && (now.isEmpty() || (afresh && now.equals(before)))) {
        List<String> options =
            afresh ? ImageBuild.afresh(client, text, dockerfiles.shipped()) : List.of();
        ImageBuild.run(client, text, tag, options, log, wanted);
      }
      // A slow build of an older text must not displace the image of the present one.
      if (!wanted.isDone() && (recorded().isEmpty() || tag.equals(tagOf(dockerfiles.current())))) {
        Dockerfiles.write(recordFile(), FORMAT + tag + "\n");
      }
    }
    return status();
  }

  Path folder() {
    return dockerfiles.folder();
  }

  Engine engine() {
    return engine;
  }

  /** From the folder alone, so that a launch asks the engine nothing more. */
  HostFacts.Image toRun() throws FenceException {
    try {
      String tag = tagOf(dockerfiles.current());
      String built = recorded().orElse(tag);
      return new HostFacts.Image(built, !built.equals(tag));
    } catch (FenceException e) {
      throw e;
    } catch (IOException e) {
      throw new FenceException(
          FenceException.BAD_PATH,
          "Cannot read " + Text.quoted(dockerfiles.folder()) + ": " + Text.quoted(e),
          "Check its permissions.",
          e);
    }
  }

  private Path recordFile() {
    return dockerfiles.folder().resolve("built");
  }

  private Optional<String> recorded() throws IOException {
    return Dockerfiles.read(recordFile())
        .map(RECORD::matcher)
        .filter(Matcher::matches)
        .map(m -> m.group(1));
  }

  private static String tagOf(String dockerfile) {
    return REPOSITORY + Dockerfiles.digest(dockerfile).substring(0, TAG_DIGITS);
  }
}
