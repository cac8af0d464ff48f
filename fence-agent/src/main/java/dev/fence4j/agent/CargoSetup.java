package dev.fence4j.agent;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.dataformat.toml.TomlMapper;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** cargo: a private home with the person's crates, and their registry settings less the tokens. */
final class CargoSetup implements ToolSetup {
  private static final TomlMapper TOML = new TomlMapper();
  private static final Pattern DEFAULT_REGISTRY = Pattern.compile("Default registry is (\\S*\\w)");
  private static final Pattern INDEX_VARIABLE = Pattern.compile("CARGO_REGISTRIES_\\w+_INDEX");
  private static final List<String> SECRETS =
      List.of("token", "secret-key", "credential-provider", "global-credential-providers", "proxy");

  private final PersonalSetup person;
  private final Path scratch;
  private final Path cargoHome;
  private final ObjectNode settings = TOML.createObjectNode();

  private CargoSetup(PersonalSetup person, Path scratch) {
    this.person = person;
    this.scratch = scratch;
    cargoHome = person.folder("CARGO_HOME", ".cargo");
  }

  static CargoSetup read(PersonalSetup person, Path scratch) throws IOException {
    CargoSetup setup = new CargoSetup(person, scratch);
    // Where both exist, cargo takes the older name.
    Path file = setup.cargoHome.resolve("config");
    file = Files.exists(file) ? file : setup.cargoHome.resolve("config.toml");
    try {
      if (Files.isRegularFile(file)
          && TOML.readTree(JsonText.decode(Files.readAllBytes(file))) instanceof ObjectNode all) {
        setup.settings.setAll(all.retain("source", "registries", "registry", "net", "http"));
      }
    } catch (JsonProcessingException e) {
      throw PersonalSetup.unreadable(file, "not valid TOML at line " + JsonText.lineOf(e));
    }
    return setup;
  }

  @Override
  public void addHosts(Provision provision) throws IOException {
    Provision indexes = new Provision("cargo");
    settings.path("source").forEach(s -> indexes.allowUrl(s.path("registry").asText(), "[source]"));
    for (JsonNode registry : settings.path("registries")) {
      indexes.allowUrl(registry.path("index").asText(), "[registries]");
    }
    person.variables().entrySet().stream()
        .filter(variable -> INDEX_VARIABLE.matcher(variable.getKey()).matches())
        .forEach(variable -> indexes.allowUrl(variable.getValue(), variable.getKey()));
    provision.hosts.addAll(indexes.hosts);
    provision.warnings.addAll(indexes.warnings);

    boolean replaced = settings.path("source").path("crates-io").has("replace-with");
    Optional<String> usual = replaced ? Optional.empty() : defaultDomain();
    boolean found = replaced;
    // Only an index says where its files are, and cargo keeps that answer under HOST-HASH. Indexes
    // that some project brought here are passed over.
    for (Path index : Seeds.entries(cargoHome.resolve("registry/index"))) {
      String host = String.valueOf(index.getFileName()).replaceFirst("-\\p{XDigit}+$", "");
      boolean isUsual = usual.filter(domain -> host.endsWith("." + domain)).isPresent();
      if (isUsual) {
        provision.allowUrl("https://" + host, "the default registry");
        found = true;
      }
      Path answer = index.resolve("config.json");
      if (Files.isRegularFile(answer)
          && (isUsual || indexes.hosts.stream().anyMatch(known -> known.startsWith(host + ":")))) {
        String files = JsonText.answerOf(answer, Files.readString(answer)).path("dl").asText();
        provision.allowUrl(files, answer.toString());
      }
    }
    if (!found) {
      provision.warn(
          "the default registry's hosts are not known yet: run cargo fetch once outside the fence,"
              + " or allow them yourself");
    }
  }

  private Optional<String> defaultDomain() throws IOException {
    Optional<Path> cargo = person.program("cargo");
    if (cargo.isEmpty()) {
      return Optional.empty();
    }
    Map<String, String> apart =
        Map.of("CARGO_HOME", scratch.resolve("cargo").toString(), "RUSTUP_AUTO_INSTALL", "0");
    Matcher help =
        DEFAULT_REGISTRY.matcher(person.ask(cargo.get(), apart, scratch, "search", "--help"));
    return help.find() ? Optional.of(help.group(1)) : Optional.empty();
  }

  @Override
  public void prepare(Path folder, Provision provision) throws IOException {
    provision.set("CARGO_HOME", folder);
    provision.pass(person, "RUSTUP_HOME", "RUSTUP_TOOLCHAIN", "CARGO_HTTP_CAINFO");
    provision.readOnly(PersonalSetup.real(person.folder("RUSTUP_HOME", ".rustup")), "your Rust");
    person.variables().entrySet().stream()
        .filter(variable -> INDEX_VARIABLE.matcher(variable.getKey()).matches())
        .forEach(
            index ->
                provision.set(
                    index.getKey(), provision.withoutLogin(index.getValue(), index.getKey())));
    ObjectNode carried = settings.deepCopy();
    clean(carried, provision);
    provision.write(folder.resolve("config.toml"), TOML.writeValueAsString(carried));

    Path crates = PersonalSetup.real(cargoHome.resolve("registry/cache"));
    provision.readOnly(crates, "your crates");
    provision.seed(() -> Seeds.linkFiles(crates, folder.resolve("registry/cache")));
    provision.seed(
        () -> Seeds.copy(cargoHome.resolve("registry/index"), folder.resolve("registry/index")));
    provision.seed(() -> Seeds.copy(cargoHome.resolve("git/db"), folder.resolve("git/db")));
  }

  private void clean(ObjectNode table, Provision provision) {
    table.remove(SECRETS);
    for (Map.Entry<String, JsonNode> entry : List.copyOf(table.properties())) {
      String key = entry.getKey();
      if (entry.getValue() instanceof ObjectNode inner) {
        clean(inner, provision);
      } else if (List.of("directory", "local-registry", "cainfo").contains(key)) {
        // Relative to the folder above the file, which has moved.
        Path path = PersonalSetup.real(cargoHome.resolveSibling(entry.getValue().asText()));
        table.put(key, path.toString());
        provision.readOnly(path, "named in your configuration");
      } else if (entry.getValue().isTextual()) {
        table.put(key, provision.withoutLogin(entry.getValue().asText(), "config.toml"));
      }
    }
  }
}
