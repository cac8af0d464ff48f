package dev.fence4j.seatbelt;

import dev.fence4j.PathRule;
import java.util.List;
import java.util.stream.Stream;

/** What a host chose on {@link Seatbelt.Builder}. */
record Options(boolean keychain, boolean localServers, List<RegexRule> regexes) {
  List<Filter> regexFilters(PathRule.Kind... kinds) {
    return Stream.of(kinds)
        .flatMap(kind -> regexes.stream().filter(regex -> regex.kind() == kind))
        .map(RegexRule::filter)
        .toList();
  }
}
