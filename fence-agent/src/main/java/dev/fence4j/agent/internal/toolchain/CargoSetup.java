package dev.fence4j.agent.internal.toolchain;

import dev.fence4j.agent.internal.launch.CacheCopier;
import dev.fence4j.agent.internal.settings.SettingsFiles;
import dev.fence4j.agent.internal.settings.SettingsFilter;
import dev.fence4j.agent.internal.settings.ToolConfig;
import dev.fence4j.agent.internal.settings.UserEnvironment;
import dev.fence4j.internal.host.RealPaths;
import dev.fence4j.shaded.jackson.databind.JsonNode;
import dev.fence4j.shaded.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Gives cargo a private home with the user's crates, and their settings without the tokens. */
public record CargoSetup(ToolConfig config, Path folder, Path scratch) implements ToolSetup {
  private static final Pattern DEFAULT_REGISTRY = Pattern.compile("Default registry is (\\S*\\w)");

  /** These would send a build's files to the user's folders, or to a server such as sccache's. */
  private static final List<String> WRITING_OUTSIDE =
      List.of("target-dir", "build-dir", "rustc-wrapper");

  @Override
  public void configure() throws IOException {
    Path cargoHome = user().folder("CARGO_HOME", ".cargo");
    CargoSettings own = new CargoSettings(cargoHome);
    Map<String, String> indexVariables = new TreeMap<>(user().variables());
    indexVariables.keySet().removeIf(name -> !name.matches("CARGO_REGISTRIES_\\w+_INDEX"));
    addHosts(cargoHome, own.tree, indexVariables);
    indexVariables.forEach((name, url) -> config.set(name, config.withoutSecrets(url, name)));
    createHome(cargoHome, own);
  }

  private void addHosts(Path cargoHome, ObjectNode settings, Map<String, String> indexVariables)
      throws IOException {
    settings.path("source").forEach(s -> config.allowUrl(s.path("registry").asText(), "[source]"));
    for (JsonNode registry : settings.path("registries")) {
      config.allowUrl(registry.path("index").asText(), "[registries]");
    }
    indexVariables.forEach((name, url) -> config.allowUrl(url, name));
    Set<String> indexes = Set.copyOf(config.hosts);
    boolean replaced = settings.path("source").path("crates-io").has("replace-with");
    Optional<String> usual = replaced ? Optional.empty() : defaultDomain();
    boolean found = replaced;
    // Only an index knows which host has its files, and cargo caches that under HOST-HASH. An index
    // that is cached only because some project used it is skipped.
    for (Path index : CacheCopier.entries(cargoHome.resolve("registry/index"))) {
      String host = String.valueOf(index.getFileName()).replaceFirst("-\\p{XDigit}+$", "");
      boolean isUsual = usual.filter(domain -> host.endsWith("." + domain)).isPresent();
      if (isUsual) {
        config.allowUrl("https://" + host, "the default registry");
        found = true;
      }
      Path answer = index.resolve("config.json");
      if (Files.isRegularFile(answer)
          && (isUsual || indexes.stream().anyMatch(known -> known.startsWith(host + ":")))) {
        String files = SettingsFiles.read(answer, "JSON").path("dl").asText();
        config.allowUrl(files, answer.toString());
      }
    }
    if (!found && usual.isPresent()) {
      // The index and the files are on subdomains. Uploads go to the domain itself.
      config.allowHost("*." + usual.get() + ":443", "the default registry");
    } else if (!found) {
      config.warnMissing("cargo");
    }
  }

  private Optional<String> defaultDomain() throws IOException {
    Optional<Path> cargo = user().program("cargo");
    if (cargo.isEmpty()) {
      return Optional.empty();
    }
    Map<String, String> isolated =
        Map.of("CARGO_HOME", scratch.resolve("cargo").toString(), "RUSTUP_AUTO_INSTALL", "0");
    Matcher help = DEFAULT_REGISTRY.matcher(user().ask(cargo.get(), isolated, "search", "--help"));
    return help.find() ? Optional.of(help.group(1)) : Optional.empty();
  }

  private void createHome(Path cargoHome, CargoSettings own) throws IOException {
    // The folder is granted on the next line, so the variable is right in a container too.
    config.pass("RUSTUP_HOME", "RUSTUP_TOOLCHAIN");
    config.share(user().folder("RUSTUP_HOME", ".rustup"), "your Rust");
    own.named.forEach(path -> config.share(path, "named in your configuration"));
    ObjectNode passed = passed(own.tree);
    config.write(folder.resolve("config.toml"), SettingsFiles.toml(passed));
    createSecondHome(
        UserEnvironment.real(cargoHome),
        SettingsFiles.merge(passed(own.hidden), withoutLists(passed.deepCopy())));

    Path crates = config.share(cargoHome.resolve("registry/cache"), "your crates");
    config.linkFiles(crates, folder.resolve("registry/cache"));
    config.copy(cargoHome.resolve("registry/index"), folder.resolve("registry/index"));
    config.copy(cargoHome.resolve("git/db"), folder.resolve("git/db"));
  }

  private ObjectNode passed(ObjectNode settings) {
    ObjectNode passed = new SettingsFilter("config.toml", config).tree(settings);
    passed.remove("install");
    if (passed.path("build") instanceof ObjectNode build) {
      build.remove(WRITING_OUTSIDE);
    }
    // cargo would refuse a variable whose value was left out.
    if (passed.path("env") instanceof ObjectNode variables) {
      variables.removeIf(variable -> variable.isObject() && !variable.has("value"));
    }
    return passed;
  }

  /**
   * cargo also reads {@code .cargo} in each folder above the project, and joins lists. If it finds
   * the user's own settings that way, each list would appear twice. Such a launch gets this second
   * home, whose settings have only the lists of the files that are hidden from it.
   */
  private void createSecondHome(Path theirs, ObjectNode settings) throws IOException {
    Path second = folder.resolve("without-lists");
    config.write(second.resolve("config.toml"), SettingsFiles.toml(settings));
    config.populate(
        () -> {
          for (String name : List.of("registry", "git")) {
            CacheCopier.link(Files.createDirectories(folder.resolve(name)), second.resolve(name));
          }
          for (String lock : List.of(".package-cache", ".package-cache-mutate")) {
            CacheCopier.link(Files.createFile(folder.resolve(lock)), second.resolve(lock));
          }
        });
    config.eachLaunch(
        (launch, own) -> {
          boolean below =
              !launch.policy.build().confinesReads()
                  && !launch.policy.build().hasPrivateHome()
                  && RealPaths.upFrom(UserEnvironment.real(launch.command.directory()))
                      .anyMatch(
                          above -> UserEnvironment.real(above.resolve(".cargo")).equals(theirs));
          own.set("CARGO_HOME", below ? second : folder);
        });
  }

  private static ObjectNode withoutLists(ObjectNode table) {
    table.removeIf(JsonNode::isArray);
    for (JsonNode value : table) {
      if (value instanceof ObjectNode inner) {
        withoutLists(inner);
      }
    }
    return table;
  }
}
