package dev.fence4j.agent.internal.toolchain;

import dev.fence4j.agent.internal.settings.Secrets;
import dev.fence4j.agent.internal.settings.ToolConfig;
import dev.fence4j.agent.internal.settings.UserEnvironment;
import dev.fence4j.shaded.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;

/** Gives Go a private {@code GOPATH} and caches, and the user's modules as a file proxy. */
public record GoSetup(ToolConfig config, Path folder, Path scratch) implements ToolSetup {
  /** Every go command writes telemetry to the user's settings folder, unless this moves it. */
  private static final String TELEMETRY = "TEST_TELEMETRY_DIR";

  private static final List<String> PASSED_IN =
      List.of("GOSUMDB", "GOPRIVATE", "GONOPROXY", "GONOSUMDB", "GOINSECURE", "GOVCS");

  @Override
  public void configure() throws IOException {
    String telemetry = telemetryOff(scratch).toString();
    String cache = scratch.resolve("go-build").toString();
    // With any other GOTOOLCHAIN, go env could itself download a Go release.
    Map<String, String> quiet =
        Map.of(TELEMETRY, telemetry, "GOTOOLCHAIN", "local", "GOCACHE", cache);
    JsonNode answer = user().askJson("go", quiet, "env", "-json");
    if (answer.isMissingNode()) {
      config.warnMissing("go");
    }
    UnaryOperator<String> setting = name -> answer.path(name).asText("");
    addHosts(setting);
    setVariables(setting);
  }

  private static Path telemetryOff(Path parent) throws IOException {
    Path folder = Files.createDirectories(parent.resolve("telemetry"));
    Files.writeString(folder.resolve("mode"), "off");
    return folder;
  }

  private void addHosts(UnaryOperator<String> setting) {
    for (String proxy : setting.apply("GOPROXY").split("[,|]", -1)) {
      addServer(proxy.strip(), "GOPROXY");
    }
    // "NAME", "NAME+KEY" or "NAME+KEY URL".
    String[] database = setting.apply("GOSUMDB").strip().split("\\s+", -1);
    addServer(database.length > 1 ? database[1] : database[0].replaceFirst("\\+.*", ""), "GOSUMDB");
    for (String name : List.of("GOPRIVATE", "GONOPROXY")) {
      for (String pattern : setting.apply(name).split(",", -1)) {
        String host = pattern.strip().replaceFirst("/.*", "");
        boolean inherited =
            name.equals("GONOPROXY") && setting.apply(name).equals(setting.apply("GOPRIVATE"));
        if (!host.isEmpty() && !host.equals("none") && !inherited) {
          config.allowHost(host, name);
        }
      }
    }
  }

  private void addServer(String entry, String name) {
    if (!List.of("", "off", "direct", "noproxy").contains(entry)) {
      config.allowUrl(entry.contains(":/") ? entry : "https://" + entry, name);
    }
  }

  private void setVariables(UnaryOperator<String> setting) {
    // GOPATH moves too: the checksum database's cache is kept there, outside GOMODCACHE.
    config.set("GOPATH", folder.resolve("path"));
    config.set("GOBIN", folder.resolve("path/bin"));
    config.set("GOMODCACHE", folder.resolve("path/pkg/mod"));
    config.set("GOCACHE", folder.resolve("build"));
    config.set("GOTMPDIR", folder.resolve("tmp"));
    config.populate(() -> Files.createDirectory(folder.resolve("tmp")));
    config.set(TELEMETRY, folder.resolve("telemetry"));
    config.populate(() -> telemetryOff(folder));
    String flags = config.withoutSecrets(setting.apply("GOFLAGS"), "GOFLAGS");
    // Only a secret's name counts here: a flag often holds a commit's hash, which looks like a key.
    if (Secrets.isNamedIn(flags)) {
      config.warn("GOFLAGS looks like a secret, and is not passed in");
      flags = "";
    }
    config.set("GOFLAGS", (flags + " -modcacherw").strip());
    config.pass("GOTOOLCHAIN");
    for (String name : PASSED_IN) {
      if (!setting.apply(name).isEmpty()) {
        config.set(name, config.withoutSecrets(setting.apply(name), name));
      }
    }
    String proxies = config.withoutSecrets(setting.apply("GOPROXY"), "GOPROXY");
    Path downloads = UserEnvironment.real(Path.of(setting.apply("GOMODCACHE"), "cache/download"));
    if (!setting.apply("GOMODCACHE").isEmpty() && Files.isDirectory(downloads)) {
      config.readOnly(downloads, "your module cache");
      String warm = downloads.toUri().toASCIIString().replace(",", "%2C").replaceFirst("/$", "");
      proxies = proxies.isEmpty() ? warm : warm + "," + proxies;
    }
    if (!proxies.isEmpty()) {
      config.set("GOPROXY", proxies);
    }
    if (config.onMac && setting.apply("GOVERSION").matches("go1\\.(1[0-9]|2[0-6])(\\D.*)?")) {
      config.warn(
          "under Seatbelt, Go before 1.27 downloads only with the system's trust service, through"
              + " which data can leave past the proxy: to open it, use --trust-service or"
              + " Seatbelt.builder().allowTrustService()");
    } else if (config.onMac && user().variable("SSL_CERT_FILE").isEmpty()) {
      // With this, a later Go does not need the trust service.
      config.set("SSL_CERT_FILE", "/etc/ssl/cert.pem");
    }
  }
}
