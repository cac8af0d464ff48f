package dev.fence4j.agent.internal.toolchain;

import dev.fence4j.agent.internal.launch.CacheCopier;
import dev.fence4j.agent.internal.settings.SettingsFiles;
import dev.fence4j.agent.internal.settings.SettingsFilter;
import dev.fence4j.agent.internal.settings.ToolConfig;
import dev.fence4j.agent.internal.toolchain.Npmrc.Line;
import dev.fence4j.shaded.jackson.databind.JsonNode;
import dev.fence4j.shaded.jackson.databind.node.TextNode;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/**
 * Gives npm a private cache that links to the user's packages, and an npmrc with no token. pnpm,
 * Yarn 1 and Bun read that npmrc too.
 */
public record NpmSetup(ToolConfig config, Path folder, Path scratch) implements ToolSetup {
  private static final String PREFIX = "npm_config_";

  /** npm sets these for a script that it runs, and the host may be such a script. */
  private static final Set<String> OF_ONE_COMMAND =
      Set.of("argv", "call", "package", "yes", "user-agent", "npm-version", "node-gyp");

  @Override
  public void configure() throws IOException {
    // Every npm command writes a log into its cache, and may look for an update.
    String cache = "--cache=" + scratch.resolve("npm");
    String[] list = {"config", "list", "--json", cache, "--logs-max=0", "--no-update-notifier"};
    JsonNode answer = user().askJson("npm", Map.of("NODE_DISABLE_COMPILE_CACHE", "1"), list);
    Npmrc own = ownSettings(answer);
    SettingsFilter filter = SettingsFilter.expanding("npm's settings", config);
    Npmrc passed = own.filtered(filter);
    addHosts(answer, passed);
    config.write(folder.resolve("npmrc"), passed.text() + "update-notifier=false\n");
    setPath("userconfig", "npmrc");
    setPath("cache", "cache");
    // Not from npm's answer, for which the cache was moved so that npm would not write there.
    shareCache(own.last("cache").flatMap(named -> filter.value("cache", named)).orElse(".npm"));
    configureCorepack(folder.resolve("corepack"), passed.last("registry"));
    Optional<String> chosen = own.last("registry");
    String registry = answer.path("registry").asText(chosen.orElse(""));
    new PnpmSetup(config, folder.resolve("pnpm")).configure();
    new YarnSetup(config, folder.resolve("yarn"), scratch, registry, chosen.isPresent())
        .configure();
    new BunSetup(config, folder).configure();
  }

  /** Reads the files, because npm's answer also holds every default. A later line wins. */
  private Npmrc ownSettings(JsonNode answer) throws IOException {
    List<Line> variables = new ArrayList<>();
    for (Map.Entry<String, String> variable : new TreeMap<>(user().variables()).entrySet()) {
      String name = variable.getKey().toLowerCase(Locale.ROOT);
      if (name.matches(PREFIX + "[a-z@][\\w@.:-]*")) {
        String key = name.substring(PREFIX.length()).replace('_', '-');
        if (!OF_ONE_COMMAND.contains(key)) {
          // npm reads a value in double quotes as JSON.
          variables.add(new Line(key, new TextNode(variable.getValue()).toString()));
        }
      }
    }
    String own = new Npmrc(variables).last("userconfig").orElse(".npmrc");
    List<Line> lines = new ArrayList<>();
    for (String file :
        List.of(answer.path("globalconfig").asText(""), answer.path("userconfig").asText(own))) {
      lines.addAll(Npmrc.read(user().path(file), config).lines());
    }
    lines.addAll(variables);
    return new Npmrc(lines);
  }

  private void addHosts(JsonNode answer, Npmrc passed) {
    Map<String, String> registries = new TreeMap<>();
    // npm's answer leaves out a registry whose URL holds a login.
    passed.lines().stream()
        .filter(Line::isRegistry)
        .forEach(line -> registries.put(line.key(), line.text()));
    for (Map.Entry<String, JsonNode> setting : answer.properties()) {
      if (new Line(setting.getKey(), "").isRegistry()) {
        registries.put(setting.getKey(), setting.getValue().asText());
      }
    }
    registries.forEach((key, url) -> config.allowUrl(url, key));
    if (answer.isMissingNode() && !registries.containsKey("registry")) {
      config.warnMissing("npm");
    }
  }

  /** Sets both spellings: the host's may be inherited, and tools differ on which one wins. */
  private void setPath(String key, String name) {
    config.set(PREFIX + key, folder.resolve(name));
    config.set((PREFIX + key).toUpperCase(Locale.ROOT), folder.resolve(name));
  }

  private void shareCache(String cache) {
    Path theirs = config.share(user().path(cache).resolve("_cacache"), "your package cache");
    Path ours = folder.resolve("cache/_cacache");
    // The index is appended to; the content is named by its hash and never changes.
    config.copy(theirs.resolve("index-v5"), ours.resolve("index-v5"));
    config.linkFiles(theirs.resolve("content-v2"), ours.resolve("content-v2"));
  }

  /** corepack fetches the pnpm or Yarn that a project names, and reads no npmrc. */
  private void configureCorepack(Path ours, Optional<String> registry) throws IOException {
    Path usual = user().folder("XDG_CACHE_HOME", ".cache").resolve("node/corepack");
    Path theirs =
        config.share(user().folder("COREPACK_HOME", usual.toString()), "corepack's downloads");
    config.set("COREPACK_HOME", ours);
    for (Path manager : CacheCopier.entries(theirs.resolve("v1"))) {
      config.populate(
          () -> CacheCopier.linkOthers(manager, ours.resolve(theirs.relativize(manager))));
    }
    String chosen = SettingsFiles.text(theirs.resolve("lastKnownGood.json"));
    if (!chosen.isEmpty()) {
      config.write(ours.resolve("lastKnownGood.json"), chosen);
    }
    registry.ifPresent(url -> config.set("COREPACK_NPM_REGISTRY", url.replaceFirst("/+$", "")));
  }
}
