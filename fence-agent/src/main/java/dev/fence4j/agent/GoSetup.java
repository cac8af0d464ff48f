package dev.fence4j.agent;

import dev.fence4j.shaded.jackson.databind.JsonNode;
import dev.fence4j.shaded.jackson.databind.node.MissingNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Go: private {@code GOPATH} and caches, with the person's modules behind a file proxy. */
final class GoSetup implements ToolSetup {
  /** Every go command counts itself in the person's settings folder, unless this names another. */
  private static final String TELEMETRY = "TEST_TELEMETRY_DIR";

  private static final List<String> CARRIED =
      List.of("GOSUMDB", "GOPRIVATE", "GONOPROXY", "GONOSUMDB", "GOINSECURE", "GOVCS");

  private final PersonalSetup person;
  private final JsonNode settings;

  private GoSetup(PersonalSetup person, JsonNode settings) {
    this.person = person;
    this.settings = settings;
  }

  static GoSetup read(PersonalSetup person, Path scratch) throws IOException {
    Optional<Path> go = person.program("go");
    if (go.isEmpty()) {
      return new GoSetup(person, MissingNode.getInstance());
    }
    // With any other GOTOOLCHAIN, the question itself could download a Go.
    Map<String, String> quiet =
        Map.of(
            TELEMETRY,
            telemetryOff(scratch).toString(),
            "GOTOOLCHAIN",
            "local",
            "GOCACHE",
            scratch.resolve("go-build").toString());
    String answer = person.ask(go.get(), quiet, scratch, "env", "-json");
    return new GoSetup(person, JsonText.answerOf(go.get(), answer));
  }

  private static Path telemetryOff(Path parent) throws IOException {
    Path folder = Files.createDirectories(parent.resolve("telemetry"));
    Files.writeString(folder.resolve("mode"), "off");
    return folder;
  }

  private String setting(String name) {
    return settings.path(name).asText("");
  }

  @Override
  public void addHosts(Provision provision) {
    if (settings.isMissingNode()) {
      provision.warnMissing("go");
    }
    for (String proxy : setting("GOPROXY").split("[,|]", -1)) {
      addServer(proxy.strip(), "GOPROXY", provision);
    }
    // "NAME", "NAME+KEY" or "NAME+KEY URL".
    String[] database = setting("GOSUMDB").strip().split("\\s+", -1);
    addServer(
        database.length > 1 ? database[1] : database[0].replaceFirst("\\+.*", ""),
        "GOSUMDB",
        provision);
    for (String name : List.of("GOPRIVATE", "GONOPROXY")) {
      for (String pattern : setting(name).split(",", -1)) {
        String host = pattern.strip().replaceFirst("/.*", "");
        boolean inherited = name.equals("GONOPROXY") && setting(name).equals(setting("GOPRIVATE"));
        if (!host.isEmpty() && !host.equals("none") && !inherited) {
          provision.allowHost(host, name);
        }
      }
    }
  }

  private static void addServer(String entry, String name, Provision provision) {
    if (!List.of("", "off", "direct", "noproxy").contains(entry)) {
      provision.allowUrl(entry.contains(":/") ? entry : "https://" + entry, name);
    }
  }

  @Override
  public void prepare(Path folder, Provision provision) {
    // GOPATH moves too: the checksum database's cache is kept there, outside GOMODCACHE.
    provision.set("GOPATH", folder.resolve("path"));
    provision.set("GOBIN", folder.resolve("path/bin"));
    provision.set("GOMODCACHE", folder.resolve("path/pkg/mod"));
    provision.set("GOCACHE", folder.resolve("build"));
    provision.set("GOTMPDIR", folder.resolve("tmp"));
    provision.seed(() -> Files.createDirectory(folder.resolve("tmp")));
    provision.set(TELEMETRY, folder.resolve("telemetry"));
    provision.seed(() -> telemetryOff(folder));
    String flags = provision.withoutSecrets(setting("GOFLAGS"), "GOFLAGS");
    // Only a name counts here: a flag often holds a commit's hash, which looks like a key.
    if (Secrets.isNamedIn(flags)) {
      provision.warn("GOFLAGS looks like a secret, and is not passed in");
      flags = "";
    }
    provision.set("GOFLAGS", (flags + " -modcacherw").strip());
    provision.pass(person, "GOTOOLCHAIN");
    for (String name : CARRIED) {
      if (!setting(name).isEmpty()) {
        provision.set(name, provision.withoutSecrets(setting(name), name));
      }
    }
    String proxies = provision.withoutSecrets(setting("GOPROXY"), "GOPROXY");
    Path downloads = PersonalSetup.real(Path.of(setting("GOMODCACHE"), "cache/download"));
    if (!setting("GOMODCACHE").isEmpty() && Files.isDirectory(downloads)) {
      provision.readOnly(downloads, "your module cache");
      String warm = downloads.toUri().toASCIIString().replace(",", "%2C").replaceFirst("/$", "");
      proxies = proxies.isEmpty() ? warm : warm + "," + proxies;
    }
    if (!proxies.isEmpty()) {
      provision.set("GOPROXY", proxies);
    }
    if (provision.onMac && setting("GOVERSION").matches("go1\\.(1[0-9]|2[0-6])(\\D.*)?")) {
      provision.warn(
          "under Seatbelt, Go before 1.27 downloads only with the system's trust service, through"
              + " which data can leave past the proxy: to open it, use --trust-service or"
              + " Seatbelt.builder().allowTrustService()");
    } else if (provision.onMac && person.variable("SSL_CERT_FILE").isEmpty()) {
      // With this, a later one does without that service.
      provision.set("SSL_CERT_FILE", "/etc/ssl/cert.pem");
    }
  }
}
