package dev.fence4j.config.internal.policy;

import dev.fence4j.DenyPattern;
import dev.fence4j.Policy;
import dev.fence4j.config.internal.json.JsonWriter;
import dev.fence4j.config.internal.json.Value;
import java.util.List;
import java.util.Optional;

/** An entry of {@code denyReadMatching} or {@code denyWriteMatching}. */
public final class PatternFormat {
  static final String READ = "denyReadMatching";
  static final String WRITE = "denyWriteMatching";

  private PatternFormat() {}

  public static String keyOf(DenyPattern pattern) {
    return pattern.deniesReading() ? READ : WRITE;
  }

  static void read(Value item, boolean deniesReading, Policy.Builder policy) {
    Optional<String> glob = (item.isObject() ? item.need("glob") : item).text();
    List<String> exceptions = item.get("except").texts();
    if (item.isObject()) {
      item.refuseOtherKeys();
    }
    glob.ifPresent(text -> item.apply(() -> add(policy, deniesReading, text, exceptions)));
  }

  public static void add(Policy.Builder policy, DenyPattern pattern) {
    add(policy, pattern.deniesReading(), pattern.glob(), pattern.exceptions());
  }

  private static void add(
      Policy.Builder policy, boolean deniesReading, String glob, List<String> exceptions) {
    if (deniesReading) {
      policy.denyReadMatching(glob, exceptions.toArray(String[]::new));
    } else {
      policy.denyWriteMatching(glob, exceptions.toArray(String[]::new));
    }
  }

  static Object write(DenyPattern pattern) {
    return pattern.exceptions().isEmpty()
        ? pattern.glob()
        : JsonWriter.object("glob", pattern.glob(), "except", pattern.exceptions());
  }
}
