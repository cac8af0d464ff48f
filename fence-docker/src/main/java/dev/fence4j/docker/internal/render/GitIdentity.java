package dev.fence4j.docker.internal.render;

import dev.fence4j.internal.util.Subprocess;
import dev.fence4j.internal.util.Text;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** The name and address that the host's git would commit with, by key. */
record GitIdentity(Map<String, String> values) {
  /** An include may name a FIFO that an earlier launch left, and git would wait on it for ever. */
  private static final Duration TIMEOUT = Duration.ofSeconds(5);

  private static final int MAX_ANSWER = 1 << 16;
  private static final String SECTION = "user.";
  private static final List<String> LOCATIONS =
      Text.words("HOME XDG_CONFIG_HOME GIT_CONFIG_GLOBAL GIT_CONFIG_SYSTEM GIT_CONFIG_NOSYSTEM");

  /** Asks in the directory, since a conditional include can give each project its own identity. */
  static Optional<GitIdentity> resolve(Path git, Path directory, Path home) {
    Map<String, String> variables = new HashMap<>(System.getenv());
    // This JVM's variables locate git's settings only if the launch uses this JVM's home.
    boolean ownHome = home.toString().equals(variables.put("HOME", home.toString()));
    variables.keySet().retainAll(ownHome ? LOCATIONS : List.of("HOME"));
    List<String> argv =
        List.of(git.toString(), "config", "--null", "--get-regexp", "^user\\.(name|email)$");
    try {
      Subprocess query = new Subprocess(argv, TIMEOUT).directory(directory).environment(variables);
      return parse(query.maxOutput(MAX_ANSWER).runUninterruptibly().output());
    } catch (IOException cannotAsk) {
      return Optional.empty();
    }
  }

  private static Optional<GitIdentity> parse(String answer) {
    Map<String, String> values = new TreeMap<>();
    for (String setting : answer.split("\0", -1)) {
      String[] pair = setting.split("\n", 2);
      if (pair.length == 2 && pair[0].startsWith(SECTION)) {
        values.put(pair[0].substring(SECTION.length()), pair[1]);
      }
    }
    values.values().removeIf(String::isBlank);
    return values.isEmpty() ? Optional.empty() : Optional.of(new GitIdentity(values));
  }

  boolean isComplete() {
    return values.containsKey("name") && values.containsKey("email");
  }

  /** A git configuration file in which each value stays text. */
  String config() {
    StringBuilder text = new StringBuilder("[user]\n");
    values.forEach(
        (key, value) -> {
          String escaped = value.replace("\\", "\\\\").replace("\"", "\\\"").replace("\n", "\\n");
          text.append('\t').append(key).append(" = \"").append(escaped).append("\"\n");
        });
    return text.toString();
  }
}
