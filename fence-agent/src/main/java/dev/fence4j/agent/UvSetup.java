package dev.fence4j.agent;

import dev.fence4j.internal.host.CredentialStores;
import dev.fence4j.shaded.jackson.databind.JsonNode;
import dev.fence4j.shaded.jackson.databind.node.JsonNodeFactory;
import dev.fence4j.shaded.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** uv: a private cache, and the indexes that its settings name. It reads its own files inside. */
record UvSetup(PersonalSetup person) implements ToolSetup {
  private static final List<String> DEFAULT_INDEXES = List.of("UV_DEFAULT_INDEX", "UV_INDEX_URL");
  private static final List<String> OTHER_INDEXES =
      List.of("UV_INDEX", "UV_EXTRA_INDEX_URL", "UV_FIND_LINKS");

  /** The launch has its own of each, or inherits it where it can use the place. */
  private static final String OWN_PLACES = "UV_(\\w+_DIR|CONFIG_FILE|PROJECT_ENVIRONMENT)";

  private static final String INPUTS = "UV_((BUILD_)?CONSTRAINT|OVERRIDE|EXCLUDE|FIND_LINKS)";

  private Path theirs() {
    return person
        .variable("UV_CONFIG_FILE")
        .map(person::path)
        .orElse(person.folder("XDG_CONFIG_HOME", ".config").resolve("uv/uv.toml"));
  }

  private ObjectNode settings(Provision provision) throws IOException {
    List<Path> files =
        person.variable("UV_CONFIG_FILE").isPresent()
            ? List.of(theirs())
            : List.of(Path.of("/etc/uv/uv.toml"), theirs());
    ObjectNode all = JsonNodeFactory.instance.objectNode();
    for (Path file : files) {
      SettingsFiles.merge(all, SettingsFiles.readOrWarn(file, provision));
    }
    return all;
  }

  /** Whether the person has replaced the default index. */
  boolean replacesDefaultIndex(Provision provision) throws IOException {
    ObjectNode settings = settings(provision);
    return DEFAULT_INDEXES.stream().anyMatch(name -> person.variable(name).isPresent())
        || settings.findValue("index-url") != null
        || settings.path("index").findValues("default").stream().anyMatch(JsonNode::asBoolean);
  }

  @Override
  public void addHosts(Provision provision) throws IOException {
    ObjectNode settings = settings(provision);
    for (JsonNode index : settings.path("index")) {
      provision.allowUrl(index.path("url").asText(), "uv.toml");
    }
    for (String key : List.of("index-url", "extra-index-url", "find-links")) {
      for (JsonNode urls : settings.findValues(key)) {
        for (JsonNode url : urls.isArray() ? urls : List.of(urls)) {
          provision.allowUrl(url.asText(), "uv.toml");
        }
      }
    }
    for (String name : Stream.concat(DEFAULT_INDEXES.stream(), OTHER_INDEXES.stream()).toList()) {
      for (String index : person.variable(name).orElse("").split("[\\s,]+", -1)) {
        // An index may be given as NAME=URL.
        provision.allowUrl(index.replaceFirst("^[\\w.-]+=", ""), name);
      }
    }
  }

  @Override
  public void prepare(Path folder, Provision provision) throws IOException {
    if (CredentialStores.holdsLogin(theirs())) {
      String carried =
          SettingsFiles.toml(
              new SettingsFilter("uv.toml", person, provision)
                  .tree(SettingsFiles.readOrWarn(theirs(), provision)));
      // That variable would also turn the project's own settings off.
      if (person.variable("UV_CONFIG_FILE").isEmpty()) {
        provision.writeConfig(person, "uv/uv.toml", carried);
      } else {
        provision.write(folder.resolve("uv.toml"), carried);
        provision.set("UV_CONFIG_FILE", folder.resolve("uv.toml"));
      }
    }
    // Both the cache and a project's environment are mounts of their own, so no link can join them.
    provision.set("UV_LINK_MODE", "copy");
    SettingsFilter filter = new SettingsFilter("uv's variables", person, provision);
    for (Map.Entry<String, String> variable : person.variables().entrySet()) {
      String name = variable.getKey();
      boolean isPath = variable.getValue().startsWith("/");
      if (name.matches("UV_\\w+") && !(isPath && name.matches(OWN_PLACES))) {
        filter.value(name, variable.getValue()).ifPresent(value -> provision.set(name, value));
        if (isPath && name.matches(INPUTS)) {
          provision.readOnly(PersonalSetup.real(Path.of(variable.getValue())), "named by " + name);
        }
      }
    }
    provision.set("UV_CACHE_DIR", folder.resolve("cache"));
    provision.set("UV_TOOL_DIR", folder.resolve("tools"));
    provision.set("UV_TOOL_BIN_DIR", folder.resolve("bin"));
    provision.set("UV_CREDENTIALS_DIR", folder.resolve("credentials"));
    Path usual = person.folder("XDG_DATA_HOME", ".local/share").resolve("uv/python");
    Path pythons = PersonalSetup.real(person.folder("UV_PYTHON_INSTALL_DIR", usual.toString()));
    if (Files.isDirectory(pythons)) {
      provision.readOnly(pythons, "uv's Pythons");
      provision.set("UV_PYTHON_INSTALL_DIR", pythons);
    }
  }
}
