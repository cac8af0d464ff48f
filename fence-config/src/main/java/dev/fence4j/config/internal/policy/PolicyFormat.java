package dev.fence4j.config.internal.policy;

import dev.fence4j.DenyPattern;
import dev.fence4j.Guarantee;
import dev.fence4j.Mode;
import dev.fence4j.PathRule;
import dev.fence4j.PathRule.Kind;
import dev.fence4j.Policy;
import dev.fence4j.config.internal.json.JsonWriter;
import dev.fence4j.config.internal.json.Malformed;
import dev.fence4j.config.internal.json.Spelling;
import dev.fence4j.config.internal.json.Value;
import dev.fence4j.internal.net.RequestRule;
import dev.fence4j.internal.util.Text;
import java.nio.file.Path;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Version 1 of the policy file. A project's file has the same keys, and the machine's has some. */
public final class PolicyFormat {
  public static final List<String> KEYS =
      Text.words(
"""
version mode workspace allowWrite denyWrite allowRead denyRead confineReads privateHome
denyReadMatching denyWriteMatching allowHosts denyHosts allowRequests keys allowAllNetwork limits
tolerate require $schema
""");

  /** Not for a project's file: a toolchain opens hosts that no approval could list. */
  public static final String TOOLCHAINS = "toolchains";

  private static final List<String> MODES = List.of("enforce", "enforce-fs", "monitor");

  /** Keys by which someone might try to set what only the machine's file can. */
  private static final Set<String> MACHINE_WORDS =
      Set.of("off", "backend", "unfenced", "enabled", "disabled", "fence", "sandbox");

  private final Value root;
  private final List<String> keys;
  private final Policy.Builder policy = Policy.builder();
  private PathText paths;

  private PolicyFormat(Value root, List<String> keys, PathText paths) {
    this.root = root;
    this.keys = keys;
    this.paths = paths;
  }

  /** Reads a project file. Its problems are left for {@link Value#finish}. */
  public static Policy read(Value root, PathText paths, Path machineFile) {
    return read(root, paths, machineFile, KEYS);
  }

  /**
   * As {@link #read(Value, PathText, Path)}, for a policy file. The caller reads {@link
   * #TOOLCHAINS}.
   */
  public static Policy readPolicyFile(Value root, PathText paths, Path machineFile) {
    List<String> keys = Stream.concat(KEYS.stream(), Stream.of(TOOLCHAINS)).toList();
    return read(root, paths, machineFile, keys);
  }

  private static Policy read(Value root, PathText paths, Path machineFile, List<String> keys) {
    String machineOnly =
        "only the machine's file, " + machineFile + ", turns the fence off or chooses the backend";
    Predicate<String> isMachineKey = name -> MACHINE_WORDS.contains(Spelling.plain(name));
    root.keys(keys, isMachineKey, machineOnly);
    PolicyFormat format = new PolicyFormat(root, KEYS, paths);
    format.readMode(machineOnly);
    return format.readRules();
  }

  /** Reads only the rules under these keys. */
  public static Policy readRules(Value root, List<String> keys, PathText paths) {
    return new PolicyFormat(root, keys, paths).readRules();
  }

  public static String keyOf(Kind kind) {
    return switch (kind) {
      case ALLOW_WRITE -> "allowWrite";
      case DENY_WRITE -> "denyWrite";
      case ALLOW_READ -> "allowRead";
      case DENY_READ -> "denyRead";
    };
  }

  public static Policy.Builder add(Policy.Builder policy, Kind kind, Path path, String reason) {
    return switch (kind) {
      case ALLOW_WRITE -> policy.allowWrite(path, reason);
      case DENY_WRITE -> policy.denyWrite(path, reason);
      case ALLOW_READ -> policy.allowRead(path, reason);
      case DENY_READ -> policy.denyRead(path, reason);
    };
  }

  public static void addRequest(Policy.Builder policy, String entry) {
    List<String> words = RequestRule.words(entry);
    policy.allowRequest(words.get(0), words.get(1));
  }

  private void readMode(String machineOnly) {
    Value value = root.get("mode");
    if (value.is("off") || value.is("unfenced") || value.is(false)) {
      value.refuse("no mode turns the fence off", machineOnly);
      return;
    }
    String mode = value.oneOf("mode", MODES).orElse("enforce");
    policy.mode(mode.equals("monitor") ? Mode.MONITOR : Mode.ENFORCE);
    Value allNetwork = root.get("allowAllNetwork");
    if (mode.equals("enforce-fs") && allNetwork.is(false)) {
      allNetwork.refuse("the mode enforce-fs opens the network", "remove one of the two");
    }
    if (allNetwork.flag() || mode.equals("enforce-fs")) {
      policy.allowAllNetwork();
    }
  }

  private Policy readRules() {
    root.get("$schema").text();
    List<Value> workspaces = items("workspace");
    for (Value item : workspaces) {
      Optional<Path> folder = item.as(paths::parse);
      if (folder.isPresent() && item.equals(workspaces.get(0))) {
        paths = paths.withWorkspace(folder.get());
      }
      if (!added(item, folder, policy::workspace)) {
        break;
      }
    }
    for (Kind kind : Kind.values()) {
      Consumer<PathRule> adder = rule -> add(policy, kind, rule.path(), rule.reason());
      each(keyOf(kind), item -> pathRule(kind, item), adder);
    }
    each("allowHosts", item -> item.as(HostText::parse), policy::allowHost);
    each("denyHosts", item -> item.as(HostText::parse), policy::denyHost);
    items(PatternFormat.READ).forEach(item -> PatternFormat.read(item, true, policy));
    items(PatternFormat.WRITE).forEach(item -> PatternFormat.read(item, false, policy));
    items("keys").forEach(item -> KeyFormat.read(item, policy));
    for (Value item : items("allowRequests")) {
      item.text().ifPresent(entry -> item.apply(() -> addRequest(policy, entry)));
    }
    if (keys.contains("limits")) {
      LimitsFormat.read(root.get("limits"), policy);
    }
    each("tolerate", PolicyFormat::gap, policy::tolerate);
    each("require", PolicyFormat::guarantee, policy::require);
    if (keys.contains("confineReads") && root.get("confineReads").flag()) {
      policy.confineReads();
    }
    if (keys.contains("privateHome") && root.get("privateHome").flag()) {
      policy.privateHome();
    }
    return policy.build();
  }

  private List<Value> items(String key) {
    return keys.contains(key) ? root.get(key).items() : List.of();
  }

  private <T> void each(String key, Function<Value, Optional<T>> parser, Consumer<T> adder) {
    for (Value item : items(key)) {
      if (!added(item, parser.apply(item), adder)) {
        return;
      }
    }
  }

  /** Returns false once the policy is full, since every later entry would fail the same way. */
  private static <T> boolean added(Value item, Optional<T> entry, Consumer<T> adder) {
    try {
      entry.ifPresent(adder);
      return true;
    } catch (IllegalArgumentException full) {
      item.refuse(Malformed.from(full));
      return false;
    }
  }

  private Optional<PathRule> pathRule(Kind kind, Value item) {
    return item.isObject()
        ? item.object(
            rule -> pathRule(kind, rule.need("path"), rule.get("reason").text().orElse("")))
        : pathRule(kind, item, "");
  }

  private Optional<PathRule> pathRule(Kind kind, Value path, String reason) {
    return path.as(kind.isGrant() ? paths::parse : paths::parseDeny)
        .map(parsed -> PathRule.of(kind, parsed, reason));
  }

  private static Optional<Guarantee> gap(Value item) {
    Optional<Guarantee> gap = guarantee(item);
    if (gap.equals(Optional.of(Guarantee.MONITOR))) {
      item.refuse("monitor is a mode, not a gap", "remove it");
      return Optional.empty();
    }
    return gap;
  }

  /** A backend's own guarantee is written as an object, so a typo in a known name is caught. */
  private static Optional<Guarantee> guarantee(Value item) {
    if (item.isObject()) {
      return item.object(own -> own.need("custom").as(PolicyFormat::named));
    }
    List<String> known = Guarantee.known().stream().map(Guarantee::name).toList();
    return item.oneOf("guarantee", known).map(Guarantee::named);
  }

  public static Guarantee named(String name) {
    try {
      return Guarantee.named(name);
    } catch (IllegalArgumentException e) {
      throw Malformed.from(e);
    }
  }

  public static Map<String, Object> write(Policy policy, PathText paths) {
    Map<String, Object> json = new LinkedHashMap<>();
    boolean monitor = policy.mode() == Mode.MONITOR;
    json.put("version", 1);
    json.put("mode", monitor ? "monitor" : policy.allowsAllNetwork() ? "enforce-fs" : "enforce");
    put(json, "workspace", policy.workspaces(), paths::format);
    for (Kind kind : Kind.values()) {
      List<PathRule> rules = policy.pathRules().stream().filter(r -> r.kind() == kind).toList();
      Function<Path, String> spelling = kind.isGrant() ? paths::format : paths::formatDeny;
      put(json, keyOf(kind), rules, rule -> entry(spelling.apply(rule.path()), rule.reason()));
    }
    for (String key : List.of(PatternFormat.READ, PatternFormat.WRITE)) {
      List<DenyPattern> patterns =
          policy.denyPatterns().stream()
              .filter(one -> PatternFormat.keyOf(one).equals(key))
              .toList();
      put(json, key, patterns, PatternFormat::write);
    }
    if (policy.confinesReads()) {
      json.put("confineReads", true);
    }
    if (policy.hasPrivateHome()) {
      json.put("privateHome", true);
    }
    put(json, "allowHosts", policy.allowedHosts(), host -> host);
    put(json, "denyHosts", policy.deniedHosts(), host -> host);
    put(json, "allowRequests", policy.allowedRequests(), rule -> rule);
    put(json, "keys", policy.keys(), KeyFormat::write);
    if (!policy.limits().isEmpty()) {
      json.put("limits", LimitsFormat.write(policy.limits()));
    }
    if (monitor && policy.allowsAllNetwork()) {
      json.put("allowAllNetwork", true);
    }
    put(json, "tolerate", policy.tolerated(), PolicyFormat::entry);
    put(json, "require", policy.required(), PolicyFormat::entry);
    return json;
  }

  private static Object entry(String path, String reason) {
    return reason.isEmpty() ? path : JsonWriter.object("path", path, "reason", reason);
  }

  private static Object entry(Guarantee guarantee) {
    return Guarantee.known().contains(guarantee)
        ? guarantee.name()
        : Map.of("custom", guarantee.name());
  }

  private static <T> void put(
      Map<String, Object> json, String key, Collection<T> entries, Function<T, Object> spelling) {
    if (!entries.isEmpty()) {
      json.put(key, entries.stream().map(spelling).toList());
    }
  }
}
