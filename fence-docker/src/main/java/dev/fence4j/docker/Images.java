package dev.fence4j.docker;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.fence4j.FenceException;
import dev.fence4j.docker.internal.engine.Remedies;
import dev.fence4j.docker.internal.image.Dockerfiles;
import dev.fence4j.docker.internal.image.FolderLock;
import dev.fence4j.docker.internal.image.Image;
import dev.fence4j.docker.internal.image.ImageBuild;
import dev.fence4j.internal.host.RealPaths;
import dev.fence4j.internal.util.Daemons;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/**
 * A Dockerfile that the user can edit, and the images built from it. Immutable; its state is in its
 * folder, which several JVMs may share. Keep that folder outside every write grant.
 */
public final class Images {
  /** Raising it replaces every older Dockerfile, even an edited one. */
  private static final int GENERATION = 1;

  final Dockerfiles dockerfiles;
  final Engine engine;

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
   * Uses the host's own default Dockerfile. A changed default upgrades untouched copies. A higher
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

  /** Returns the file to edit, after writing or upgrading it if needed. */
  public Path dockerfile() throws IOException {
    try (FolderLock lock = lockDockerfile()) {
      dockerfiles.update();
      return dockerfiles.file();
    }
  }

  /**
   * Replaces the Dockerfile with the user's text. Launches keep their image until {@link #build}.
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
    String tag = Image.tagOf(dockerfiles.current());
    String toRun = Image.lastBuilt(dockerfiles).orElse(tag);
    Optional<Instant> built = new ImageBuild(engine.config.client()).created(toRun);
    return new ImageStatus(tag, built.map(time -> toRun), built, dockerfiles.isEdited());
  }

  /**
   * Builds the Dockerfile's image on another thread, unless the engine has it. Builds of one tag
   * run one at a time. Launches use the previous image until the build succeeds.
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

  private CompletableFuture<ImageStatus> start(boolean refresh, Consumer<String> log) {
    CompletableFuture<ImageStatus> result = new CompletableFuture<>();
    Daemons.start(
        "fence-docker",
        () -> {
          try {
            result.complete(buildNow(refresh, log, result));
          } catch (IOException | RuntimeException | Error e) {
            result.completeExceptionally(e);
          }
        });
    return result;
  }

  private ImageStatus buildNow(boolean refresh, Consumer<String> log, CompletableFuture<?> wanted)
      throws IOException {
    dockerfile();
    String text = dockerfiles.current();
    String tag = Image.tagOf(text);
    ImageBuild build = new ImageBuild(engine.config.client());
    Optional<Instant> before = build.created(tag);
    try (FolderLock lock =
        FolderLock.take(dockerfiles.folder(), tag.substring(tag.indexOf(':') + 1))) {
      Optional<Instant> now = build.created(tag);
      if (!wanted.isDone() && (now.isEmpty() || (refresh && now.equals(before)))) {
        List<String> options =
            refresh ? build.refreshOptions(text, dockerfiles.shipped()) : List.of();
        build.run(text, tag, options, log, wanted);
      }
      // A slow build of an older text must not displace the image of the present one.
      if (!wanted.isDone()
          && (Image.lastBuilt(dockerfiles).isEmpty()
              || tag.equals(Image.tagOf(dockerfiles.current())))) {
        Image.recordBuilt(dockerfiles, tag);
      }
    }
    return status();
  }
}
