package dev.fence4j.agent.internal.preset;

import dev.fence4j.agent.internal.launch.CacheCopier;
import dev.fence4j.agent.internal.launch.LaunchBuilder;
import dev.fence4j.agent.internal.preset.PresetData.Folder;
import dev.fence4j.agent.internal.preset.PresetData.SignIn;
import dev.fence4j.agent.internal.settings.SettingsFiles;
import dev.fence4j.agent.internal.settings.ToolConfig;
import dev.fence4j.shaded.jackson.databind.JsonNode;
import dev.fence4j.shaded.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * One of an agent's state folders, made fresh for the launch. An agent that the user starts later
 * never sees what this one plants there, such as a hook or a program.
 */
record AgentFolder(Folder folder, ToolConfig config, LaunchBuilder launch, AgentKeys keys) {
  private static final String KEY = "{key}";

  /** For an agent that reads its key from another variable than the user's. */
  void setKeyVariable() {
    String variable = folder.signIn().map(SignIn::variable).orElse("");
    if (!variable.isEmpty()) {
      key().ifPresent(key -> config.set(variable, key));
    }
  }

  private Optional<String> key() {
    return folder.signIn().stream()
        .flatMap(signIn -> signIn.keys().stream())
        .flatMap(name -> keys.valueOf(name).stream())
        .findFirst();
  }

  void create(String agent) throws IOException {
    Path theirs = config.user.folder(folder.variable(), folder.usual());
    List<Path> settings = new ArrayList<>();
    for (String name : folder.readOnly()) {
      settings.addAll(matches(theirs, name));
    }
    Map<Path, String> copies = new HashMap<>();
    for (Path path : settings) {
      keys.warnOfOthersIn(path);
      keys.withoutKeys(path).ifPresent(text -> copies.put(path, text));
      if (copies.containsKey(path)) {
        config.files.denyRead(path, agent + ": it holds a key, so the agent gets a copy");
      } else {
        config.readOnly(path, "your settings");
      }
    }

    String name = agent + "-" + folder.variable();
    String reason = agent + ": fresh " + folder.variable();
    Path ours;
    if (!folder.seeded().isEmpty()) {
      ours = launch.runFolder(name, reason, made -> seed(theirs, settings, made));
    } else {
      ours =
          folder.keepOthers()
              ? launch.overlay(folder.variable(), theirs, reason)
              : launch.launchFolder(name, reason);
      fill(theirs, settings, ours);
    }
    if (!launch.planOnly) {
      for (Map.Entry<Path, String> copy : copies.entrySet()) {
        CacheCopier.replace(ours, theirs.relativize(copy.getKey()).toString(), copy.getValue());
      }
    }
    writeSignIn(theirs, settings, ours);
    config.set(folder.variable(), ours);
  }

  /** For an agent that reads its key from a file. */
  private void writeSignIn(Path theirs, List<Path> settings, Path ours) throws IOException {
    Optional<String> key = key();
    if (key.isEmpty()) {
      return;
    }
    SignIn signIn = folder.signIn().orElseThrow();
    // Only a file that the agent may read is copied. Any other may hold the user's login.
    Path original = theirs.resolve(signIn.file());
    ObjectNode content =
        settings.contains(original) ? config.readOrWarn(original) : signIn.json().objectNode();
    SettingsFiles.merge(content, withKey(signIn.json().deepCopy(), key.get()));
    if (!launch.planOnly) {
      CacheCopier.replace(ours, signIn.file(), keys.hideIn(content.toString()));
    }
  }

  private static ObjectNode withKey(ObjectNode json, String key) {
    for (Map.Entry<String, JsonNode> entry : json.properties()) {
      if (entry.getValue() instanceof ObjectNode inner) {
        withKey(inner, key);
      } else if (KEY.equals(entry.getValue().textValue())) {
        entry.setValue(json.textNode(key));
      }
    }
    return json;
  }

  /** Expands a plain name, {@code folder/*} or {@code *.ending}. */
  private static List<Path> matches(Path theirs, String name) throws IOException {
    int star = name.indexOf('*');
    if (star < 0) {
      return List.of(theirs.resolve(name));
    }
    return CacheCopier.entries(theirs.resolve(name.substring(0, star))).stream()
        .filter(entry -> entry.toString().endsWith(name.substring(star + 1)))
        .toList();
  }

  /** Fills a folder that lasts for the run. */
  private void seed(Path theirs, List<Path> settings, Path ours) throws IOException {
    for (String name : folder.seeded()) {
      CacheCopier.copy(theirs.resolve(name), ours.resolve(name));
    }
    fill(theirs, settings, ours);
    if (folder.keepOthers()) {
      CacheCopier.linkOthers(theirs, ours);
    }
  }

  private void fill(Path theirs, List<Path> settings, Path ours) throws IOException {
    for (String name : folder.empty()) {
      Files.createDirectories(ours.resolve(name));
    }
    for (String name : folder.readOnly()) {
      // Otherwise keepOthers would link to the user's folder, where the agent can add no file.
      Files.createDirectories(ours.resolve(name).resolve("..").normalize());
    }
    for (Path setting : settings) {
      CacheCopier.link(setting, ours.resolve(theirs.relativize(setting)));
    }
  }
}
