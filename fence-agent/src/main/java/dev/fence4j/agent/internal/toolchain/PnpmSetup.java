package dev.fence4j.agent.internal.toolchain;

import dev.fence4j.agent.internal.settings.SettingsFilter;
import dev.fence4j.agent.internal.settings.ToolConfig;
import dev.fence4j.shaded.jackson.databind.JsonNode;
import dev.fence4j.shaded.jackson.databind.node.ObjectNode;
import dev.fence4j.shaded.jackson.databind.node.TextNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** Gives pnpm a private store, and the user's settings without their tokens. */
record PnpmSetup(ToolConfig config, Path folder) implements ToolSetup {
  @Override
  public void configure() throws IOException {
    String usual = config.onMac ? "Library/Preferences" : ".config";
    Path theirs = user().folder("XDG_CONFIG_HOME", usual).resolve("pnpm");
    // pnpm 10 keeps its registries in rc, and later releases in auth.ini.
    StringBuilder rc = new StringBuilder(readIni(theirs, "rc"));
    String auth = readIni(theirs, "auth.ini");
    String yaml = readYaml(theirs.resolve("config.yaml"));
    for (String part : List.of("store", "cache", "state")) {
      config.set("pnpm_config_" + part + "_dir", folder.resolve(part));
      rc.append(part + "-dir=" + new TextNode(folder.resolve(part).toString()) + "\n");
    }
    config.set("pnpm_config_update_notifier", false);
    if (user().program("pnpm").isEmpty() && !Files.exists(theirs)) {
      // A pnpm that npx fetches keeps its store here.
      config.set("PNPM_HOME", folder);
      return;
    }
    // pnpm 10 reads its folders only from a file. They cannot go in the npmrc, or npm would warn.
    config.writeConfig("pnpm/rc", rc.toString());
    config.writeConfig("pnpm/auth.ini", auth);
    config.writeConfig("pnpm/config.yaml", yaml);
  }

  /** Allows the file's registries, and returns the text to pass in. */
  private String readIni(Path theirs, String name) throws IOException {
    Npmrc settings =
        Npmrc.read(theirs.resolve(name), config)
            .filtered(SettingsFilter.expanding("pnpm's " + name, config));
    settings.addHosts(config);
    return settings.text();
  }

  private String readYaml(Path file) throws IOException {
    ObjectNode settings =
        SettingsFilter.expanding("pnpm's config.yaml", config).tree(config.readOrWarn(file));
    settings.removeIf(value -> Npmrc.isFolder(value.asText(), user()));
    config.allowUrl(settings.path("registry").asText(), "pnpm's registry");
    // This table has two forms: the URL is the key in one, and the value in the other.
    for (Map.Entry<String, JsonNode> registry : settings.path("registries").properties()) {
      config.allowUrl(registry.getKey(), "pnpm's registries");
      config.allowUrl(registry.getValue().asText(), "pnpm's registries");
    }
    return settings.toString();
  }
}
