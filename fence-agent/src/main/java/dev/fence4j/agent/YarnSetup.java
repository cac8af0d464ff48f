package dev.fence4j.agent;

import dev.fence4j.FenceException;
import dev.fence4j.shaded.jackson.databind.node.ObjectNode;
import dev.fence4j.shaded.jackson.databind.node.TextNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Yarn 1, and Yarn 2 and later, which share no settings: private caches, and their settings less
 * the tokens.
 *
 * @param npmRegistry the one that npm uses, or empty if that is unknown
 * @param isOwnRegistry whether the person chose it
 */
record YarnSetup(PersonalSetup person, Path scratch, String npmRegistry, boolean isOwnRegistry)
    implements ToolSetup {
  private static final String FILE = ".yarnrc.yml";
  private static final String REGISTRY = "npmRegistryServer";
  private static final Pattern CLASSIC_LINE = Pattern.compile("(\"?)([@\\w-][^\"\\s]*)\\1\\s+(.+)");

  /**
   * No variable moves the home's file, and Yarn's variables cannot hold tables and outrank the
   * project. So a plugin adds the settings beneath the project's, as that file would. No hook runs
   * early enough, but each command finds its configuration anew. Yarn obeys no proxy variable, and
   * takes a number only as text.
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

  private ObjectNode settings(Provision provision) throws IOException {
    ObjectNode settings =
        SettingsFilter.expanding(FILE, person, provision)
            .tree(SettingsFiles.readOrWarn(person.home().resolve(FILE), provision));
    settings.remove(List.of("plugins", "yarnPath", "globalFolder", "cacheFolder"));
    person
        .variable("YARN_NPM_REGISTRY_SERVER")
        .ifPresent(url -> settings.put(REGISTRY, provision.withoutSecrets(url, REGISTRY)));
    return settings;
  }

  /** Yarn 1 has npm's keys, with a space for the equals sign. */
  private Npmrc classicSettings(Provision provision) throws IOException {
    List<Npmrc.Line> lines =
        SettingsFiles.text(person.home().resolve(".yarnrc"))
            .lines()
            .map(line -> CLASSIC_LINE.matcher(line.replaceFirst("\\s#.*", "").strip()))
            .filter(line -> line.matches() && !line.group(2).equals("lastUpdateCheck"))
            .map(line -> new Npmrc.Line(line.group(2), line.group(3)))
            .toList();
    return new Npmrc(lines).carried(new SettingsFilter(".yarnrc", person, provision));
  }

  @Override
  public void addHosts(Provision provision) throws IOException {
    settings(provision).findValuesAsText(REGISTRY).forEach(url -> provision.allowUrl(url, FILE));
    Npmrc classic = classicSettings(provision);
    classic.addHosts(provision);
    if (!isOwnRegistry && classic.last("registry").isEmpty()) {
      classicDefault().ifPresent(url -> provision.allowUrl(url, "Yarn's default registry"));
    }
  }

  /** Yarn 1 has a name of its own for npm's registry, and writes it into each lock file. */
  private Optional<String> classicDefault() throws IOException {
    Optional<Path> yarn = person.program("yarn");
    if (yarn.isEmpty()) {
      return Optional.empty();
    }
    Map<String, String> apart =
        Map.of(
            "COREPACK_ENABLE_NETWORK", "0",
            "NODE_DISABLE_COMPILE_CACHE", "1",
            "DISABLE_V8_COMPILE_CACHE", "1",
            "YARN_CACHE_FOLDER", scratch.resolve("yarn").toString(),
            "YARN_GLOBAL_FOLDER", scratch.resolve("yarn").toString());
    try {
      return Optional.of(
          person.ask(yarn.get(), apart, scratch, "config", "get", "registry").strip());
    } catch (FenceException notYarn1) {
      return Optional.empty();
    }
  }

  @Override
  public void prepare(Path folder, Provision provision) throws IOException {
    Path own = folder.resolve("yarn");
    ObjectNode settings = settings(provision);
    if (!settings.has(REGISTRY) && Addresses.isRemote(npmRegistry)) {
      // Its own default is another name for npm's, and its lock files name neither.
      settings.put(REGISTRY, Secrets.removeFromUrls(npmRegistry));
    }
    Path plugin = own.resolve("settings.cjs");
    provision.write(plugin, PLUGIN.formatted(settings, new TextNode(person.home().toString())));
    provision.set("YARN_PLUGINS", plugin);
    provision.set("YARN_GLOBAL_FOLDER", own.resolve("global"));
    provision.set("YARN_ENABLE_TELEMETRY", 0);
    StringBuilder classic = new StringBuilder();
    for (Npmrc.Line line : classicSettings(provision).lines()) {
      classic.append('"' + line.key() + "\" " + line.value() + "\n");
    }
    if (!classic.isEmpty()) {
      provision.write(own.resolve("yarnrc"), classic);
      // Yarn 1 takes settings from the first, and default arguments from the second.
      provision.set("YARN_USERCONFIG", own.resolve("yarnrc"));
      provision.set("YARN_CONFIG", own.resolve("yarnrc"));
      // A later Yarn would stop at those two.
      provision.set("YARN_ENABLE_STRICT_SETTINGS", false);
    }
    provision.eachLaunch(
        (recipe, launch) -> {
          // A later Yarn obeys this too, and would leave the cache that its project may hold.
          if (Stream.iterate(recipe.command().directory(), Objects::nonNull, Path::getParent)
              .filter(above -> !above.equals(person.home()))
              .noneMatch(above -> Files.exists(above.resolve(FILE)))) {
            launch.set("YARN_CACHE_FOLDER", own.resolve("cache"));
          }
        });
  }
}
