package dev.fence4j.agent;

import dev.fence4j.agent.PresetData.SignIn;
import dev.fence4j.shaded.jackson.databind.JsonNode;
import dev.fence4j.shaded.jackson.databind.node.JsonNodeFactory;
import dev.fence4j.shaded.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Tells an agent to use its key, where the key's variable alone does not. */
record KeySignIn(SignIn signIn, PersonalSetup person, Provision provision) {
  private static final String KEY = "{key}";

  void setVariable(Recipe recipe) {
    if (!signIn.variable().isEmpty()) {
      key(recipe).ifPresent(key -> provision.set(signIn.variable(), key));
    }
  }

  private Optional<String> key(Recipe recipe) {
    return signIn.keys().stream()
        .flatMap(name -> person.variable(name, recipe.command()).stream())
        .findFirst();
  }

  /**
   * @param linked the person's files that the agent may read. Any other may hold a login.
   */
  void addTo(Recipe recipe, Path theirs, List<Path> linked, Path ours) throws IOException {
    Optional<String> key = key(recipe);
    if (key.isEmpty()) {
      return;
    }
    Path own = theirs.resolve(signIn.file());
    ObjectNode content =
        linked.contains(own)
            ? SettingsFiles.readOrWarn(own, provision)
            : JsonNodeFactory.instance.objectNode();
    SettingsFiles.merge(content, withKey(signIn.json().deepCopy(), key.get()));
    if (!recipe.planOnly()) {
      Seeds.replace(ours, signIn.file(), content.toString());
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
}
