package dev.fence4j.agent.internal.settings;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fence4j.Command;
import dev.fence4j.agent.internal.launch.LaunchBuilder;
import dev.fence4j.internal.host.Programs;
import dev.fence4j.internal.host.RealPaths;
import dev.fence4j.internal.host.WriteGrants;
import dev.fence4j.internal.util.Subprocess;
import dev.fence4j.shaded.jackson.core.JsonProcessingException;
import dev.fence4j.shaded.jackson.databind.JsonNode;
import dev.fence4j.shaded.jackson.databind.node.MissingNode;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The user's home, variables and programs, without any that lie where a launch may write. Tools are
 * asked for their settings outside the fence, so they must never run or read a file that the
 * project supplies.
 */
public final class UserEnvironment {
  private static final Duration TIMEOUT = Duration.ofSeconds(60);

  private final Map<String, String> variables = new HashMap<>();
  private final List<Path> untrusted;
  private final Path home;

  public UserEnvironment(Map<String, String> environment, Collection<Path> writable) {
    String named = environment.getOrDefault("HOME", "");
    home = real(Path.of(named.startsWith("/") ? named : System.getProperty("user.home", "/")));
    // A grant of the whole home is ignored here, since it would leave nothing to trust.
    Stream<Path> grants = writable.stream().map(UserEnvironment::real);
    untrusted = grants.filter(path -> !home.startsWith(path)).toList();
    environment.forEach(
        (name, value) -> {
          if (!value.isEmpty() && !(value.startsWith("/") && isUntrusted(Path.of(value)))) {
            variables.put(name, value);
          }
        });
    variables.put("HOME", home.toString());
    variables.put(
        "PATH",
        Stream.of(environment.getOrDefault("PATH", "/usr/bin:/bin").split(":"))
            .filter(folder -> folder.startsWith("/") && !isUntrusted(Path.of(folder)))
            .collect(Collectors.joining(":")));
  }

  /** Distrusts what the launch may write, its directory, and the repository that holds that. */
  public static UserEnvironment of(LaunchBuilder launch) {
    List<Path> writable = new ArrayList<>(WriteGrants.of(launch.policy.build()));
    Path directory = launch.command.directory();
    writable.add(directory);
    // Another launch may have written to the rest of the repository.
    RealPaths.upFrom(directory)
        .filter(folder -> Files.exists(folder.resolve(".git")))
        .findFirst()
        .ifPresent(writable::add);
    return new UserEnvironment(launch.run.sandbox.hostEnvironment(), writable);
  }

  public static Path real(Path path) {
    try {
      return path.toRealPath();
    } catch (IOException absent) {
      return path.toAbsolutePath().normalize();
    }
  }

  private boolean isUntrusted(Path path) {
    return untrusted.stream()
        .anyMatch(root -> path.startsWith(root) || real(path).startsWith(root));
  }

  public Path home() {
    return home;
  }

  public Map<String, String> variables() {
    return Map.copyOf(variables);
  }

  public Optional<String> variable(String name) {
    return Optional.ofNullable(variables.get(name));
  }

  /** The value that the host set on the command, or else the user's. */
  public Optional<String> variable(String name, Command command) {
    return Optional.ofNullable(command.environment().get(name))
        .or(() -> variable(name))
        .filter(value -> !value.isBlank());
  }

  /** Resolves a path from a settings file. A relative one, or {@code ~/}, starts at the home. */
  public Path path(String text) {
    return home.resolve(text.replaceFirst("^~/", ""));
  }

  /** The folder that {@code variable} names, or else the one at {@code fromHome}. */
  public Path folder(String variable, String fromHome) {
    return variable(variable)
        .filter(value -> value.startsWith("/"))
        .map(value -> real(Path.of(value)))
        .orElse(home.resolve(fromHome));
  }

  public Optional<Path> program(String name) {
    return Stream.of(variable("PATH").orElse("").split(":"))
        .flatMap(folder -> Programs.onPath(name, folder).stream())
        .filter(file -> !isUntrusted(file))
        .findFirst();
  }

  /**
   * Runs one of the user's programs and returns what it prints. It runs in {@code /}, because most
   * tools look for a project's settings from their folder upwards.
   */
  public String ask(Path program, Map<String, String> overrides, String... arguments)
      throws IOException {
    List<String> argv = Stream.concat(Stream.of(program.toString()), Stream.of(arguments)).toList();
    Subprocess.Result result;
    try {
      result = new Subprocess(argv, TIMEOUT).environment(variables).environment(overrides).run();
    } catch (IOException e) {
      throw SettingsFiles.unreadable(program, String.valueOf(e.getMessage()));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("Interrupted while waiting for " + program);
    }
    if (result.status() != 0) {
      throw SettingsFiles.unreadable(program, result.errors().strip());
    }
    return result.output();
  }

  /** As {@link #ask}, for an answer in JSON. A missing node means that it is not installed. */
  public JsonNode askJson(String name, Map<String, String> overrides, String... arguments)
      throws IOException {
    Optional<Path> program = program(name);
    if (program.isEmpty()) {
      return MissingNode.getInstance();
    }
    try {
      return SettingsFiles.parseStrictly(ask(program.get(), overrides, arguments).getBytes(UTF_8));
    } catch (JsonProcessingException e) {
      throw SettingsFiles.malformed(program.get(), "JSON", e);
    }
  }
}
