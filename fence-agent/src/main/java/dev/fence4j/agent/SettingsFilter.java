package dev.fence4j.agent;

import dev.fence4j.internal.Text;
import dev.fence4j.shaded.jackson.databind.JsonNode;
import dev.fence4j.shaded.jackson.databind.node.ArrayNode;
import dev.fence4j.shaded.jackson.databind.node.ObjectNode;
import dev.fence4j.shaded.jackson.databind.node.TextNode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Chooses which of a tool's settings a launch gets: all but secrets, and proxies, which would
 * replace the launch's own.
 *
 * @param source the file, for a warning
 */
record SettingsFilter(String source, PersonalSetup person, Provision provision) {
  private static final Pattern SECRET_NAME =
      Pattern.compile(
          ".*(token|secret|passw|passphrase|credential|apikey).*"
              + "|(.*-)?(auth|authorization|pass|pwd?|pat|key|keyfile|otp|username|dsn)(-.*)?");

  /** A UUID, or a long run of letters and digits that is no part of a path. */
  private static final Pattern LIKE_A_KEY =
      Pattern.compile(
          "\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}"
              + "|(?<![/\\p{Alnum}])(?=\\p{Alpha}*\\d)(?=\\d*\\p{Alpha})\\p{Alnum}{20}");

  private static final Pattern TOP_FOLDER = Pattern.compile("[\"']?(/\\w+)/");

  /** With npm's {@code ?} for an optional variable, or Yarn's default. */
  private static final Pattern REFERENCE = Pattern.compile("\\$\\{(\\w+)(\\?|:?-([^}]*))?\\}");

  /** The keys in these tables are names that people chose, such as a scope's. */
  private static final Set<String> TABLES_OF_NAMES =
      Set.of("registries", "source", "scopes", "npmScopes", "npmRegistries", "alias");

  static boolean isSecret(String name) {
    String words = name.replaceAll("(?<=[a-z])(?=[A-Z])|[^A-Za-z0-9]", "-");
    return SECRET_NAME.matcher(words.toLowerCase(Locale.ROOT)).matches();
  }

  static boolean isWithheld(String name) {
    return !name.matches("@[\\w.~-]+:registry")
        && (isSecret(name) || name.toLowerCase(Locale.ROOT).contains("proxy"));
  }

  /** The value to pass in, with the person's variables filled in. */
  Optional<String> value(String name, String value) {
    return isWithheld(name) ? Optional.empty() : plain(name, value);
  }

  private Optional<String> plain(String name, String value) {
    String filled = REFERENCE.matcher(value).replaceAll(this::filledIn);
    String plain = provision.withoutLogin(filled, source);
    if (REFERENCE.matcher(plain).find()) {
      provision.warn(
          shown(name) + " needs a variable that is unset or secret, and is not passed in");
      return Optional.empty();
    }
    // A registry's URL may hold the id of a feed, and a path or a certificate is no secret.
    boolean isPublic =
        Addresses.isRemote(plain) || isPath(plain) || plain.contains("BEGIN CERTIFICATE");
    if (LIKE_A_KEY.matcher(name).find() || (!isPublic && LIKE_A_KEY.matcher(plain).find())) {
      provision.warn(shown(name) + " looks like a secret, and is not passed in");
      return Optional.empty();
    }
    return Optional.of(plain);
  }

  private static boolean isPath(String value) {
    Matcher top = TOP_FOLDER.matcher(value);
    return top.lookingAt() && Files.isDirectory(Path.of(top.group(1)));
  }

  private String shown(String name) {
    return (LIKE_A_KEY.matcher(name).find() ? "a line" : Text.quoted(name)) + " in " + source;
  }

  private String filledIn(MatchResult reference) {
    String fallback = reference.group(2) == null ? reference.group() : "";
    return Matcher.quoteReplacement(
        person
            .variable(reference.group(1))
            .filter(value -> !isSecret(reference.group(1)))
            .orElse(reference.group(3) == null ? fallback : reference.group(3)));
  }

  /** A copy of the settings to pass in. */
  ObjectNode tree(ObjectNode settings) {
    return table(settings, false);
  }

  private ObjectNode table(ObjectNode table, boolean ofNames) {
    ObjectNode kept = table.objectNode();
    for (Map.Entry<String, JsonNode> entry : table.properties()) {
      String name = entry.getKey();
      if (ofNames || !isWithheld(name)) {
        node(name, entry.getValue())
            .ifPresent(value -> kept.set(Addresses.withoutLogin(name), value));
      }
    }
    return kept;
  }

  private Optional<JsonNode> node(String name, JsonNode node) {
    if (node instanceof ObjectNode table) {
      return Optional.of(table(table, TABLES_OF_NAMES.contains(name)));
    } else if (node instanceof ArrayNode list) {
      ArrayNode kept = list.arrayNode();
      list.forEach(item -> node(name, item).ifPresent(kept::add));
      // Part of a command line would mean something else.
      return kept.size() == list.size() ? Optional.of(kept) : Optional.empty();
    }
    return node.isTextual() ? plain(name, node.asText()).map(TextNode::new) : Optional.of(node);
  }
}
