package dev.fence4j.docker.internal.engine;

import dev.fence4j.spi.Companion;
import dev.fence4j.spi.Observer;
import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.ProcessBuilder.Redirect;
import java.util.ArrayList;
import java.util.List;

/**
 * Removes a launch's container from the engine, which killing the client does not do. A watchdog
 * shell waits beside the launch, and removes the container if its input ends because the JVM has
 * died.
 */
public final class Removal implements Companion {
  private static final String WATCHDOG = "trap '' HUP INT QUIT TERM; read -r done || exec \"$@\"";

  /** Says, once the wrapper has ended, whether the engine may still have the container. */
  public interface Check {
    boolean mayRemain() throws IOException;
  }

  private final Client client;
  private final String container;
  private final Check check;

  public Removal(Client client, String container, Check check) {
    this.client = client;
    this.container = container;
    this.check = check;
  }

  @Override
  public Closeable start(Observer observer) throws IOException {
    List<String> argv = new ArrayList<>(List.of("/bin/sh", "-c", WATCHDOG, "fence-sentinel"));
    argv.addAll(client.argv(Client.removal(container)));
    Process watchdog =
        Client.prepare(argv).redirectOutput(Redirect.DISCARD).redirectErrorStream(true).start();
    return () -> {
      // If this fails, the watchdog sees its input end and tries once more.
      try (OutputStream input = watchdog.getOutputStream()) {
        if (check.mayRemain()) {
          client.remove(container);
        }
        if (watchdog.isAlive()) {
          input.write('\n');
        }
      }
    };
  }
}
