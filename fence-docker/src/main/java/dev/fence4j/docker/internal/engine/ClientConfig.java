package dev.fence4j.docker.internal.engine;

import dev.fence4j.FenceException;
import dev.fence4j.internal.host.Programs;
import dev.fence4j.internal.host.RealPaths;
import dev.fence4j.internal.util.Text;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/**
 * How the {@code docker} client is found, and how it finds its engine.
 *
 * @param program the client to use in place of the first on the {@code PATH}
 */
public record ClientConfig(Map<String, String> environment, Optional<Path> program) {
  /** What the client needs to find its engine, by socket, TLS or ssh, and its helpers. */
  private static final List<String> VARIABLES =
      Text.words(
          """
          DOCKER_API_VERSION DOCKER_CERT_PATH DOCKER_CONFIG DOCKER_CONTEXT DOCKER_HOST
          DOCKER_TLS DOCKER_TLS_VERIFY HOME SSH_AUTH_SOCK XDG_RUNTIME_DIR
          """);

  private static final String UNIX = "unix://";
  private static final String HELPERS = "/usr/local/bin:/usr/bin:/bin";

  public Client client() throws FenceException {
    String searchPath = environment.getOrDefault("PATH", HELPERS);
    return client(
        program.or(() -> Programs.onPath("docker", searchPath)).orElseThrow(Remedies::noClient));
  }

  public Client client(Path docker) {
    Map<String, String> variables = new TreeMap<>(environment);
    variables.keySet().retainAll(VARIABLES);
    // Not the host's PATH: a launch may be able to write one of its folders.
    variables.put("PATH", HELPERS + ":" + docker.getParent());
    return new Client(docker, Collections.unmodifiableMap(variables));
  }

  /** The client's settings, which name its engine, its plugins and its helpers. */
  public Optional<Path> settingsFolder() {
    Optional<Path> chosen = Optional.ofNullable(environment.get("DOCKER_CONFIG")).map(Path::of);
    Optional<String> home = Optional.ofNullable(environment.get("HOME"));
    return chosen.or(() -> home.map(at -> Path.of(at, ".docker"))).map(RealPaths::asFarAsItExists);
  }

  /** Where this engine's socket may be, and where the common engines keep theirs. */
  public List<Path> sockets() {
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

  public static Optional<Path> socketOf(String endpoint) {
    return Optional.of(endpoint)
        .filter(text -> text.startsWith(UNIX + "/"))
        .map(text -> RealPaths.asFarAsItExists(Path.of(text.substring(UNIX.length()))));
  }
}
