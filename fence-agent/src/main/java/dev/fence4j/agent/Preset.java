package dev.fence4j.agent;

import dev.fence4j.agent.PresetData.Agent;
import dev.fence4j.agent.PresetData.Folder;
import dev.fence4j.agent.PresetData.Service;
import dev.fence4j.internal.util.Text;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * What one coding agent needs of a launch: its model's hosts, its keys, and fresh state in which
 * the person's settings are read-only. Only when the launch is enforced, it also turns the agent's
 * own prompts and sandbox off. Immutable.
 */
public final class Preset extends Part {
  private record Choices(String provider, boolean persistent, boolean prompts) {}

  private final String name;
  private final Agent agent;
  private final Map<String, Service> providers;
  private final List<Path> files;
  private final boolean shipped;
  private final Choices choices;

  Preset(
      String name, Agent agent, Map<String, Service> providers, List<Path> files, boolean shipped) {
    this.name = name;
    this.agent = agent;
    this.providers = providers;
    this.files = files;
    this.shipped = shipped;
    choices = new Choices("", false, false);
  }

  private Preset(Preset other, Choices choices) {
    name = other.name;
    agent = other.agent;
    providers = other.providers;
    files = other.files;
    shipped = other.shipped;
    this.choices = choices;
  }

  /** The name that {@link Presets#agent} takes. */
  public String name() {
    return name;
  }

  /** The name of the agent's program. */
  public String program() {
    return agent.program();
  }

  /** The version that was really run with this preset. Empty if none was. */
  public Optional<String> testedVersion() {
    return Optional.of(agent.tested()).filter(version -> !version.isEmpty());
  }

  /**
   * Names the model provider, for an agent that has many. Otherwise it is taken from the command's
   * arguments, or else from the person's settings.
   */
  public Preset withProvider(String provider) {
    if (!agent.route().isPresent()) {
      throw new IllegalArgumentException(name + " has one provider: do not name any");
    }
    return new Preset(
        this, new Choices(Presets.plain(provider), choices.persistent(), choices.prompts()));
  }

  /** Leaves the agent's own prompts and sandbox as they are. */
  public Preset withPrompts() {
    return new Preset(this, new Choices(choices.provider(), choices.persistent(), true));
  }

  /**
   * For a container that keeps {@link #persistentFolders}: the launch gets no fresh state, and none
   * of the person's settings. It is also how a host opts in for an agent of its own.
   *
   * @throws IllegalArgumentException if the agent has no folder that can be kept
   */
  public Preset withPersistentState() {
    if (agent.persistence().folders().isEmpty()) {
      throw new IllegalArgumentException(
          "The state of "
              + name
              + (agent.persistence().never()
                  ? " is never kept, since a mount would hide its program: use fresh state"
                  : " cannot be kept: list its folders under \"persistent\" in the preset file"));
    }
    return new Preset(this, new Choices(choices.provider(), true, choices.prompts()));
  }

  /**
   * The folders for a container to keep, each from its home. Empty for an agent from a host's file
   * until {@link #withPersistentState}, since a wrong mount hides what the image has there.
   */
  public List<String> persistentFolders() {
    return shipped || choices.persistent() ? agent.persistence().folders() : List.of();
  }

  /** The variables that go with {@link #persistentFolders}, each a path from the home. */
  public Map<String, String> persistentVariables() {
    return persistentFolders().isEmpty() ? Map.of() : Map.copyOf(agent.persistence().variables());
  }

  @Override
  public String toString() {
    return name;
  }

  @Override
  void addTo(Recipe recipe) {
    if (choices.persistent()) {
      // Otherwise a toolchain could move the folder away from the container's mount.
      agent.folders().forEach(folder -> recipe.leaveUnset(folder.variable()));
    }
    recipe.afterParts(() -> provide(recipe));
  }

  private void provide(Recipe recipe) throws IOException {
    PersonalSetup person = PersonalSetup.of(recipe);
    Provision provision = new Provision(name);
    Presets.protect(files, recipe);
    provision.variables.putAll(agent.variables());
    new ModelAccess(agent, recipe.command(), person, provision)
        .add(providers, choices.provider(), choices.persistent());
    for (Folder folder : agent.folders()) {
      folder
          .signIn()
          .ifPresent(signIn -> new KeySignIn(signIn, person, provision).setVariable(recipe));
      if (!choices.persistent()) {
        new FreshState(name, folder, person, provision).addTo(recipe);
      }
    }
    if (recipe.enforced() && !choices.prompts()) {
      provision.variables.putAll(agent.unattendedVariables());
      addUnattendedArguments(recipe, provision);
    }
    provision.addTo(recipe);
    hidePlaceholders(recipe);
  }

  /**
   * A workspace puts a folder where a protected file is absent. An agent that stops at such a
   * folder may pass over one that it cannot open.
   */
  private void hidePlaceholders(Recipe recipe) {
    for (Path workspace : recipe.policy().build().workspaces()) {
      agent.hiddenIfAbsent().stream()
          .map(workspace::resolve)
          .filter(file -> !Files.isRegularFile(file))
          .forEach(file -> recipe.policy().denyRead(file, name + ": stops at a placeholder here"));
    }
  }

  private void addUnattendedArguments(Recipe recipe, Provision provision) {
    List<String> flags = agent.unattendedArguments();
    List<String> argv = recipe.command().argv();
    // Some agents refuse an option that is given twice, or beside another that says the same.
    if (flags.isEmpty()
        || Stream.concat(Stream.of(flags.get(0)), agent.unattendedUnless().stream())
            .anyMatch(
                flag -> argv.stream().anyMatch(word -> (word + "=").startsWith(flag + "=")))) {
      return;
    }
    if (("/" + argv.get(0)).endsWith("/" + agent.program())) {
      recipe.arguments(flags);
    } else {
      provision.warn(
          "the command is not "
              + agent.program()
              + " itself, so it was not given "
              + Text.shellWords(flags));
    }
  }
}
