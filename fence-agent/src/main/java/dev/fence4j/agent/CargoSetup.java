package dev.fence4j.agent;

import dev.fence4j.shaded.jackson.databind.JsonNode;
import dev.fence4j.shaded.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** cargo: a private home with the person's crates, and their settings less the tokens. */
final class CargoSetup implements ToolSetup {
  private static final Pattern DEFAULT_REGISTRY = Pattern.compile("Default registry is (\\S*\\w)");
  private static final Pattern INDEX_VARIABLE = Pattern.compile("CARGO_REGISTRIES_\\w+_INDEX");

  /** They send a build's files to folders of the person's, or to a server such as sccache's. */
  private static final List<String> WRITING_OUTSIDE =
      List.of("target-dir", "build-dir", "rustc-wrapper");

  private final PersonalSetup person;
  private final Path scratch;
  private final Path cargoHome;
  private final CargoSettings own;
  private final ObjectNode settings;

  CargoSetup(PersonalSetup person, Path scratch) throws IOException {
    this.person = person;
    this.scratch = scratch;
    cargoHome = person.folder("CARGO_HOME", ".cargo");
    own = new CargoSettings(cargoHome);
    settings = own.tree;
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
    if (!found && usual.isPresent()) {
      // Its index and its files are below its name. Uploads go to the name itself.
      provision.allowHost("*." + usual.get() + ":443", "the default registry");
    } else if (!found) {
      provision.warnMissing("cargo");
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
    // It is granted just below, so it is right in a container too.
    provision.pass(person, "RUSTUP_HOME", "RUSTUP_TOOLCHAIN");
    provision.readOnly(PersonalSetup.real(person.folder("RUSTUP_HOME", ".rustup")), "your Rust");
    person.variables().entrySet().stream()
        .filter(variable -> INDEX_VARIABLE.matcher(variable.getKey()).matches())
        .forEach(
            index ->
                provision.set(
                    index.getKey(), provision.withoutSecrets(index.getValue(), index.getKey())));
    own.named.forEach(path -> provision.readOnly(path, "named in your configuration"));
    ObjectNode carried = new SettingsFilter("config.toml", person, provision).tree(settings);
    carried.remove("install");
    if (carried.path("build") instanceof ObjectNode build) {
      build.remove(WRITING_OUTSIDE);
    }
    // A variable whose value was withheld would be an error.
    if (carried.path("env") instanceof ObjectNode variables) {
      variables.removeIf(variable -> variable.isObject() && !variable.has("value"));
    }
    provision.write(folder.resolve("config.toml"), SettingsFiles.toml(carried));
    prepareBelowTheirs(folder, carried, provision);

    Path crates = PersonalSetup.real(cargoHome.resolve("registry/cache"));
    provision.readOnly(crates, "your crates");
    provision.seed(() -> Seeds.linkFiles(crates, folder.resolve("registry/cache")));
    provision.seed(
        () -> Seeds.copy(cargoHome.resolve("registry/index"), folder.resolve("registry/index")));
    provision.seed(() -> Seeds.copy(cargoHome.resolve("git/db"), folder.resolve("git/db")));
  }

  /**
   * cargo also reads {@code .cargo} in each folder above the project, and joins lists. So where it
   * finds the person's own that way, it gets a second home, which repeats none of their lists.
   */
  private void prepareBelowTheirs(Path folder, ObjectNode carried, Provision provision)
      throws IOException {
    Path second = folder.resolve("without-lists");
    provision.write(
        second.resolve("config.toml"), SettingsFiles.toml(withoutLists(carried.deepCopy())));
    provision.seed(
        () -> {
          for (String shared : List.of("registry", "git")) {
            Files.createDirectories(folder.resolve(shared));
          }
          for (String lock : List.of(".package-cache", ".package-cache-mutate")) {
            Files.createFile(folder.resolve(lock));
          }
          for (String name :
              List.of("registry", "git", ".package-cache", ".package-cache-mutate")) {
            Seeds.link(folder.resolve(name), second.resolve(name));
          }
        });
    Path theirs = PersonalSetup.real(cargoHome);
    provision.eachLaunch(
        (recipe, launch) -> {
          boolean below =
              !own.hidden
                  && !recipe.policy().build().confinesReads()
                  && Stream.iterate(
                          PersonalSetup.real(recipe.command().directory()),
                          Objects::nonNull,
                          Path::getParent)
                      .anyMatch(
                          above -> PersonalSetup.real(above.resolve(".cargo")).equals(theirs));
          launch.set("CARGO_HOME", below ? second : folder);
        });
  }

  private static ObjectNode withoutLists(ObjectNode table) {
    table.removeIf(JsonNode::isArray);
    for (JsonNode value : table) {
      if (value instanceof ObjectNode inner) {
        withoutLists(inner);
      }
    }
    return table;
  }
}
