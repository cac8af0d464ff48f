package dev.fence4j.agent.internal.toolchain;

import dev.fence4j.agent.internal.settings.SettingsFiles;
import dev.fence4j.agent.internal.settings.SettingsFilter;
import dev.fence4j.agent.internal.settings.ToolConfig;
import dev.fence4j.agent.internal.settings.UserEnvironment;
import dev.fence4j.internal.host.Logins;
import dev.fence4j.shaded.jackson.databind.JsonNode;
import dev.fence4j.shaded.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Gives uv a private cache, and allows its indexes. It reads its own files inside the fence. */
record UvSetup(ToolConfig config, Path folder) implements ToolSetup {
  private static final List<String> DEFAULT_INDEXES = List.of("UV_DEFAULT_INDEX", "UV_INDEX_URL");
  private static final List<String> OTHER_INDEXES =
      List.of("UV_INDEX", "UV_EXTRA_INDEX_URL", "UV_FIND_LINKS");

  /** Paths that are not passed in: the launch gets its own, or inherits one that it can use. */
  private static final String OWN_PLACES = "UV_(\\w+_DIR|CONFIG_FILE|PROJECT_ENVIRONMENT)";

  private static final String INPUTS = "UV_((BUILD_)?CONSTRAINT|OVERRIDE|EXCLUDE|FIND_LINKS)";

  private Path theirs() {
    Path usual = user().folder("XDG_CONFIG_HOME", ".config").resolve("uv/uv.toml");
    return user().variable("UV_CONFIG_FILE").map(user()::path).orElse(usual);
  }

  private ObjectNode settings() throws IOException {
    if (user().variable("UV_CONFIG_FILE").isPresent()) {
      return config.readOrWarn(theirs());
    }
    ObjectNode system = config.readOrWarn(Path.of("/etc/uv/uv.toml"));
    return SettingsFiles.merge(system, config.readOrWarn(theirs()));
  }

  /** Whether the user has replaced the default index. */
  boolean replacesDefaultIndex() throws IOException {
    ObjectNode settings = settings();
    return DEFAULT_INDEXES.stream().anyMatch(name -> user().variable(name).isPresent())
        || settings.findValue("index-url") != null
        || settings.path("index").findValues("default").stream().anyMatch(JsonNode::asBoolean);
  }

  private void addHosts() throws IOException {
    ObjectNode settings = settings();
    for (JsonNode index : settings.path("index")) {
      config.allowUrl(index.path("url").asText(), "uv.toml");
    }
    for (String key : List.of("index-url", "extra-index-url", "find-links")) {
      for (JsonNode urls : settings.findValues(key)) {
        for (JsonNode url : urls.isArray() ? urls : List.of(urls)) {
          config.allowUrl(url.asText(), "uv.toml");
        }
      }
    }
    for (String name : Stream.concat(DEFAULT_INDEXES.stream(), OTHER_INDEXES.stream()).toList()) {
      for (String index : user().variable(name).orElse("").split("[\\s,]+", -1)) {
        // An index may be given as NAME=URL.
        config.allowUrl(index.replaceFirst("^[\\w.-]+=", ""), name);
      }
    }
  }

  @Override
  public void configure() throws IOException {
    addHosts();
    if (Logins.inSettings(theirs())) {
      ObjectNode own = config.readOrWarn(theirs());
      String passed = SettingsFiles.toml(new SettingsFilter("uv.toml", config).tree(own));
      // Setting UV_CONFIG_FILE would also turn off the project's own settings.
      if (user().variable("UV_CONFIG_FILE").isEmpty()) {
        config.writeConfig("uv/uv.toml", passed);
      } else {
        config.write(folder.resolve("uv.toml"), passed);
        config.set("UV_CONFIG_FILE", folder.resolve("uv.toml"));
      }
    }
    // The cache and a project's environment may be separate mounts, where hard links fail.
    config.set("UV_LINK_MODE", "copy");
    SettingsFilter filter = new SettingsFilter("uv's variables", config);
    for (Map.Entry<String, String> variable : user().variables().entrySet()) {
      String name = variable.getKey();
      boolean isPath = variable.getValue().startsWith("/");
      if (name.matches("UV_\\w+") && !(isPath && name.matches(OWN_PLACES))) {
        filter.value(name, variable.getValue()).ifPresent(value -> config.set(name, value));
        if (isPath && name.matches(INPUTS)) {
          config.share(Path.of(variable.getValue()), "named by " + name);
        }
      }
    }
    config.set("UV_CACHE_DIR", folder.resolve("cache"));
    config.set("UV_TOOL_DIR", folder.resolve("tools"));
    config.set("UV_TOOL_BIN_DIR", folder.resolve("bin"));
    config.set("UV_CREDENTIALS_DIR", folder.resolve("credentials"));
    Path usual = user().folder("XDG_DATA_HOME", ".local/share").resolve("uv/python");
    Path pythons = UserEnvironment.real(user().folder("UV_PYTHON_INSTALL_DIR", usual.toString()));
    if (Files.isDirectory(pythons)) {
      config.readOnly(pythons, "uv's Pythons");
      config.set("UV_PYTHON_INSTALL_DIR", pythons);
    }
  }
}
