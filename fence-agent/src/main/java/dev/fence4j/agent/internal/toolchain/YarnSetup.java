package dev.fence4j.agent.internal.toolchain;

import dev.fence4j.FenceException;
import dev.fence4j.agent.internal.settings.Secrets;
import dev.fence4j.agent.internal.settings.SettingsFilter;
import dev.fence4j.agent.internal.settings.ToolConfig;
import dev.fence4j.agent.internal.settings.Urls;
import dev.fence4j.internal.host.RealPaths;
import dev.fence4j.shaded.jackson.databind.node.ObjectNode;
import dev.fence4j.shaded.jackson.databind.node.TextNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * Gives Yarn private caches, and the user's settings without their tokens. Yarn 1 (classic) and
 * later releases (modern) share no settings.
 *
 * @param npmRegistry the one that npm uses, or empty if that is unknown
 * @param isOwnRegistry whether the user chose it
 */
record YarnSetup(
    ToolConfig config, Path folder, Path scratch, String npmRegistry, boolean isOwnRegistry)
    implements ToolSetup {
  private static final String FILE = ".yarnrc.yml";
  private static final String REGISTRY = "npmRegistryServer";
  private static final Pattern CLASSIC_LINE = Pattern.compile("(\"?)([@\\w-][^\"\\s]*)\\1\\s+(.+)");

  /**
   * A Yarn plugin that adds the user's settings with less priority than the project's, as the file
   * in the home would. No variable moves that file, and Yarn's variables cannot hold tables and
   * outrank the project. No hook runs early enough, so the plugin wraps the call by which each
   * command finds its configuration. Yarn reads no proxy variable, and takes a number only as text.
   */
  private static final String PLUGIN =
      """
      const own = {httpProxy: process.env.http_proxy, httpsProxy: process.env.https_proxy, ...%s};
      const text = JSON.stringify(own, (_, value) => typeof value === "number" ? `${value}` : value);
      exports.name = "fence-settings";
      exports.factory = require => {
        const {Configuration} = require("@yarnpkg/core");
        const find = Configuration.findWithoutFence ??= Configuration.find;
        Configuration.find = async (...parameters) => {
          const configuration = await find.apply(Configuration, parameters);
          configuration.use("<fence>", JSON.parse(text), %s, {strict: false});
          return configuration;
        };
        return {};
      };
      """;

  private ObjectNode settings() throws IOException {
    ObjectNode settings =
        SettingsFilter.expanding(FILE, config).tree(config.readOrWarn(user().home().resolve(FILE)));
    settings.remove(List.of("plugins", "yarnPath", "globalFolder", "cacheFolder"));
    Optional<String> server = user().variable("YARN_NPM_REGISTRY_SERVER");
    server.ifPresent(url -> settings.put(REGISTRY, config.withoutSecrets(url, REGISTRY)));
    return settings;
  }

  /** Yarn 1 has npm's keys, with a space for the equals sign. */
  private Npmrc classicSettings() throws IOException {
    List<Npmrc.Line> lines =
        config
            .linesOrWarn(user().home().resolve(".yarnrc"))
            .map(line -> CLASSIC_LINE.matcher(line.replaceFirst("\\s#.*", "").strip()))
            .filter(line -> line.matches() && !line.group(2).equals("lastUpdateCheck"))
            .map(line -> new Npmrc.Line(line.group(2), line.group(3)))
            .toList();
    return new Npmrc(lines).filtered(new SettingsFilter(".yarnrc", config));
  }

  @Override
  public void configure() throws IOException {
    ObjectNode settings = settings();
    settings.findValuesAsText(REGISTRY).forEach(url -> config.allowUrl(url, FILE));
    Npmrc classic = classicSettings();
    classic.addHosts(config);
    if (!isOwnRegistry && classic.last("registry").isEmpty()) {
      classicDefault().ifPresent(url -> config.allowUrl(url, "Yarn's default registry"));
    }
    configureModern(settings);
    configureClassic(classic);
  }

  /** Yarn 1 has its own host name for npm's registry, and writes it into each lock file. */
  private Optional<String> classicDefault() throws IOException {
    Optional<Path> yarn = user().program("yarn");
    if (yarn.isEmpty()) {
      return Optional.empty();
    }
    Map<String, String> isolated =
        Map.of(
            "COREPACK_ENABLE_NETWORK", "0",
            "NODE_DISABLE_COMPILE_CACHE", "1",
            "DISABLE_V8_COMPILE_CACHE", "1",
            "YARN_CACHE_FOLDER", scratch.resolve("yarn").toString(),
            "YARN_GLOBAL_FOLDER", scratch.resolve("yarn").toString());
    try {
      return Optional.of(user().ask(yarn.get(), isolated, "config", "get", "registry").strip());
    } catch (FenceException notYarn1) {
      return Optional.empty();
    }
  }

  private void configureModern(ObjectNode settings) {
    if (!settings.has(REGISTRY) && Urls.isRemote(npmRegistry)) {
      // Yarn's default is another name for npm's registry, and its lock files name neither.
      settings.put(REGISTRY, Secrets.removeFromUrls(npmRegistry));
    }
    Path plugin = folder.resolve("settings.cjs");
    config.write(plugin, PLUGIN.formatted(settings, new TextNode(user().home().toString())));
    config.set("YARN_PLUGINS", plugin);
    config.set("YARN_GLOBAL_FOLDER", folder.resolve("global"));
    config.set("YARN_ENABLE_TELEMETRY", 0);
  }

  private void configureClassic(Npmrc settings) {
    StringBuilder classic = new StringBuilder();
    for (Npmrc.Line line : settings.lines()) {
      classic.append('"' + line.key() + "\" " + line.value() + "\n");
    }
    if (!classic.isEmpty()) {
      config.write(folder.resolve("yarnrc"), classic);
      // Yarn 1 takes settings from the first, and default arguments from the second.
      config.set("YARN_USERCONFIG", folder.resolve("yarnrc"));
      config.set("YARN_CONFIG", folder.resolve("yarnrc"));
      // A later Yarn would otherwise refuse those two as unknown settings.
      config.set("YARN_ENABLE_STRICT_SETTINGS", false);
    }
    config.eachLaunch(
        (launch, own) -> {
          // A later Yarn reads this too, and would then ignore a cache that its project holds.
          if (RealPaths.upFrom(launch.command.directory())
              .filter(above -> !above.equals(user().home()))
              .noneMatch(above -> Files.exists(above.resolve(FILE)))) {
            own.set("YARN_CACHE_FOLDER", folder.resolve("cache"));
          }
        });
  }
}
