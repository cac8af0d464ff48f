package dev.fence4j.agent;

import dev.fence4j.agent.Npmrc.Line;
import dev.fence4j.shaded.jackson.databind.JsonNode;
import dev.fence4j.shaded.jackson.databind.node.MissingNode;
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
 * npm: a private cache that links to the person's packages, and an npmrc with no token. pnpm, Yarn
 * 1 and Bun read that npmrc too.
 */
final class NpmSetup implements ToolSetup {
  private static final String PREFIX = "npm_config_";

  /** npm sets these for a script that it runs, which the host may be. */
  private static final Set<String> OF_ONE_COMMAND =
      Set.of("argv", "call", "package", "yes", "user-agent", "npm-version", "node-gyp");

  private final PersonalSetup person;
  private final JsonNode answer;
  private final Npmrc own;
  private final List<ToolSetup> others;

  private NpmSetup(PersonalSetup person, JsonNode answer, Path scratch) throws IOException {
    this.person = person;
    this.answer = answer;
    own = ownSettings();
    Optional<String> registry = own.last("registry");
    others =
        List.of(
            new PnpmSetup(person),
            new YarnSetup(
                person,
                scratch,
                answer.path("registry").asText(registry.orElse("")),
                registry.isPresent()),
            new BunSetup(person));
  }

  static NpmSetup read(PersonalSetup person, Path scratch) throws IOException {
    Optional<Path> npm = person.program("npm");
    if (npm.isEmpty()) {
      return new NpmSetup(person, MissingNode.getInstance(), scratch);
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
    return new NpmSetup(person, JsonText.answerOf(npm.get(), answer), scratch);
  }

  /** npm's answer has every default too, so the files are read. A later line wins. */
  private Npmrc ownSettings() throws IOException {
    List<Line> variables = new ArrayList<>();
    new TreeMap<>(person.variables())
        .forEach(
            (name, value) -> {
              String lower = name.toLowerCase(Locale.ROOT);
              if (lower.matches(PREFIX + "[a-z@][\\w@.:-]*")) {
                String key = lower.substring(PREFIX.length()).replace('_', '-');
                if (!OF_ONE_COMMAND.contains(key)) {
                  // npm reads a value in double quotes as JSON.
                  variables.add(new Line(key, new TextNode(value).toString()));
                }
              }
            });
    String user = new Npmrc(variables).last("userconfig").orElse(".npmrc");
    List<Line> lines = new ArrayList<>();
    for (String file :
        List.of(answer.path("globalconfig").asText(""), answer.path("userconfig").asText(user))) {
      lines.addAll(Npmrc.read(person.path(file)).lines());
    }
    lines.addAll(variables);
    return new Npmrc(lines);
  }

  private Npmrc carried(Provision provision) {
    return own.carried(SettingsFilter.expanding("npm's settings", person, provision));
  }

  @Override
  public void addHosts(Provision provision) throws IOException {
    Map<String, String> registries = new TreeMap<>();
    // npm's answer leaves out a registry whose URL holds a login.
    carried(provision).lines().stream()
        .filter(Line::isRegistry)
        .forEach(line -> registries.put(line.key(), line.text()));
    for (Map.Entry<String, JsonNode> setting : answer.properties()) {
      if (new Line(setting.getKey(), "").isRegistry()) {
        registries.put(setting.getKey(), setting.getValue().asText());
      }
    }
    registries.forEach((key, url) -> provision.allowUrl(url, key));
    if (answer.isMissingNode() && !registries.containsKey("registry")) {
      provision.warnMissing("npm");
    }
    for (ToolSetup other : others) {
      other.addHosts(provision);
    }
  }

  @Override
  public void prepare(Path folder, Provision provision) throws IOException {
    Npmrc carried = carried(provision);
    provision.write(folder.resolve("npmrc"), carried.text() + "update-notifier=false\n");
    // The host's variable may be inherited in either case, and tools differ on which one wins.
    Map.of("userconfig", "npmrc", "cache", "cache")
        .forEach(
            (key, name) -> {
              provision.set(PREFIX + key, folder.resolve(name));
              provision.set((PREFIX + key).toUpperCase(Locale.ROOT), folder.resolve(name));
            });

    // npm cannot be asked where its cache is, since it would write there.
    SettingsFilter filter = SettingsFilter.expanding("npm's settings", person, provision);
    String cache = own.last("cache").flatMap(named -> filter.value("cache", named)).orElse(".npm");
    Path theirs = PersonalSetup.real(person.path(cache).resolve("_cacache"));
    Path ours = folder.resolve("cache/_cacache");
    provision.readOnly(theirs, "your package cache");
    // The index is appended to; the content is named by its hash and never changes.
    provision.seed(() -> Seeds.copy(theirs.resolve("index-v5"), ours.resolve("index-v5")));
    provision.seed(() -> Seeds.linkFiles(theirs.resolve("content-v2"), ours.resolve("content-v2")));

    prepareCorepack(folder.resolve("corepack"), carried.last("registry"), provision);
    for (ToolSetup other : others) {
      other.prepare(folder, provision);
    }
  }

  /** corepack fetches the pnpm or Yarn that a project names, and reads no npmrc. */
  private void prepareCorepack(Path ours, Optional<String> registry, Provision provision)
      throws IOException {
    Path usual = person.folder("XDG_CACHE_HOME", ".cache").resolve("node/corepack");
    Path theirs = PersonalSetup.real(person.folder("COREPACK_HOME", usual.toString()));
    provision.set("COREPACK_HOME", ours);
    provision.readOnly(theirs, "corepack's downloads");
    for (Path manager : Seeds.entries(theirs.resolve("v1"))) {
      provision.seed(() -> Seeds.linkOthers(manager, ours.resolve(theirs.relativize(manager))));
    }
    String chosen = SettingsFiles.text(theirs.resolve("lastKnownGood.json"));
    if (!chosen.isEmpty()) {
      provision.write(ours.resolve("lastKnownGood.json"), chosen);
    }
    registry.ifPresent(url -> provision.set("COREPACK_NPM_REGISTRY", url.replaceFirst("/+$", "")));
  }
}
