package dev.fence4j.agent.internal.preset;

import dev.fence4j.agent.internal.preset.PresetData.Agent;
import dev.fence4j.agent.internal.preset.PresetData.Folder;
import dev.fence4j.agent.internal.preset.PresetData.Gateway;
import dev.fence4j.agent.internal.preset.PresetData.Persistence;
import dev.fence4j.agent.internal.preset.PresetData.Route;
import dev.fence4j.agent.internal.preset.PresetData.Service;
import dev.fence4j.agent.internal.preset.PresetData.SignIn;
import dev.fence4j.agent.internal.settings.SettingsFiles;
import dev.fence4j.internal.net.HostPattern;
import dev.fence4j.internal.util.Text;
import dev.fence4j.shaded.jackson.databind.JsonNode;
import dev.fence4j.shaded.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Reads the value at {@code key} of a preset file. A mistake throws {@link
 * IllegalArgumentException}, which names the key.
 */
public record PresetFormat(String source, String key, JsonNode node) {
  /** This group has no list: its hosts are the ones that the user's tools are set to use. */
  public static final String REGISTRY_GROUP = "registry";

  private static final int VERSION = 1;
  private static final String NAME = "[a-z0-9][a-z0-9._-]{0,63}";
  private static final String FILE = "(\\.?[\\w-][\\w.-]*/)*\\.?[\\w-][\\w.-]*";
  private static final String VARIABLE = "[A-Za-z_]\\w*";

  public static PresetData read(String source, byte[] bytes) {
    try {
      return new PresetFormat(source, "", SettingsFiles.parseStrictly(bytes)).file();
    } catch (IOException e) {
      String message = String.valueOf(e.getMessage());
      String cause =
          message.startsWith("Duplicate")
              ? "a key is repeated; merge the two"
              : message.startsWith("Invalid UTF")
                  ? "the text is not valid UTF-8; check the quotes, and save the file as UTF-8"
                  : "not valid JSON; check the straight double quotes, commas and brackets";
      throw problem(source, "line " + SettingsFiles.lineOf(e), cause);
    }
  }

  private PresetData file() {
    JsonNode version = node.path("version");
    if (!version.isNumber() || version.doubleValue() != VERSION) {
      throw get("version")
          .refuse(
              version.doubleValue() > VERSION
                  ? "this Fence reads version 1; upgrade Fence, or write 1"
                  : "the file must be an object with \"version\": 1");
    }
    keys("version agents providers groups");
    if (node.path("groups").has(REGISTRY_GROUP)) {
      String cause = "this group comes from the tools' own settings; choose another name";
      throw get("groups").get(REGISTRY_GROUP).refuse(cause);
    }
    return new PresetData(
        get("agents").map(NAME, (name, agent) -> agent.agent(name)),
        get("providers").map(NAME, (name, it) -> it.keys("hosts baseUrl keys keyHosts").service()),
        get("groups").map(NAME, (name, hosts) -> hosts.list(PresetFormat::host)));
  }

  private Agent agent(String name) {
    keys(
        "program tested hosts baseUrl keys keyHosts provider gateway folders variables unattended"
            + " persistent hiddenIfAbsent notForGateways");
    PresetFormat unattended = get("unattended").keys("arguments unless variables");
    String program = get("program").matching("[^/]*", "give the program's name, with no folder");
    List<Folder> folders = get("folders").list(PresetFormat::folder);
    if (folders.stream().map(Folder::variable).distinct().count() < folders.size()) {
      throw get("folders").refuse("two folders have one variable; merge them");
    }
    return new Agent(
        program.isEmpty() ? name : program,
        get("tested").text(),
        service(),
        get("provider").route(folders),
        get("gateway").gateway(folders),
        folders,
        get("variables").map(VARIABLE, (variable, value) -> value.text()),
        unattended.get("arguments").list(PresetFormat::text),
        unattended.get("unless").list(PresetFormat::text),
        unattended.get("variables").map(VARIABLE, (variable, value) -> value.text()),
        get("persistent").persistence(),
        get("hiddenIfAbsent").list(PresetFormat::path));
  }

  private Service service() {
    return new Service(
        get("hosts").list(PresetFormat::host),
        get("baseUrl").variable(),
        get("keys").list(PresetFormat::variable),
        get("keyHosts").list(PresetFormat::keyHost),
        get("notForGateways").list(PresetFormat::variable));
  }

  private String keyHost() {
    String host = host();
    if (host.startsWith("*")) {
      throw refuse("a key goes only to hosts that are named in full; list each");
    }
    return host;
  }

  private Route route(List<Folder> folders) {
    keys("flags folder files model baseUrl ignoresVariable");
    return new Route(
        get("flags").list(PresetFormat::text),
        folderOfFiles(folders),
        get("files").list(PresetFormat::path),
        get("model").pointer(),
        get("baseUrl").pointer(),
        !get("ignoresVariable").flag());
  }

  private Gateway gateway(List<Folder> folders) {
    keys("folder files baseUrl keys");
    return new Gateway(
        folderOfFiles(folders),
        get("files").list(PresetFormat::path),
        get("baseUrl").list(PresetFormat::pointer),
        get("keys").list(PresetFormat::pointer));
  }

  private String folderOfFiles(List<Folder> folders) {
    String variable = get("folder").variable();
    if (!node.path("files").isEmpty()
        && folders.stream().noneMatch(folder -> folder.variable().equals(variable))) {
      throw get("folder").refuse("name the variable of one of this agent's folders");
    }
    return variable;
  }

  private String pointer() {
    return matching("/.*", "write a JSON pointer, such as /model");
  }

  private Folder folder() {
    keys("variable usual readOnly seeded empty keepOthers signIn storedKeys");
    if (!node.has("variable")) {
      throw get("variable").refuse("missing; name the variable that moves this folder");
    }
    if (node.has("signIn") && !node.path("seeded").isEmpty()) {
      throw get("signIn").refuse("a seeded folder outlasts its launch; sign in with another");
    }
    return new Folder(
        get("variable").variable(),
        get("usual").path(),
        get("readOnly").list(PresetFormat::pathOrEntries),
        get("seeded").list(PresetFormat::path),
        get("empty").list(PresetFormat::path),
        get("keepOthers").flag(),
        node.has("signIn") ? Optional.of(get("signIn").signIn()) : Optional.empty(),
        get("storedKeys").map(FILE, (file, pointers) -> pointers.list(PresetFormat::pointer)));
  }

  private SignIn signIn() {
    keys("keys variable file json");
    if (!node.has("keys") || !node.has("file") || !(node.path("json") instanceof ObjectNode json)) {
      throw refuse("give \"keys\", a \"file\", and the object to put in it as \"json\"");
    }
    return new SignIn(
        get("keys").list(PresetFormat::variable),
        get("variable").variable(),
        get("file").path(),
        json);
  }

  private Persistence persistence() {
    if (node.isTextual() && node.asText().equals("never")) {
      return new Persistence(true, List.of(), Map.of());
    }
    keys("folders variables");
    return new Persistence(
        false,
        get("folders").list(PresetFormat::path),
        get("variables").map(VARIABLE, (variable, value) -> value.path()));
  }

  private String host() {
    String text = text().strip();
    try {
      return HostPattern.parse(text).toString();
    } catch (IllegalArgumentException e) {
      throw refuse(String.valueOf(e.getMessage()));
    }
  }

  /** The error does not quote the value, since someone may have written the secret itself here. */
  private String variable() {
    return matching(VARIABLE, "give a variable's name, in letters, digits and _");
  }

  private String path() {
    return path("/\\*$");
  }

  private String pathOrEntries() {
    return path("/\\*$|(?<=^|/)\\*(?=\\.[^/]+$)");
  }

  private String path(String wildcard) {
    if (node.isMissingNode()) {
      return "";
    }
    String path = text().strip().replaceFirst("^(~|\\$HOME)/", "").replaceFirst("(?<=.)/+$", "");
    if (!path.replaceFirst(wildcard, "").matches("[^*\\\\$~\\p{Cntrl}]+")
        || Stream.of(path.split("/", -1)).anyMatch(List.of("", ".", "..")::contains)) {
      throw refuse(Text.quoted(path) + " is not a plain relative path; write one such as .tool/x");
    }
    return path;
  }

  private String matching(String pattern, String remedy) {
    String text = text().strip();
    if (!node.isMissingNode() && !text.matches(pattern)) {
      throw refuse(remedy);
    }
    return text;
  }

  private String text() {
    expect(node.isTextual() && !node.asText().contains("\0"), "text in double quotes");
    // Jackson reports invalid UTF-8, but reads invalid UTF-16 as this character.
    if (node.asText().contains("\uFFFD")) {
      throw refuse("a character was lost to a change of encoding; retype it, and save as UTF-8");
    }
    return node.asText();
  }

  private boolean flag() {
    expect(node.isBoolean(), "true or false");
    return node.asBoolean();
  }

  private <T> List<T> list(Function<PresetFormat, T> reader) {
    expect(node.isArray(), "a list in brackets");
    List<T> items = new ArrayList<>();
    for (int i = 0; i < node.size(); i++) {
      items.add(reader.apply(new PresetFormat(source, key + "[" + i + "]", node.path(i))));
    }
    return List.copyOf(items);
  }

  private <T> Map<String, T> map(String names, BiFunction<String, PresetFormat, T> reader) {
    expect(node.isObject(), "an object in braces");
    Map<String, T> members = new LinkedHashMap<>();
    for (Map.Entry<String, JsonNode> member : node.properties()) {
      String name = member.getKey();
      if (!name.matches(names)) {
        throw get(name).refuse("a name here must match " + names);
      }
      members.put(name, reader.apply(name, get(name)));
    }
    return members;
  }

  /** Refuses any key but these, which have spaces between them. */
  private PresetFormat keys(String names) {
    List<String> known = Text.words(names);
    expect(node.isObject(), "an object in braces");
    for (Map.Entry<String, JsonNode> member : node.properties()) {
      if (!known.contains(member.getKey())) {
        throw get(member.getKey()).refuse("unknown key; use one of " + known);
      }
    }
    return this;
  }

  private PresetFormat get(String name) {
    return new PresetFormat(source, key.isEmpty() ? name : key + "." + name, node.path(name));
  }

  private void expect(boolean holds, String what) {
    if (!holds && !node.isMissingNode()) {
      throw refuse("write " + what + ", or leave the key out");
    }
  }

  private IllegalArgumentException refuse(String cause) {
    return problem(source, key, cause);
  }

  public static IllegalArgumentException problem(String source, String place, String cause) {
    String where = place.isEmpty() ? source : source + ", " + place;
    return new IllegalArgumentException(
        Text.printable("Invalid presets in " + where + ": " + cause));
  }
}
