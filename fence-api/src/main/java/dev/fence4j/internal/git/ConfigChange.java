package dev.fence4j.internal.git;

import dev.fence4j.internal.workspace.GitConfig;
import dev.fence4j.internal.workspace.GitConfig.Line;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * Applies the allowed part of a launch's change to a git configuration file. The result has the
 * earlier text and newly written lines, and none of the launch's own text, so it does not matter
 * whether git would have parsed that differently. Each character stands for one byte.
 *
 * @param dropped the keys whose change was not applied
 */
record ConfigChange(String text, List<String> dropped) {
  private static final Pattern NEEDS_QUOTES = Pattern.compile("(?s) .*|.* |.*[#;].*");

  /** The launch may not change the {@code kept} keys at all. Empty if either text is malformed. */
  static Optional<ConfigChange> of(
      String before, String wanted, AllowedSettings allowed, Set<String> kept) {
    GitConfig earlier = new GitConfig(before);
    GitConfig proposed = new GitConfig(wanted);
    if (!earlier.isWellFormed() || !proposed.isWellFormed()) {
      return Optional.empty();
    }
    Map<String, List<Line>> old = byKey(earlier);
    Map<String, List<Line>> fresh = byKey(proposed);
    Map<String, List<Line>> changes = new LinkedHashMap<>();
    List<String> dropped = new ArrayList<>();
    Set<String> keys = new LinkedHashSet<>(fresh.keySet());
    keys.addAll(old.keySet());
    for (String key : keys) {
      List<Line> from = old.getOrDefault(key, List.of());
      Set<Optional<String>> known = new HashSet<>(values(from));
      List<Line> to = new ArrayList<>(fresh.getOrDefault(key, List.of()));
      to.removeIf(line -> !known.contains(value(line)) && allowed.isNeedless(line));
      if (values(from).equals(values(to))) {
        continue;
      }
      boolean safe =
          !kept.contains(key)
              && from.stream().allMatch(allowed::mayRemove)
              && to.stream().allMatch(line -> known.contains(value(line)) || allowed.mayAdd(line));
      if (safe) {
        changes.put(key, to);
      } else {
        dropped.add(key);
      }
    }
    String text = changes.isEmpty() ? before : apply(before, earlier, changes);
    changes.forEach(old::put);
    old.values().removeIf(List::isEmpty);
    // An odd earlier text, such as one that ends in a backslash, could swallow a new line.
    return Optional.of(new ConfigChange(text, dropped))
        .filter(change -> valuesByKey(byKey(new GitConfig(text))).equals(valuesByKey(old)));
  }

  /** The keys of the remotes' addresses. */
  static Set<String> remotesIn(String text) {
    return new GitConfig(text)
        .lines().stream()
            .filter(line -> line.pattern().equals("remote.*.url"))
            .map(Line::key)
            .collect(Collectors.toSet());
  }

  static String without(String text, String key) {
    return apply(text, new GitConfig(text), Map.of(key, List.of()));
  }

  private static Map<String, List<Line>> byKey(GitConfig config) {
    Map<String, List<Line>> lines = new LinkedHashMap<>();
    for (Line line : config.lines()) {
      if (!line.name().isEmpty()) {
        lines.computeIfAbsent(line.key(), key -> new ArrayList<>()).add(line);
      }
    }
    return lines;
  }

  private static Map<String, List<Optional<String>>> valuesByKey(Map<String, List<Line>> lines) {
    Map<String, List<Optional<String>>> values = new HashMap<>();
    lines.forEach((key, all) -> values.put(key, values(all)));
    return values;
  }

  private static List<Optional<String>> values(List<Line> lines) {
    return lines.stream().map(ConfigChange::value).toList();
  }

  private static Optional<String> value(Line line) {
    return Optional.ofNullable(line.value());
  }

  /** Puts each changed key at the end of its section, and keeps all else as it was written. */
  private static String apply(String before, GitConfig earlier, Map<String, List<Line>> changes) {
    Map<String, StringBuilder> added = new LinkedHashMap<>();
    changes.values().stream()
        .flatMap(List::stream)
        .forEach(
            line ->
                added
                    .computeIfAbsent(line.section(), key -> new StringBuilder())
                    .append(write(line)));
    Map<String, Line> last = new HashMap<>();
    Set<String> emptied = new HashSet<>();
    Set<String> inUse = new HashSet<>(added.keySet());
    for (Line line : earlier.lines()) {
      last.put(line.section(), line);
      if (!line.name().isEmpty()) {
        (changes.containsKey(line.key()) ? emptied : inUse).add(line.section());
      }
    }
    emptied.removeAll(inUse);
    StringBuilder text = new StringBuilder();
    int copied = 0;
    for (Line line : earlier.lines()) {
      boolean goes = changes.containsKey(line.key()) || emptied.contains(line.section());
      text.append(before, copied, goes ? line.start() : line.end());
      copied = line.end();
      if (line.equals(last.get(line.section())) && added.containsKey(line.section())) {
        onNewLine(text).append(added.remove(line.section()));
      } else if (goes) {
        onNewLine(text);
      }
    }
    text.append(before, copied, before.length());
    added.forEach((section, lines) -> onNewLine(text).append(header(section)).append(lines));
    return text.toString();
  }

  private static StringBuilder onNewLine(StringBuilder text) {
    return text.isEmpty() || text.charAt(text.length() - 1) == '\n' ? text : text.append('\n');
  }

  private static String header(String section) {
    String[] parts = section.split("\\.", 2);
    return "[" + parts[0] + (parts.length == 1 ? "" : " \"" + escaped(parts[1]) + "\"") + "]\n";
  }

  private static String write(Line line) {
    String value = line.value();
    if (value == null) {
      return "\t" + line.name() + "\n";
    }
    String quote = NEEDS_QUOTES.matcher(value).matches() ? "\"" : "";
    String text = escaped(value).replace("\n", "\\n").replace("\t", "\\t");
    return "\t" + line.name() + " = " + quote + text + quote + "\n";
  }

  private static String escaped(String text) {
    return text.replace("\\", "\\\\").replace("\"", "\\\"");
  }
}
