package dev.fence4j.agent;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.fasterxml.jackson.databind.node.TextNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** npm: a private cache that links to the person's packages, and an npmrc with no token. */
final class NpmSetup implements ToolSetup {
  private static final Pattern REGISTRY_KEY = Pattern.compile("(@[\\w.~-]+:)?registry");
  private static final Pattern CACHE_LINE =
      Pattern.compile("(?m)^\\s*cache\\s*=\\s*[\"']?(.*?)[\"']?\\s*$");
  private static final List<String> CARRIED =
      List.of("cafile", "strict-ssl", "ignore-scripts", "legacy-peer-deps", "audit", "fund");

  private final PersonalSetup person;
  private final JsonNode settings;

  private NpmSetup(PersonalSetup person, JsonNode settings) {
    this.person = person;
    this.settings = settings;
  }

  static NpmSetup read(PersonalSetup person, Path scratch) throws IOException {
    Optional<Path> npm = person.program("npm");
    if (npm.isEmpty()) {
      return new NpmSetup(person, MissingNode.getInstance());
    }
    // Every npm command writes a log into its cache, and may look for an update.
    String answer =
        person.ask(
            npm.get(),
            Map.of("NODE_DISABLE_COMPILE_CACHE", "1"),
            scratch,
            "config",
            "list",
            "--json",
            "--cache=" + scratch.resolve("npm"),
            "--logs-max=0",
            "--no-update-notifier");
    return new NpmSetup(person, JsonText.answerOf(npm.get(), answer));
  }

  @Override
  public void addHosts(Provision provision) {
    if (settings.isMissingNode()) {
      provision.warnMissing("npm");
    } else if (!settings.has("registry")) {
      provision.warn("npm hides a registry whose URL holds a login: allow its host yourself");
    }
    for (Map.Entry<String, JsonNode> setting : settings.properties()) {
      if (REGISTRY_KEY.matcher(setting.getKey()).matches()) {
        provision.allowUrl(setting.getValue().asText(), setting.getKey());
      }
    }
  }

  @Override
  public void prepare(Path folder, Provision provision) throws IOException {
    StringBuilder npmrc = new StringBuilder("update-notifier=false\n");
    for (Map.Entry<String, JsonNode> setting : settings.properties()) {
      String key = setting.getKey();
      JsonNode value = setting.getValue();
      if ((CARRIED.contains(key) || REGISTRY_KEY.matcher(key).matches()) && !value.isNull()) {
        // npm reads a value in double quotes as JSON.
        JsonNode plain =
            value.isTextual() ? new TextNode(provision.withoutLogin(value.asText(), key)) : value;
        npmrc.append(key).append('=').append(plain).append('\n');
      }
    }
    provision.write(folder.resolve("npmrc"), npmrc);
    provision.set("npm_config_userconfig", folder.resolve("npmrc"));
    provision.set("npm_config_cache", folder.resolve("cache"));

    Path theirs = PersonalSetup.real(cache().resolve("_cacache"));
    Path ours = folder.resolve("cache/_cacache");
    provision.readOnly(theirs, "your package cache");
    // The index is appended to; the content is named by its hash and never changes.
    provision.seed(() -> Seeds.copy(theirs.resolve("index-v5"), ours.resolve("index-v5")));
    provision.seed(() -> Seeds.linkFiles(theirs.resolve("content-v2"), ours.resolve("content-v2")));
  }

  /** npm cannot be asked, since it would write there. */
  private Path cache() throws IOException {
    Optional<String> named =
        person.variable("npm_config_cache").or(() -> person.variable("NPM_CONFIG_CACHE"));
    for (String key : List.of("userconfig", "globalconfig")) {
      Path npmrc = Path.of(settings.path(key).asText(""));
      if (named.isEmpty() && Files.isRegularFile(npmrc)) {
        Matcher line = CACHE_LINE.matcher(new String(Files.readAllBytes(npmrc), UTF_8));
        named = line.find() ? Optional.of(line.group(1)) : named;
      }
    }
    return person.home().resolve(named.orElse(".npm").replaceFirst("^(~|\\$\\{HOME\\})/", ""));
  }
}
