package dev.fence4j.internal.host;

import java.util.Map;

/** Settings that git reads from its environment. They outrank every file of git's. */
public final class GitVariables {
  static final String COUNT = "GIT_CONFIG_COUNT";

  private GitVariables() {}

  /** Adds one after those that the variables hold. */
  public static void add(Map<String, String> variables, String key, String value) {
    String given = variables.getOrDefault(COUNT, "");
    int count = given.matches("\\d{1,6}") ? Integer.parseInt(given) : 0;
    variables.put("GIT_CONFIG_KEY_" + count, key);
    variables.put("GIT_CONFIG_VALUE_" + count, value);
    variables.put(COUNT, Integer.toString(count + 1));
  }
}
