package dev.fence4j.agent.internal.settings;

import static java.util.Objects.requireNonNullElse;

import dev.fence4j.internal.util.Text;
import dev.fence4j.shaded.jackson.databind.JsonNode;
import dev.fence4j.shaded.jackson.databind.node.ArrayNode;
import dev.fence4j.shaded.jackson.databind.node.ObjectNode;
import dev.fence4j.shaded.jackson.databind.node.TextNode;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Chooses which of a tool's settings a launch gets. It leaves out secrets, and also proxy settings,
 * which would replace the launch's own proxy.
 *
 * @param source the file, for a warning
 * @param expands whether the tool itself fills in a reference to a variable
 */
public record SettingsFilter(String source, ToolConfig config, boolean expands) {
  /** A reference to a variable, with npm's {@code ?} for an optional one, or Yarn's default. */
  private static final Pattern REFERENCE = Pattern.compile("\\$\\{(\\w+)(\\?|:?-([^}]*))?\\}");

  /** How many levels of each table have names as keys, such as a scope's or a package's. */
  private static final Map<String, Integer> LEVELS_OF_NAMES =
      Map.of(
          "registries", 1,
          "source", 1,
          "scopes", 1,
          "npmScopes", 1,
          "npmRegistries", 1,
          "alias", 1,
          "package", 1,
          "patch", 2,
          "overrides", Integer.MAX_VALUE,
          "packageExtensions", Integer.MAX_VALUE);

  /** For a tool that takes a reference to a variable as plain text. */
  public SettingsFilter(String source, ToolConfig config) {
    this(source, config, false);
  }

  /** For a tool that expands variables. The launch will not have them, so this does it first. */
  public static SettingsFilter expanding(String source, ToolConfig config) {
    return new SettingsFilter(source, config, true);
  }

  private static boolean isWithheld(String name) {
    return !name.matches("@[\\w.~-]+:registry")
        && (Secrets.isName(name) || name.toLowerCase(Locale.ROOT).contains("proxy"));
  }

  /** The value to pass in, or empty if the setting is left out. */
  public Optional<String> value(String name, String value) {
    return isWithheld(name) ? Optional.empty() : checked(name, value);
  }

  private Optional<String> checked(String name, String value) {
    String filled = expands ? REFERENCE.matcher(value).replaceAll(this::filledIn) : value;
    String plain = Urls.withoutLogin(filled);
    config.warnOfLogin(filled, plain, source);
    if (expands && REFERENCE.matcher(plain).find()) {
      config.warn(shown(name) + " needs a variable that is unset or secret, and is not passed in");
      return Optional.empty();
    }
    boolean isCommit = name.equals("rev") && plain.matches("\\p{XDigit}+");
    if (Secrets.looksLikeKey(name) || (!isCommit && Secrets.isIn(plain))) {
      warnOfSecret(name);
      return Optional.empty();
    }
    return Optional.of(plain);
  }

  private void warnOfSecret(String name) {
    config.warn(shown(name) + " looks like a secret, and is not passed in");
  }

  private String shown(String name) {
    boolean isSecret = Secrets.looksLikeKey(name) || Secrets.isNamedIn(name);
    return (isSecret ? "a line" : Text.quoted(name)) + " in " + source;
  }

  private String filledIn(MatchResult reference) {
    String fallback = reference.group(2) == null ? reference.group() : "";
    String name = reference.group(1);
    Optional<String> value = config.user.variable(name).filter(found -> !Secrets.isName(name));
    return Matcher.quoteReplacement(value.orElse(requireNonNullElse(reference.group(3), fallback)));
  }

  /** A copy of the settings to pass in. */
  public ObjectNode tree(ObjectNode settings) {
    return table(settings, 0);
  }

  private ObjectNode table(ObjectNode table, int levelsOfNames) {
    ObjectNode kept = table.objectNode();
    for (Map.Entry<String, JsonNode> entry : table.properties()) {
      String name = entry.getKey();
      if (levelsOfNames > 0 || !isWithheld(name)) {
        // Counted down, so that the token of a registry named "source" is still found.
        int below = levelsOfNames > 0 ? levelsOfNames - 1 : LEVELS_OF_NAMES.getOrDefault(name, 0);
        node(name, entry.getValue(), below)
            .ifPresent(value -> kept.set(Secrets.removeFromUrls(name), value));
      }
    }
    return kept;
  }

  private Optional<JsonNode> node(String name, JsonNode node, int levelsOfNames) {
    if (node instanceof ObjectNode table) {
      return Optional.of(table(table, levelsOfNames));
    } else if (node instanceof ArrayNode list) {
      ArrayNode kept = list.arrayNode();
      list.forEach(item -> node(name, item, 0).ifPresent(kept::add));
      List<String> words = kept.valueStream().map(JsonNode::asText).toList();
      // An option and its value may be two items.
      if (Secrets.isNamedIn(String.join(" ", words))) {
        warnOfSecret(name);
        return Optional.empty();
      }
      // A command line would mean something else with an item missing, so all of it is left out.
      return kept.size() == list.size() ? Optional.of(kept) : Optional.empty();
    }
    return node.isTextual() ? checked(name, node.asText()).map(TextNode::new) : Optional.of(node);
  }
}
