package dev.fence4j.agent;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** pip: a private cache that links to the person's downloads and built wheels. */
final class PipSetup implements ToolSetup {
  /** {@code pip config} shows no default, nor the second host that the default index uses. */
  private static final String QUESTION =
      """
      import json
      try:
          from pip._internal.commands import create_command
          from pip._internal.models.index import PyPI
      except ImportError:
          print("{}")
          raise SystemExit
      o = create_command("install").parse_args([])[0]
      indexes = [] if o.no_index else [o.index_url] + o.extra_index_urls
      usual = any(url.rstrip("/") == PyPI.simple_url for url in indexes)
      print(json.dumps({
          "urls": indexes + o.find_links + ["https://" + PyPI.file_storage_domain] * usual,
          "cache": o.cache_dir or "",
          "variables": {
              "PIP_INDEX_URL": o.index_url,
              "PIP_EXTRA_INDEX_URL": " ".join(o.extra_index_urls),
              "PIP_FIND_LINKS": " ".join(o.find_links),
              "PIP_TRUSTED_HOST": " ".join(o.trusted_hosts),
              "PIP_NO_INDEX": "1" * o.no_index,
              "PIP_CERT": o.cert or ""}}))
      """;

  private final JsonNode settings;

  private PipSetup(JsonNode settings) {
    this.settings = settings;
  }

  static PipSetup read(PersonalSetup person, Path scratch) throws IOException {
    Optional<Path> python = person.program("python3");
    if (python.isEmpty()) {
      return new PipSetup(MissingNode.getInstance());
    }
    String answer = person.ask(python.get(), Map.of(), scratch, "-E", "-B", "-c", QUESTION);
    return new PipSetup(JsonText.answerOf(python.get(), answer));
  }

  @Override
  public void addHosts(Provision provision) {
    if (settings.isEmpty()) {
      provision.warnMissing("python3 with pip");
    }
    settings.path("urls").forEach(url -> provision.allowUrl(url.asText(), "pip's configuration"));
  }

  @Override
  public void prepare(Path folder, Provision provision) {
    provision.set("PIP_CACHE_DIR", folder);
    provision.set("PIP_DISABLE_PIP_VERSION_CHECK", "1");
    for (Map.Entry<String, JsonNode> variable : settings.path("variables").properties()) {
      String value = variable.getValue().asText();
      if (!value.isEmpty()) {
        provision.set(variable.getKey(), provision.withoutLogin(value, variable.getKey()));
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
}
