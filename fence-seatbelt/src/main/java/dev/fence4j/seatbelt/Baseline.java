package dev.fence4j.seatbelt;

import dev.fence4j.internal.util.Text;
import dev.fence4j.seatbelt.Filter.Kind;
import dev.fence4j.seatbelt.Rule.Action;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** The sections of {@code baseline.txt}: what programs need beyond any policy. */
enum Baseline {
  ALWAYS,
  /** For confined reads. The policy's denies outrank it. */
  CONFINED,
  DEVICES,
  TERMINAL,
  KEYCHAIN,
  TRUST_SERVICE,
  OPEN_NETWORK,
  LAST;

  private static final Map<Baseline, List<Rule>> SECTIONS = parse(Resources.text("baseline.txt"));

  List<Rule> rules() {
    return SECTIONS.getOrDefault(this, List.of());
  }

  private static Map<Baseline, List<Rule>> parse(String text) {
    Map<Baseline, List<Rule>> sections = new EnumMap<>(Baseline.class);
    List<Rule> section = new ArrayList<>();
    for (String entry : text.split("\n\n", -1)) {
      List<String> lines = entry.lines().toList();
      if (lines.get(0).startsWith("[")) {
        section = new ArrayList<>();
        sections.put(valueOf(constantName(lines.get(0).replaceAll("[\\[\\]]", ""))), section);
        lines = lines.subList(1, lines.size());
      }
      // What comes before the first section is the file's version and its explanation.
      if (!sections.isEmpty()) {
        section.add(rule(lines));
      }
    }
    return sections;
  }

  private static Rule rule(List<String> lines) {
    if (!lines.get(0).startsWith("# ")) {
      throw new IllegalStateException("The baseline gives no reason for " + lines.get(0));
    }
    List<String> head = Text.words(lines.get(1));
    List<Filter> filters = lines.stream().skip(2).flatMap(Baseline::filters).toList();
    return new Rule(
        Action.valueOf(constantName(head.get(0))),
        head.subList(1, head.size()),
        lines.size() == 2 ? Optional.empty() : Optional.of(filters),
        lines.get(0).substring(2));
  }

  private static Stream<Filter> filters(String line) {
    if (line.contains("&")) {
      return Stream.of(
          new Filter.All(Stream.of(line.split("&", -1)).flatMap(Baseline::filters).toList()));
    }
    List<String> words = Text.words(line);
    String keyword = words.get(0);
    List<String> values = words.subList(1, words.size());
    return switch (keyword) {
      case "regex" -> values.stream().map(Filter.Regex::of);
      case "fcntl-command" -> Stream.of(new Filter.Constant(keyword, values));
      case "target", "socket-domain", "socket-protocol", "ioctl-command" ->
          values.stream().map(value -> new Filter.Constant(keyword, List.of(value)));
      default ->
          values.stream().map(value -> new Filter.Text(Kind.valueOf(constantName(keyword)), value));
    };
  }

  private static String constantName(String word) {
    return word.toUpperCase(Locale.ROOT).replace('-', '_');
  }
}
