package dev.fence4j.docker.internal.container;

import dev.fence4j.FenceException;
import dev.fence4j.docker.internal.settings.Settings;
import dev.fence4j.internal.util.Log;
import dev.fence4j.internal.util.Pem;
import dev.fence4j.launcher.container.User;
import dev.fence4j.spi.Mechanism;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;

/**
 * Reads the certificates that an image trusts, with a container that has no network and no mount.
 */
public final class ImageRoots {
  private static final String SCRIPT =
      """
      for file in "$@" "$SSL_CERT_FILE" "$REQUESTS_CA_BUNDLE" "$NODE_EXTRA_CA_CERTS"; do
        if [ -f "$file" ]; then cat "$file"; echo; fi
      done
      """;

  private static final User NOBODY = new User(65_534, 65_534);

  private ImageRoots() {}

  /** As PEM. Empty if the image has none, or no shell, or the engine was not found. */
  public static String read(Mechanism found, Settings settings) {
    if (found.fact("docker").isEmpty()) {
      return "";
    }
    List<String> command = new ArrayList<>(List.of("/bin/sh", "-c", SCRIPT, "sh"));
    command.addAll(Pem.SYSTEM_FILES);
    String id = "roots-" + Long.toHexString(ThreadLocalRandom.current().nextLong());
    try {
      String image = settings.imageToRun().orElseThrow().tag();
      List<String> arguments = RunSpec.closed(id, image, NOBODY, List.of(), command).arguments();
      return settings.engine().client(Installation.of(found).docker()).call(arguments).out();
    } catch (FenceException e) {
      Log.warn("The command gets the host JVM's roots in place of the image's: " + e.problem());
      return "";
    }
  }
}
