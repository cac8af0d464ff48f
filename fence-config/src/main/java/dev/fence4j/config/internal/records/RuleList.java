package dev.fence4j.config.internal.records;

import dev.fence4j.DenyPattern;
import dev.fence4j.Policy;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/** The rules that a record holds as lists of text, each only if the policy has any. */
public enum RuleList {
  READ_PATTERNS("denyReadMatching", "patterns closed to reading"),
  WRITE_PATTERNS("denyWriteMatching", "patterns closed to writing"),
  REQUESTS("allowRequests", "requests allowed"),
  KEYS("keys", "keys"),
  LIMITS("limits", "limits");

  final String key;
  final String title;

  RuleList(String key, String title) {
    this.key = key;
    this.title = title;
  }

  public static Map<RuleList, List<String>> of(Policy policy) {
    Map<RuleList, List<String>> lists = new EnumMap<>(RuleList.class);
    for (RuleList list : values()) {
      lists.put(list, list.entries(policy).stream().map(Object::toString).toList());
    }
    lists.values().removeIf(List::isEmpty);
    return lists;
  }

  private List<?> entries(Policy policy) {
    List<DenyPattern> patterns = policy.denyPatterns();
    return switch (this) {
      case READ_PATTERNS -> patterns.stream().filter(DenyPattern::deniesReading).toList();
      case WRITE_PATTERNS -> patterns.stream().filter(one -> !one.deniesReading()).toList();
      case REQUESTS -> policy.allowedRequests();
      case KEYS -> policy.keys();
      case LIMITS -> policy.limits().entries();
    };
  }
}
