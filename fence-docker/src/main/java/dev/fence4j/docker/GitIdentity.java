package dev.fence4j.docker;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fence4j.internal.util.Waits;
import java.io.IOException;
import java.io.InputStream;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;

/** The name and address that the host's git would commit with, by key. */
record GitIdentity(Map<String, String> values) {
  private static final int PATIENCE_SECONDS = 5;
  private static final int MAX_ANSWER = 1 << 16;
  private static final String SECTION = "user.";
  private static final List<String> LOCATIONS =
      List.of("XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM");

  /** Asks in the directory, since a conditional include can give each project its own identity. */
  static Optional<GitIdentity> resolve(Path git, Path directory, Path home) {
    ProcessBuilder builder =
        new ProcessBuilder(
                git.toString(), "config", "--null", "--get-regexp", "^user\\.(name|email)$")
            .directory(directory.toFile())
            .redirectError(Redirect.DISCARD);
    // This JVM's variables say where the settings are only if the home is this JVM's too.
    boolean ownHome = home.toString().equals(builder.environment().get("HOME"));
    builder.environment().keySet().retainAll(ownHome ? LOCATIONS : List.of());
    builder.environment().put("HOME", home.toString());
    try {
      Process process = builder.start();
      try (InputStream out = process.getInputStream()) {
        process.getOutputStream().close();
        // An include may name a FIFO that an earlier launch left.
        Waits.uninterruptibly(() -> process.waitFor(PATIENCE_SECONDS, TimeUnit.SECONDS));
        return parse(new String(out.readNBytes(Math.min(out.available(), MAX_ANSWER)), UTF_8));
      } finally {
        process.destroyForcibly();
      }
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
