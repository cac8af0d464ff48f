package dev.fence4j.config;

import dev.fence4j.Mode;
import dev.fence4j.PathRule;
import dev.fence4j.Policy;
import dev.fence4j.config.internal.policy.PatternFormat;
import dev.fence4j.config.internal.policy.PolicyFormat;
import dev.fence4j.internal.util.Text;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.BiConsumer;

/** One rule or setting, and the layer that it came from. Immutable. */
public final class LayerRule {
  private static final List<String> WIDENING =
      Text.words(
          "off mode workspace allowWrite allowRead allowHosts allowRequests keys allowAllNetwork"
              + " tolerate");

  /** Who stated a rule. */
  public enum Layer {
    /** The user, in the machine's file. */
    MACHINE,
    /** The application, in the policy that it passed. */
    HOST,
    /** A {@code .fence.json}. */
    PROJECT
  }

  private final Layer layer;
  private final Optional<Path> file;
  private final String key;
  private final String value;

  LayerRule(Layer layer, Optional<Path> file, String key, Object value) {
    this.layer = layer;
    this.file = file;
    this.key = key;
    this.value = value.toString();
  }

  /** All that the policy says beyond the defaults. */
  static List<LayerRule> of(Policy policy, Layer layer, Optional<Path> file) {
    List<LayerRule> rules = new ArrayList<>();
    BiConsumer<String, Object> add =
        (key, value) -> rules.add(new LayerRule(layer, file, key, value));
    if (policy.mode() == Mode.MONITOR) {
      add.accept("mode", "monitor");
    }
    policy.workspaces().forEach(folder -> add.accept("workspace", withoutDots(folder)));
    for (PathRule rule : policy.pathRules()) {
      add.accept(PolicyFormat.keyOf(rule.kind()), withoutDots(rule.path()));
    }
    policy.denyPatterns().forEach(pattern -> add.accept(PatternFormat.keyOf(pattern), pattern));
    if (policy.confinesReads()) {
      add.accept("confineReads", true);
    }
    if (policy.hasPrivateHome()) {
      add.accept("privateHome", true);
    }
    policy.allowedHosts().forEach(host -> add.accept("allowHosts", host));
    policy.deniedHosts().forEach(host -> add.accept("denyHosts", host));
    policy.allowedRequests().forEach(rule -> add.accept("allowRequests", rule));
    policy.keys().forEach(key -> add.accept("keys", key));
    policy.limits().entries().forEach(limit -> add.accept("limits", limit));
    if (policy.allowsAllNetwork()) {
      add.accept("allowAllNetwork", true);
    }
    policy.tolerated().forEach(gap -> add.accept("tolerate", gap));
    policy.required().forEach(guarantee -> add.accept("require", guarantee));
    return rules;
  }

  private static String withoutDots(Path path) {
    String text = path.toString().replaceAll("/\\.(?=/|\\z)", "");
    return text.isEmpty() ? "/" : text;
  }

  /** Who stated it. */
  public Layer layer() {
    return layer;
  }

  /** The file that holds it; empty for the host's. */
  public Optional<Path> file() {
    return file;
  }

  /** The key that a file has for it, such as {@code allowHosts}. */
  public String key() {
    return key;
  }

  /** The path, host, name or {@code true}. If it comes from a project, it is untrusted text. */
  public String value() {
    return value;
  }

  /** Whether it grants access, and does not restrict it. */
  public boolean widens() {
    return WIDENING.contains(key);
  }

  /** The key and the value, safe to print. */
  public String statement() {
    return Text.printable(key + " " + Text.shellWord(value));
  }

  String origin() {
    return origin(layer, file);
  }

  static String origin(Layer layer, Optional<Path> file) {
    return layer.name().toLowerCase(Locale.ROOT) + " layer" + file.map(p -> ", " + p).orElse("");
  }

  @Override
  public String toString() {
    return statement() + " (" + Text.printable(origin()) + ")";
  }
}
