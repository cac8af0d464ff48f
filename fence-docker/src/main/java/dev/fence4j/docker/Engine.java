package dev.fence4j.docker;

import dev.fence4j.FenceException;
import dev.fence4j.docker.internal.container.RunSpec;
import dev.fence4j.docker.internal.engine.Client;
import dev.fence4j.docker.internal.engine.ClientConfig;
import dev.fence4j.docker.internal.engine.Ownership;
import dev.fence4j.docker.internal.engine.Remedies;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** A Docker engine, as the {@code docker} program would choose it. Immutable. */
public final class Engine {
  private static final int STATISTICS_TRIES = 3;

  final ClientConfig config;

  private Engine(ClientConfig config) {
    this.config = config;
  }

  /** The engine of this JVM's environment and the user's Docker context. */
  public static Engine current() {
    return of(System.getenv());
  }

  /** The engine that the client would use with these variables, such as {@code DOCKER_HOST}. */
  public static Engine of(Map<String, String> environment) {
    return new Engine(new ClientConfig(Map.copyOf(environment), Optional.empty()));
  }

  /** The same engine, through this {@code docker} and not the first on the {@code PATH}. */
  public Engine withProgram(Path docker) {
    return new Engine(new ClientConfig(config.environment(), Optional.of(docker.toAbsolutePath())));
  }

  /**
   * Removes the containers of this user's JVMs that have died, and no others. Each sandbox does so
   * when it checks the backend.
   *
   * @return the names of the containers that it removed
   * @throws FenceException if the engine cannot be asked, or keeps a container
   */
  public List<String> reap() throws IOException {
    return Ownership.reap(config.client());
  }

  /**
   * Samples these launches in one query, which takes the engine about two seconds.
   *
   * @param launchIds from {@code Plan.launchId}
   * @return by launch id; a launch is left out if it has ended, has only just begun, or the engine
   *     had no figures for it in time
   * @throws FenceException if the engine cannot be asked
   */
  public Map<String, Usage> usage(Collection<String> launchIds) throws IOException {
    if (launchIds.isEmpty()) {
      return Map.of();
    }
    // Asked for by name, one container that has gone would fail the whole batch.
    List<String> query = List.of("stats", "--no-stream", "--format", Usage.FORMAT);
    Client client = config.client();
    Client.Reply reply = client.call(query);
    for (int tries = 1; reply.status() != 0; tries++) {
      if (tries == STATISTICS_TRIES) {
        throw Remedies.forFailure(reply.err());
      }
      reply = client.call(query);
    }
    Map<String, Usage> byContainer = Usage.parse(reply.out());
    Map<String, Usage> found = new HashMap<>();
    for (String id : launchIds) {
      Optional.ofNullable(byContainer.get(RunSpec.nameOf(id))).ifPresent(use -> found.put(id, use));
    }
    return Map.copyOf(found);
  }
}
