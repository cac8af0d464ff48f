package dev.fence4j.seatbelt;

import dev.fence4j.PathRule;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** What a host chose on {@link Seatbelt.Builder}. */
record Options(
    boolean keychain,
    boolean localServers,
    boolean trustService,
    List<RegexRule> regexes,
    Path xcodeLink) {
  List<Filter> regexFilters(PathRule.Kind... kinds) {
    return Stream.of(kinds)
        .flatMap(kind -> regexes.stream().filter(regex -> regex.kind() == kind))
        .map(RegexRule::filter)
        .toList();
  }
}
