package dev.fence4j.agent.internal.toolchain;

import dev.fence4j.agent.internal.settings.SettingsFiles;
import dev.fence4j.agent.internal.settings.UserEnvironment;
import dev.fence4j.internal.host.Logins;
import dev.fence4j.shaded.jackson.databind.JsonNode;
import dev.fence4j.shaded.jackson.databind.node.ArrayNode;
import dev.fence4j.shaded.jackson.databind.node.JsonNodeFactory;
import dev.fence4j.shaded.jackson.databind.node.ObjectNode;
import dev.fence4j.shaded.jackson.databind.node.TextNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The configuration in cargo's home, merged with its includes, with every path made absolute. */
final class CargoSettings {
  private static final Set<String> ONLY_READ = Set.of("directory", "local-registry", "cainfo");

  /** Settings that name a program. A value with no slash is looked up on the PATH. */
  private static final Set<String> PROGRAMS =
      Set.of("linker", "runner", "rustc", "rustdoc", "rustc-wrapper", "rustc-workspace-wrapper");

  final ObjectNode tree;

  /** What cargo cannot read in a launch, where each file that holds a login is empty. */
  final ObjectNode hidden = JsonNodeFactory.instance.objectNode();

  /** The files and folders that the settings name for reading. */
  final List<Path> named = new ArrayList<>();

  CargoSettings(Path cargoHome) throws IOException {
    // Where both exist, cargo takes the older name.
    Path older = cargoHome.resolve("config");
    Path file = Files.exists(older) ? older : cargoHome.resolve("config.toml");
    tree = read(file, List.of());
  }

  private ObjectNode read(Path file, List<Path> including) throws IOException {
    if (including.contains(UserEnvironment.real(file))) {
      throw SettingsFiles.unreadable(file, "it includes itself");
    }
    List<Path> chain = new ArrayList<>(including);
    chain.add(UserEnvironment.real(file));
    ObjectNode own = SettingsFiles.read(file, "TOML");
    ObjectNode all = own.objectNode();
    JsonNode includes = own.path("include");
    for (JsonNode include : includes.isTextual() ? List.of(includes) : includes) {
      Path other = file.resolveSibling(include.path("path").asText(include.asText()));
      if (!Files.isRegularFile(other) && !include.path("optional").asBoolean()) {
        throw SettingsFiles.unreadable(file, "it includes " + other + ", which is no file");
      }
      SettingsFiles.merge(all, read(other.normalize(), chain));
    }
    own.remove("include");
    // cargo resolves paths from the folder above the file's, and the copy will be elsewhere.
    Path base = file.resolve("../..").normalize();
    own.path("env").forEach(variable -> resolveVariable(variable, base));
    own.properties().stream()
        .filter(table -> !List.of("env", "alias").contains(table.getKey()))
        .forEach(table -> resolvePaths(table, base));
    if (chain.stream().anyMatch(Logins::inSettings)) {
      SettingsFiles.merge(hidden, own);
    }
    return SettingsFiles.merge(all, own);
  }

  private static void resolveVariable(JsonNode variable, Path base) {
    if (variable instanceof ObjectNode table && table.path("relative").asBoolean()) {
      table.put("value", base.resolve(table.path("value").asText()).toString()).remove("relative");
    }
  }

  private void resolvePaths(Map.Entry<String, JsonNode> setting, Path base) {
    String key = setting.getKey();
    JsonNode value = setting.getValue();
    if (value.isObject()) {
      value.properties().forEach(inner -> resolvePaths(inner, base));
    } else if (ONLY_READ.contains(key) && value.isTextual()) {
      named.add(base.resolve(value.asText()));
      setting.setValue(path(value, base));
    } else if (key.equals("path") && value.isTextual()) {
      // Not made read-only: a patch may be the project that the launch writes.
      setting.setValue(path(value, base));
    } else if (PROGRAMS.contains(key) && value.asText().matches("(?s)[^/\\s]+/.*")) {
      setting.setValue(path(value, base));
    } else if (value instanceof ArrayNode list) {
      for (int i = 0; i < list.size(); i++) {
        if (key.equals("paths")
            || (i == 0 && PROGRAMS.contains(key) && list.get(0).asText().contains("/"))) {
          list.set(i, path(list.get(i), base));
        }
      }
    }
  }

  private static TextNode path(JsonNode written, Path base) {
    return new TextNode(base.resolve(written.asText()).toString());
  }
}
