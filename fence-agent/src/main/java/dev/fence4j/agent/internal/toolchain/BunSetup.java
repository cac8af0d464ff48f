package dev.fence4j.agent.internal.toolchain;

import dev.fence4j.agent.internal.settings.SettingsFiles;
import dev.fence4j.agent.internal.settings.SettingsFilter;
import dev.fence4j.agent.internal.settings.ToolConfig;
import dev.fence4j.shaded.jackson.databind.JsonNode;
import dev.fence4j.shaded.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Gives Bun a private cache, and the user's settings without their tokens. */
record BunSetup(ToolConfig config, Path folder) implements ToolSetup {
  private static final String FILE = ".bunfig.toml";

  @Override
  public void configure() throws IOException {
    Path moved = user().folder("XDG_CONFIG_HOME", "").resolve(FILE);
    Path file = Files.exists(moved) ? moved : user().home().resolve(FILE);
    ObjectNode settings = new SettingsFilter(FILE, config).tree(config.readOrWarn(file));
    if (settings.path("install") instanceof ObjectNode install) {
      install.remove("cache");
      allowRegistry(install.path("registry"));
      install.path("scopes").forEach(this::allowRegistry);
    }
    config.set("BUN_INSTALL_CACHE_DIR", folder.resolve("bun"));
    if (!settings.isEmpty()) {
      config.writeConfig(FILE, SettingsFiles.toml(settings));
    }
  }

  private void allowRegistry(JsonNode registry) {
    config.allowUrl(registry.path("url").asText(registry.asText()), FILE);
  }
}
