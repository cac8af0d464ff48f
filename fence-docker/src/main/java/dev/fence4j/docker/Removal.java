package dev.fence4j.docker;

import dev.fence4j.spi.Companion;
import dev.fence4j.spi.Observer;
import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.ProcessBuilder.Redirect;
import java.util.ArrayList;
import java.util.List;

/**
 * The duty to remove one container from the engine, which killing its client does not do. A shell
 * waits beside the launch, and takes the duty over if its input ends because the JVM has died.
 */
final class Removal implements Companion {
  private static final String SENTINEL = "trap '' HUP INT QUIT TERM; read -r done || exec \"$@\"";

  /** Says, once the wrapper has ended, whether the engine may still have the container. */
  interface Evidence {
    boolean mayRemain() throws IOException;
  }

  private final Client client;
  private final String container;
  private final Evidence evidence;

  Removal(Client client, String container, Evidence evidence) {
    this.client = client;
    this.container = container;
    this.evidence = evidence;
  }

  @Override
  public Closeable start(Observer observer) throws IOException {
    List<String> argv = new ArrayList<>(List.of("/bin/sh", "-c", SENTINEL, "fence-sentinel"));
    argv.addAll(client.argv(Client.removal(container)));
    Process sentinel =
        client.prepare(argv).redirectOutput(Redirect.DISCARD).redirectErrorStream(true).start();
    return () -> {
      // After a failure here, the end of its input has the sentinel try once more.
      try (OutputStream orders = sentinel.getOutputStream()) {
        if (evidence.mayRemain()) {
          client.remove(container);
        }
        if (sentinel.isAlive()) {
          orders.write('\n');
        }
      }
    };
  }
}
