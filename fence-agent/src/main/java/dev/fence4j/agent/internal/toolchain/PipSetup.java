package dev.fence4j.agent.internal.toolchain;

import dev.fence4j.agent.internal.settings.SettingsFilter;
import dev.fence4j.agent.internal.settings.ToolConfig;
import dev.fence4j.shaded.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Gives pip a private cache that links to the user's downloads and built wheels. */
public record PipSetup(ToolConfig config, Path folder, Path scratch) implements ToolSetup {
  /** Prints pip's settings. {@code pip config} shows no defaults, nor the default's file host. */
  private static final String SCRIPT =
      """
      import contextlib, glob, importlib.util, json, os, sys
      # A Python that has no pip installed may still carry one.
      bundle = importlib.util.find_spec("ensurepip")
      if bundle and bundle.origin:
          sys.path += glob.glob(os.path.join(os.path.dirname(bundle.origin), "_bundled", "pip-*.whl"))
      try:
          from pip._internal.commands import create_command
          from pip._internal.models.index import PyPI
      except ImportError:
          print("{}")
          raise SystemExit
      command = create_command("install")
      # pip prints what is wrong with a setting on standard output.
      with contextlib.redirect_stdout(sys.stderr):
          o = command.parse_args([])[0]
      settings = {}
      for key, value in command.parser.config.items():
          # From 25.2, pip lists them by file.
          settings.update(value if isinstance(value, dict) else {key: value})
      indexes = [] if o.no_index else [o.index_url] + o.extra_index_urls
      usual = any(url.rstrip("/") == PyPI.simple_url for url in indexes)
      # On a Mac, pip from 24.2 would ask the trust service. An older one refuses this value.
      choices = getattr(command.parser.get_option("--use-deprecated"), "choices", [])
      certs = ["legacy-certs"] * (sys.platform == "darwin" and "legacy-certs" in choices)
      print(json.dumps({
          "urls": indexes + o.find_links + ["https://" + PyPI.file_storage_domain] * usual,
          "usual": [PyPI.simple_url, "https://" + PyPI.file_storage_domain],
          "settings": settings,
          "cache": o.cache_dir or "",
          "variables": {
              "PIP_INDEX_URL": o.index_url,
              "PIP_EXTRA_INDEX_URL": " ".join(o.extra_index_urls),
              "PIP_FIND_LINKS": " ".join(o.find_links),
              "PIP_TRUSTED_HOST": " ".join(o.trusted_hosts),
              "PIP_NO_INDEX": "1" * o.no_index,
              "PIP_USE_DEPRECATED": " ".join(certs and certs + o.deprecated_features_enabled),
              "PIP_CERT": o.cert or ""}}))
      """;

  @Override
  public void configure() throws IOException {
    JsonNode answer = user().askJson("python3", Map.of(), "-E", "-B", "-c", SCRIPT);
    if (answer.isEmpty()) {
      config.warnMissing("python3 with pip");
    }
    UvSetup uv = new UvSetup(config, folder.resolve("uv"));
    uv.configure();
    configurePoetry(folder.resolve("poetry"));
    List<String> usual = answer.path("usual").valueStream().map(JsonNode::asText).toList();
    List<String> urls = answer.path("urls").valueStream().map(JsonNode::asText).toList();
    boolean pipUsesMirror = !usual.isEmpty() && !urls.contains(usual.get(usual.size() - 1));
    if (pipUsesMirror
        && !uv.replacesDefaultIndex()
        && Stream.of("uv", "poetry").anyMatch(name -> user().program(name).isPresent())) {
      config.warn(
          "pip's settings replace the default index, so it is not allowed. uv and Poetry do not"
              + " read them: give those the mirror too, or allow the default's hosts yourself");
    }
    for (String url : urls) {
      config.allowUrl(url, "pip's configuration");
      if (url.startsWith("/")) {
        config.share(Path.of(url), "your wheels");
      }
    }
    configurePip(answer);
  }

  private void configurePip(JsonNode answer) {
    // With this, pip skips the user's own file, and so any proxy that is set there.
    config.write(folder.resolve("pip.conf"), passedSettings(answer));
    config.set("PIP_CONFIG_FILE", folder.resolve("pip.conf"));
    config.set("PIP_CACHE_DIR", folder);
    config.set("PIP_DISABLE_PIP_VERSION_CHECK", "1");
    for (Map.Entry<String, JsonNode> variable : answer.path("variables").properties()) {
      String value = variable.getValue().asText();
      if (!value.isEmpty()) {
        config.set(variable.getKey(), config.withoutSecrets(value, variable.getKey()));
      }
    }
    Path cache = Path.of(answer.path("cache").asText(""));
    if (cache.isAbsolute()) {
      config.share(cache, "your cache");
      // pip replaces an entry by renaming over it, which replaces the link.
      for (String part : List.of("http", "http-v2", "wheels")) {
        config.linkFiles(cache.resolve(part), folder.resolve(part));
      }
    }
  }

  /** pip names a setting {@code SECTION.KEY}, and a variable's section is {@code :env:}. */
  private String passedSettings(JsonNode answer) {
    SettingsFilter filter = new SettingsFilter("pip's configuration", config);
    Map<String, StringBuilder> sections = new TreeMap<>();
    for (Map.Entry<String, JsonNode> setting : answer.path("settings").properties()) {
      String[] name = setting.getKey().split("\\.", 2);
      if (name.length < 2 || List.of("cache-dir", "config-file", "log").contains(name[1])) {
        continue;
      }
      Optional<String> value = filter.value(name[1], setting.getValue().asText());
      if (value.isPresent() && name[0].equals(":env:")) {
        config.set("PIP_" + name[1].toUpperCase(Locale.ROOT).replace('-', '_'), value.get());
      } else if (value.isPresent()) {
        sections
            .computeIfAbsent(name[0], section -> new StringBuilder("[" + section + "]\n"))
            .append(name[1] + " = " + value.get().replace("\n", "\n  ") + "\n");
      }
    }
    return String.join("", sections.values());
  }

  /** Allows no host, because only a project's files name Poetry's indexes. */
  private void configurePoetry(Path own) {
    config.set("POETRY_CACHE_DIR", own.resolve("cache"));
    config.set("POETRY_VIRTUALENVS_PATH", own.resolve("environments"));
    config.set("VIRTUALENV_OVERRIDE_APP_DATA", own.resolve("virtualenv"));
    config.set("POETRY_KEYRING_ENABLED", false);
  }
}
