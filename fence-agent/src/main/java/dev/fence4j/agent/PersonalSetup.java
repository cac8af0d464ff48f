package dev.fence4j.agent;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fence4j.Command;
import dev.fence4j.FenceException;
import dev.fence4j.PathRule;
import dev.fence4j.Policy;
import dev.fence4j.internal.util.Text;
import java.io.File;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The person's home, variables and tools, less whatever lies where a launch may write. Tools are
 * asked about their settings outside the fence, so a program or a settings file of the project's
 * must never be among what they run or read.
 */
final class PersonalSetup {
  private static final int PATIENCE_SECONDS = 60;

  private final Map<String, String> variables = new HashMap<>();
  private final List<Path> untrusted;
  private final Path home;

  PersonalSetup(Map<String, String> environment, Collection<Path> writable) {
    String named = environment.getOrDefault("HOME", "");
    home = real(Path.of(named.startsWith("/") ? named : System.getProperty("user.home", "/")));
    // Whoever grants the whole home has no place left that a launch cannot write.
    untrusted =
        writable.stream().map(PersonalSetup::real).filter(path -> !home.startsWith(path)).toList();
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

  /** For a launch, whose project is the repository that it starts in and what it may write. */
  static PersonalSetup of(Recipe recipe) {
    Policy policy = recipe.policy().build();
    List<Path> writable = new ArrayList<>(policy.workspaces());
    policy.pathRules().stream()
        .filter(rule -> rule.kind() == PathRule.Kind.ALLOW_WRITE)
        .forEach(rule -> writable.add(rule.path()));
    Path directory = recipe.command().directory();
    writable.add(directory);
    // Another launch may have written the rest of it.
    Stream.iterate(directory, Objects::nonNull, Path::getParent)
        .filter(folder -> Files.exists(folder.resolve(".git")))
        .findFirst()
        .ifPresent(writable::add);
    return new PersonalSetup(recipe.hostEnvironment(), writable);
  }

  static Path real(Path path) {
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

  Path home() {
    return home;
  }

  Map<String, String> variables() {
    return Map.copyOf(variables);
  }

  Optional<String> variable(String name) {
    return Optional.ofNullable(variables.get(name));
  }

  /** The value that the host set on the command, or else the person's. */
  Optional<String> variable(String name, Command command) {
    return Optional.ofNullable(command.environment().get(name))
        .or(() -> variable(name))
        .filter(value -> !value.isBlank());
  }

  /** A path as settings spell it: from the home if it starts with {@code ~/}, or is relative. */
  Path path(String text) {
    return home.resolve(text.replaceFirst("^~/", ""));
  }

  /** The folder that {@code variable} names, or else the one at {@code fromHome}. */
  Path folder(String variable, String fromHome) {
    return variable(variable)
        .filter(value -> value.startsWith("/"))
        .map(value -> real(Path.of(value)))
        .orElse(home.resolve(fromHome));
  }

  Optional<Path> program(String name) {
    return Stream.of(variable("PATH").orElse("").split(":"))
        .map(folder -> Path.of(folder, name))
        .filter(file -> file.isAbsolute() && Files.isRegularFile(file) && Files.isExecutable(file))
        .filter(file -> !isUntrusted(file))
        .findFirst();
  }

  /** What a tool prints, run in {@code /}: most look for a project from their folder upwards. */
  String ask(Path program, Map<String, String> overrides, Path scratch, String... arguments)
      throws IOException {
    List<String> argv = new ArrayList<>(List.of(program.toString()));
    argv.addAll(List.of(arguments));
    Path out = Files.createTempFile(scratch, "answer", "");
    Path err = Files.createTempFile(scratch, "errors", "");
    ProcessBuilder builder =
        new ProcessBuilder(argv)
            .directory(new File("/"))
            .redirectInput(new File("/dev/null"))
            .redirectOutput(out.toFile())
            .redirectError(err.toFile());
    builder.environment().clear();
    builder.environment().putAll(variables);
    builder.environment().putAll(overrides);
    Process process = builder.start();
    try {
      if (!process.waitFor(PATIENCE_SECONDS, TimeUnit.SECONDS)) {
        throw unreadable(program, "no answer in " + PATIENCE_SECONDS + " seconds");
      }
      if (process.exitValue() != 0) {
        throw unreadable(program, new String(Files.readAllBytes(err), UTF_8).strip());
      }
      return new String(Files.readAllBytes(out), UTF_8);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("Interrupted while waiting for " + program);
    } finally {
      process.descendants().forEach(ProcessHandle::destroyForcibly);
      process.destroyForcibly();
      // An answer may hold a registry's password.
      Files.delete(out);
      Files.delete(err);
    }
  }

  static FenceException unreadable(Path source, String cause) {
    return new FenceException(
        Run.PART_FAILED,
        "Cannot learn the settings from "
            + Text.quoted(source)
            + ": "
            + Text.quoted(Addresses.withoutLogin(cause)),
        "Correct it so that the tool works outside the fence, or leave that part out.");
  }
}
