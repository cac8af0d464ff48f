package dev.fence4j.internal.advice;

import dev.fence4j.internal.net.Endpoint;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What a command's own words show of its purpose. They are hints, and never decide a rule. */
public final class CommandText {
  private static final Pattern SEPARATOR = Pattern.compile("[\\s;&|()'\"`]+");
  private static final Pattern GOES_ON = Pattern.compile("[|;\n]|(?<![&>])&(?![&>])");
  private static final Pattern URL =
      Pattern.compile("\\bhttp(s?)://(?:[^/@\\s]*+@)?([\\w.-]++(?::\\d++)?)");

  private final String text;

  public CommandText(List<String> argv) {
    text = String.join(" ", argv).strip();
  }

  /** Whether a part could fail and the status still be 0, as in {@code npm install | tail}. */
  public boolean canHideFailure() {
    return GOES_ON.matcher(text).find();
  }

  /** Whether one of the words is there, alone or at the end of a path. */
  boolean has(Collection<String> words) {
    return SEPARATOR
        .splitAsStream(text)
        .anyMatch(word -> words.contains(word.substring(word.lastIndexOf('/') + 1)));
  }

  /** The distinct hosts of its URLs. */
  List<Endpoint> hosts() {
    List<Endpoint> hosts = new ArrayList<>();
    for (Matcher url = URL.matcher(text); url.find(); ) {
      try {
        hosts.add(Endpoint.parse(url.group(2), url.group(1).isEmpty() ? 80 : 443));
      } catch (IllegalArgumentException notAHost) {
        // It only looked like a URL.
      }
    }
    return hosts.stream().distinct().toList();
  }
}
