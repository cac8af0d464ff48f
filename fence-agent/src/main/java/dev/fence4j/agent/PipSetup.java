package dev.fence4j.agent;

import dev.fence4j.shaded.jackson.databind.JsonNode;
import dev.fence4j.shaded.jackson.databind.node.MissingNode;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;

/** pip: a private cache that links to the person's downloads and built wheels. */
final class PipSetup implements ToolSetup {
  /** {@code pip config} shows no default, nor the second host that the default index uses. */
  private static final String QUESTION =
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

  private final PersonalSetup person;
  private final JsonNode settings;
  private final UvSetup uv;

  private PipSetup(PersonalSetup person, JsonNode settings) {
    this.person = person;
    this.settings = settings;
    uv = new UvSetup(person);
  }

  static PipSetup read(PersonalSetup person, Path scratch) throws IOException {
    Optional<Path> python = person.program("python3");
    if (python.isEmpty()) {
      return new PipSetup(person, MissingNode.getInstance());
    }
    String answer = person.ask(python.get(), Map.of(), scratch, "-E", "-B", "-c", QUESTION);
    return new PipSetup(person, JsonText.answerOf(python.get(), answer));
  }

  @Override
  public void addHosts(Provision provision) throws IOException {
    if (settings.isEmpty()) {
      provision.warnMissing("python3 with pip");
    }
    uv.addHosts(provision);
    List<String> usual = texts("usual");
    List<String> urls = texts("urls");
    boolean pipIsPinned = !usual.isEmpty() && !urls.contains(usual.get(usual.size() - 1));
    if (pipIsPinned
        && !uv.replacesDefaultIndex(provision)
        && Stream.of("uv", "poetry").anyMatch(name -> person.program(name).isPresent())) {
      provision.warn(
          "pip's settings replace the default index, so it is not allowed. uv and Poetry do not"
              + " read them: give those the mirror too, or allow the default's hosts yourself");
    }
    urls.forEach(url -> provision.allowUrl(url, "pip's configuration"));
  }

  private List<String> texts(String key) {
    List<String> texts = new ArrayList<>();
    settings.path(key).forEach(text -> texts.add(text.asText()));
    return texts;
  }

  @Override
  public void prepare(Path folder, Provision provision) throws IOException {
    uv.prepare(folder.resolve("uv"), provision);
    preparePoetry(folder.resolve("poetry"), provision);
    // With this, pip passes over the person's own file, and so over a proxy there.
    provision.write(folder.resolve("pip.conf"), carried(provision));
    provision.set("PIP_CONFIG_FILE", folder.resolve("pip.conf"));
    provision.set("PIP_CACHE_DIR", folder);
    provision.set("PIP_DISABLE_PIP_VERSION_CHECK", "1");
    for (Map.Entry<String, JsonNode> variable : settings.path("variables").properties()) {
      String value = variable.getValue().asText();
      if (!value.isEmpty()) {
        provision.set(variable.getKey(), provision.withoutSecrets(value, variable.getKey()));
      }
    }
    List<Path> wheelFolders = new ArrayList<>();
    settings.path("urls").forEach(url -> wheelFolders.add(Path.of(url.asText())));
    wheelFolders.stream()
        .filter(Path::isAbsolute)
        .forEach(wheels -> provision.readOnly(PersonalSetup.real(wheels), "your wheels"));
    Path cache = Path.of(settings.path("cache").asText(""));
    if (cache.isAbsolute()) {
      provision.readOnly(PersonalSetup.real(cache), "your cache");
      // pip replaces an entry by renaming over it, which replaces the link.
      for (String part : List.of("http", "http-v2", "wheels")) {
        provision.seed(() -> Seeds.linkFiles(cache.resolve(part), folder.resolve(part)));
      }
    }
  }

  /** pip names a setting {@code SECTION.KEY}, and a variable's section is {@code :env:}. */
  private String carried(Provision provision) {
    SettingsFilter filter = new SettingsFilter("pip's configuration", person, provision);
    Map<String, StringBuilder> sections = new TreeMap<>();
    for (Map.Entry<String, JsonNode> setting : settings.path("settings").properties()) {
      String[] name = setting.getKey().split("\\.", 2);
      if (name.length < 2 || List.of("cache-dir", "config-file", "log").contains(name[1])) {
        continue;
      }
      Optional<String> value = filter.value(name[1], setting.getValue().asText());
      if (value.isPresent() && name[0].equals(":env:")) {
        provision.set("PIP_" + name[1].toUpperCase(Locale.ROOT).replace('-', '_'), value.get());
      } else if (value.isPresent()) {
        sections
            .computeIfAbsent(name[0], section -> new StringBuilder("[" + section + "]\n"))
            .append(name[1] + " = " + value.get().replace("\n", "\n  ") + "\n");
      }
    }
    return String.join("", sections.values());
  }

  /** Only a project names Poetry's indexes. */
  private static void preparePoetry(Path folder, Provision provision) {
    provision.set("POETRY_CACHE_DIR", folder.resolve("cache"));
    provision.set("POETRY_VIRTUALENVS_PATH", folder.resolve("environments"));
    provision.set("VIRTUALENV_OVERRIDE_APP_DATA", folder.resolve("virtualenv"));
    provision.set("POETRY_KEYRING_ENABLED", false);
  }
}
