package dev.fence4j.agent;

import dev.fence4j.shaded.jackson.databind.JsonNode;
import dev.fence4j.shaded.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Bun: a private cache, and its settings less the tokens. */
record BunSetup(PersonalSetup person) implements ToolSetup {
  private static final String FILE = ".bunfig.toml";

  private ObjectNode settings(Provision provision) throws IOException {
    Path moved = person.folder("XDG_CONFIG_HOME", "").resolve(FILE);
    Path file = Files.exists(moved) ? moved : person.home().resolve(FILE);
    ObjectNode settings =
        new SettingsFilter(FILE, person, provision).tree(SettingsFiles.readOrWarn(file, provision));
    if (settings.path("install") instanceof ObjectNode install) {
      install.remove("cache");
    }
    return settings;
  }

  @Override
  public void addHosts(Provision provision) throws IOException {
    JsonNode install = settings(provision).path("install");
    addRegistry(install.path("registry"), provision);
    install.path("scopes").forEach(scope -> addRegistry(scope, provision));
  }

  private static void addRegistry(JsonNode registry, Provision provision) {
    provision.allowUrl(registry.path("url").asText(registry.asText()), FILE);
  }

  @Override
  public void prepare(Path folder, Provision provision) throws IOException {
    provision.set("BUN_INSTALL_CACHE_DIR", folder.resolve("bun"));
    ObjectNode settings = settings(provision);
    if (!settings.isEmpty()) {
      provision.writeConfig(person, FILE, SettingsFiles.toml(settings));
    }
  }
}
