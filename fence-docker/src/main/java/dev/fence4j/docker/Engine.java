package dev.fence4j.docker;

import dev.fence4j.FenceException;
import dev.fence4j.internal.host.Programs;
import dev.fence4j.internal.host.RealPaths;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** A Docker engine, as the {@code docker} program would choose it. Immutable. */
public final class Engine {
  /** What the client needs to find its engine, by socket, TLS or ssh, and its helpers. */
  private static final List<String> VARIABLES =
      List.of(
          "DOCKER_API_VERSION",
          "DOCKER_CERT_PATH",
          "DOCKER_CONFIG",
          "DOCKER_CONTEXT",
          "DOCKER_HOST",
          "DOCKER_TLS",
          "DOCKER_TLS_VERIFY",
          "HOME",
          "SSH_AUTH_SOCK",
          "XDG_RUNTIME_DIR");

  private static final String UNIX = "unix://";
  private static final String HELPERS = "/usr/local/bin:/usr/bin:/bin";
  private static final int STATISTICS_TRIES = 3;

  private final Map<String, String> environment;
  private final Optional<Path> program;

  private Engine(Map<String, String> environment, Optional<Path> program) {
    this.environment = environment;
    this.program = program;
  }

  /** The engine of this JVM's environment and the person's Docker context. */
  public static Engine current() {
    return of(System.getenv());
  }

  /** The engine that the client would use with these variables, such as {@code DOCKER_HOST}. */
  public static Engine of(Map<String, String> environment) {
    return new Engine(Map.copyOf(environment), Optional.empty());
  }

  /**
   * The same engine, through this {@code docker} in place of the first on the host's {@code PATH}.
   */
  public Engine withProgram(Path docker) {
    return new Engine(environment, Optional.of(docker.toAbsolutePath()));
  }

  /**
   * Removes the containers of this user's JVMs that have died, and no others. Each sandbox does so
   * when it checks the backend.
   *
   * @return the names of the containers that it removed
   * @throws FenceException if the engine cannot be asked, or keeps a container
   */
  public List<String> reap() throws IOException {
    return Ownership.reap(client());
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
    Client client = client();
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

  Optional<Path> program() {
    return program;
  }

  Client client() throws FenceException {
    String searchPath = environment.getOrDefault("PATH", HELPERS);
    return client(
        program.or(() -> Programs.onPath("docker", searchPath)).orElseThrow(Remedies::noClient));
  }

  Client client(Path docker) {
    Map<String, String> variables = new TreeMap<>(environment);
    variables.keySet().retainAll(VARIABLES);
    // Not the host's PATH: a launch may be able to write one of its folders.
    variables.put("PATH", HELPERS + ":" + docker.getParent());
    return new Client(docker, Collections.unmodifiableMap(variables));
  }

  /** The client's settings, which name its engine, its plugins and its helpers. */
  Optional<Path> settingsFolder() {
    return Optional.ofNullable(environment.get("DOCKER_CONFIG"))
        .map(Path::of)
        .or(
            () ->
                Optional.ofNullable(environment.get("HOME")).map(home -> Path.of(home, ".docker")))
        .map(RealPaths::asFarAsItExists);
  }

  /** Where this engine's socket may be, and where the common engines keep theirs. */
  List<Path> sockets() {
    List<Path> sockets = new ArrayList<>();
    socketOf(environment.getOrDefault("DOCKER_HOST", "")).ifPresent(sockets::add);
    for (String run :
        List.of("/run", "/var/run", environment.getOrDefault("XDG_RUNTIME_DIR", ""))) {
      if (run.startsWith("/")) {
        List.of("docker.sock", "containerd/containerd.sock", "podman/podman.sock")
            .forEach(name -> sockets.add(Path.of(run, name)));
      }
    }
    return sockets;
  }

  static Optional<Path> socketOf(String endpoint) {
    return Optional.of(endpoint)
        .filter(text -> text.startsWith(UNIX + "/"))
        .map(text -> RealPaths.asFarAsItExists(Path.of(text.substring(UNIX.length()))));
  }
}
