package dev.fence4j.internal.workspace;

import dev.fence4j.internal.host.GitRules;
import dev.fence4j.internal.host.PersonalGit;
import dev.fence4j.internal.host.RealPaths;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Works out which of the user's git settings cannot work inside the boundary. */
public final class GitOverrides {
  private static final String SPLIT_INDEX = "core.splitindex";
  private static final String SIGN_TAGS = "tag.gpgsign";
  private static final String FORMAT = "gpg.format";
  private static final String KEY = "user.signingkey";

  static final Set<String> KEYS = Set.of(GitRules.SIGNING, SIGN_TAGS, FORMAT, KEY, SPLIT_INDEX);

  private final Map<String, String> last = new HashMap<>();
  private final Set<String> turnedOn = new TreeSet<>();

  /**
   * Takes one repository's settings. Any of the user's counts, since an include's condition is not
   * known.
   */
  void add(List<GitConfig.Setting> users, List<GitConfig.Setting> own) {
    Map<String, Boolean> on = new HashMap<>();
    users.forEach(each -> on.merge(each.key(), isOn(each.value()), Boolean::logicalOr));
    own.forEach(each -> on.put(each.key(), isOn(each.value())));
    Stream.of(GitRules.SIGNING, SIGN_TAGS, SPLIT_INDEX)
        .filter(key -> on.getOrDefault(key, false))
        .forEach(turnedOn::add);
    Stream.concat(users.stream(), own.stream()).forEach(each -> last.put(each.key(), each.value()));
  }

  private static boolean isOn(String value) {
    return !Set.of("false", "no", "off", "0", "").contains(value.toLowerCase(Locale.ROOT));
  }

  /**
   * The settings to turn off: signing, unless the policy shows the key; and a split index, in which
   * Fence cannot mark a file.
   */
  public Map<String, String> toSettings(PersonalGit personal, Predicate<Path> isHidden) {
    Map<String, String> off = new TreeMap<>();
    for (String key : turnedOn) {
      if (key.equals(SPLIT_INDEX) || isHidden.test(RealPaths.asFarAsItExists(key(personal)))) {
        off.put(key, "false");
      }
    }
    return off;
  }

  private Path key(PersonalGit personal) {
    if (!last.getOrDefault(FORMAT, "").equals("ssh")) {
      return personal.home().resolve(".gnupg");
    }
    String named = last.getOrDefault(KEY, "").replaceFirst("\\.pub$", "");
    try {
      return personal
          .expand(named)
          .filter(Path::isAbsolute)
          .orElse(personal.home().resolve(".ssh"));
    } catch (InvalidPathException beyondThisLocale) {
      return personal.home().resolve(".ssh");
    }
  }
}
