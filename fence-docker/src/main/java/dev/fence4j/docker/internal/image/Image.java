package dev.fence4j.docker.internal.image;

import dev.fence4j.FenceException;
import dev.fence4j.internal.util.Text;
import java.io.IOException;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The image that a launch runs, and whether its Dockerfile has changed since it was built. */
public record Image(String tag, boolean stale) {
  private static final String REPOSITORY = "fence-sandbox:";
  private static final int TAG_DIGITS = 16;
  private static final String FORMAT = "fence-image 1\n";
  private static final Pattern RECORD = Pattern.compile(FORMAT + "(" + REPOSITORY + "[0-9a-f]+)\n");

  /** Reads only the Dockerfile's folder, so that a launch need not ask the engine. */
  public static Image of(Dockerfiles dockerfiles) throws FenceException {
    try {
      String tag = tagOf(dockerfiles.current());
      String built = lastBuilt(dockerfiles).orElse(tag);
      return new Image(built, !built.equals(tag));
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

  public static Optional<String> lastBuilt(Dockerfiles dockerfiles) throws IOException {
    Optional<String> text = Dockerfiles.read(dockerfiles.folder().resolve("built"));
    return text.map(RECORD::matcher).filter(Matcher::matches).map(found -> found.group(1));
  }

  public static void recordBuilt(Dockerfiles dockerfiles, String tag) throws IOException {
    Dockerfiles.write(dockerfiles.folder().resolve("built"), FORMAT + tag + "\n");
  }

  public static String tagOf(String dockerfile) {
    return REPOSITORY + Dockerfiles.digest(dockerfile).substring(0, TAG_DIGITS);
  }
}
