package dev.fence4j.seatbelt;

import dev.fence4j.FenceException;
import dev.fence4j.PathRule;
import dev.fence4j.internal.util.Text;
import dev.fence4j.seatbelt.Filter.Kind;
import java.nio.file.Path;
import java.text.Normalizer;
import java.text.Normalizer.Form;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A file on a Mac has several names, and a deny on the wrong one silently does nothing. */
final class MacPaths {
  private static final String PRIVATE = "/private";
  private static final Pattern LINKED =
      Pattern.compile("(?:/private)?(/(?:tmp|var|etc)(?:/.*)?)", Pattern.DOTALL);
  private static final String DATA_VOLUME = "/system/volumes/data/";

  private MacPaths() {}

  /** The path with and without {@code /private}, and with its accents composed and decomposed. */
  static Set<String> of(Path path) {
    Matcher linked = LINKED.matcher(path.toString());
    Set<String> all = new LinkedHashSet<>();
    for (String name :
        linked.matches()
            ? List.of(PRIVATE + linked.group(1), linked.group(1))
            : List.of(path.toString())) {
      all.add(name);
      all.add(Normalizer.normalize(name, Form.NFC));
      all.add(Normalizer.normalize(name, Form.NFD));
    }
    return all;
  }

  static List<Filter> filters(Collection<Path> paths, Kind... kinds) {
    Set<Filter> filters = new LinkedHashSet<>();
    for (Path path : paths) {
      for (String name : of(path)) {
        for (Kind kind : kinds) {
          filters.add(new Filter.Text(kind, name));
        }
      }
    }
    return List.copyOf(filters);
  }

  /** Gives the same text for all the names that the default volume treats as one file. */
  static String folded(Path path) {
    String decomposed = Normalizer.normalize(path.toString(), Form.NFD);
    String lower = decomposed.toUpperCase(Locale.ROOT).toLowerCase(Locale.ROOT);
    Matcher linked = LINKED.matcher(lower);
    return linked.matches() ? PRIVATE + linked.group(1) : lower;
  }

  /**
   * Refuses a grant and a protected path that overlap only once case and accents are folded.
   * fence-api compares paths exactly, so it would have worked out the wrong precedence and no pins.
   */
  static void checkOverlaps(List<PathRule> grants, List<Path> protectedPaths)
      throws FenceException {
    List<Path> granted = grants.stream().map(PathRule::path).toList();
    checkBeneath(granted, protectedPaths);
    checkBeneath(protectedPaths, granted);
  }

  private static void checkBeneath(List<Path> uppers, List<Path> lowers) throws FenceException {
    Map<String, List<Path>> byFolded = new HashMap<>();
    uppers.forEach(up -> byFolded.computeIfAbsent(folded(up), key -> new ArrayList<>()).add(up));
    for (Path lower : lowers) {
      if (folded(lower).startsWith(DATA_VOLUME)) {
        throw new FenceException(
            FenceException.BAD_PATH,
            "Seatbelt never matches a rule on " + Text.quoted(lower) + ".",
            "Leave /System/Volumes/Data out of the path.");
      }
      for (Path at = lower; at != null; at = at.getParent()) {
        for (Path upper : byFolded.getOrDefault(folded(at), List.of())) {
          if (!upper.equals(at)) {
            throw new FenceException(
                FenceException.BAD_PATH,
                "On a Mac %s lies at or in %s, but the two are spelt differently."
                    .formatted(Text.quoted(lower), Text.quoted(upper)),
                "Spell both as they are on the disk, in the same case.");
          }
        }
      }
    }
  }
}
