package dev.fence4j.agent;

import dev.fence4j.shaded.jackson.databind.JsonNode;
import dev.fence4j.shaded.jackson.databind.node.ObjectNode;
import dev.fence4j.shaded.jackson.databind.node.TextNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** pnpm: a private store, and its own settings less the tokens. */
record PnpmSetup(PersonalSetup person) implements ToolSetup {
  /** The first is pnpm 10's. Later releases keep registries in the second. */
  private static final List<String> INI_FILES = List.of("rc", "auth.ini");

  private Path theirs() {
    return person
        .folder("XDG_CONFIG_HOME", Seeds.MAC ? "Library/Preferences" : ".config")
        .resolve("pnpm");
  }

  private Npmrc ini(String name, Provision provision) throws IOException {
    return Npmrc.read(theirs().resolve(name))
        .carried(SettingsFilter.expanding("pnpm's " + name, person, provision));
  }

  private ObjectNode yaml(Provision provision) throws IOException {
    ObjectNode settings =
        SettingsFilter.expanding("pnpm's config.yaml", person, provision)
            .tree(SettingsFiles.readOrWarn(theirs().resolve("config.yaml"), provision));
    settings.removeIf(value -> Npmrc.isFolder(value.asText(), person));
    return settings;
  }

  @Override
  public void addHosts(Provision provision) throws IOException {
    for (String name : INI_FILES) {
      ini(name, provision).addHosts(provision);
    }
    ObjectNode settings = yaml(provision);
    provision.allowUrl(settings.path("registry").asText(), "pnpm's registry");
    // A URL is the key in one spelling of this table, and the value in the other.
    for (Map.Entry<String, JsonNode> registry : settings.path("registries").properties()) {
      provision.allowUrl(registry.getKey(), "pnpm's registries");
      provision.allowUrl(registry.getValue().asText(), "pnpm's registries");
    }
  }

  @Override
  public void prepare(Path folder, Provision provision) throws IOException {
    Path own = folder.resolve("pnpm");
    StringBuilder rc = new StringBuilder(ini("rc", provision).text());
    for (String part : List.of("store", "cache", "state")) {
      provision.set("pnpm_config_" + part + "_dir", own.resolve(part));
      rc.append(part + "-dir=" + new TextNode(own.resolve(part).toString()) + "\n");
    }
    provision.set("pnpm_config_update_notifier", false);
    if (person.program("pnpm").isEmpty() && !Files.exists(theirs())) {
      // One that npx fetches keeps its store here.
      provision.set("PNPM_HOME", own);
      return;
    }
    // pnpm 10 takes its folders from a file alone, and npm would warn of those keys in its own.
    Map<String, String> files =
        Map.of(
            "rc", rc.toString(),
            "auth.ini", ini("auth.ini", provision).text(),
            "config.yaml", yaml(provision).toString());
    files.forEach((name, text) -> provision.writeConfig(person, "pnpm/" + name, text));
  }
}
