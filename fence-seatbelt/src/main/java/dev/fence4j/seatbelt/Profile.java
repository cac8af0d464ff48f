package dev.fence4j.seatbelt;

import java.util.Collections;
import java.util.Map;

/** A rendered Seatbelt profile. Immutable. */
public final class Profile {
  private final String text;
  private final Map<String, String> parameters;

  Profile(String text, Map<String, String> parameters) {
    this.text = text;
    this.parameters = Collections.unmodifiableMap(parameters);
  }

  /** The SBPL, for {@code sandbox-exec -f}. Write it as UTF-8. */
  public String text() {
    return text;
  }

  /**
   * The values for {@code -DNAME=value}. There are none unless a path is very long or holds a
   * control character.
   */
  public Map<String, String> parameters() {
    return parameters;
  }

  /** The same as {@link #text}. */
  @Override
  public String toString() {
    return text;
  }
}
