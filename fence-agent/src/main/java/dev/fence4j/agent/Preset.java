package dev.fence4j.agent;

import dev.fence4j.agent.internal.launch.LaunchBuilder;
import dev.fence4j.agent.internal.preset.AgentSetup;
import dev.fence4j.agent.internal.preset.PresetData.Agent;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/**
 * Gives a launch what one coding agent needs: its model's hosts, its keys, and fresh state folders
 * in which the user's settings are read-only. If the launch is enforced, it also turns off the
 * agent's own prompts and sandbox. Immutable.
 */
public final class Preset extends Part {
  private final AgentSetup setup;
  private final Agent agent;
  private final List<Path> files;
  private final boolean shipped;

  Preset(AgentSetup setup, List<Path> files, boolean shipped) {
    this.setup = setup;
    this.files = files;
    this.shipped = shipped;
    agent = setup.agent();
  }

  private Preset with(String provider, boolean persistent, boolean prompts) {
    return new Preset(setup.with(provider, persistent, prompts), files, shipped);
  }

  /** The name that {@link Presets#agent} takes. */
  public String name() {
    return setup.name();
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
   * Names the model provider, for an agent that has several. Without this, it is taken from the
   * command's arguments, or else from the user's settings.
   */
  public Preset withProvider(String provider) {
    if (!agent.route().isPresent()) {
      throw new IllegalArgumentException(name() + " has one provider: do not name any");
    }
    return with(normalized(provider), setup.persistent(), setup.prompts());
  }

  /** Leaves the agent's own prompts and sandbox as they are. */
  public Preset withPrompts() {
    return with(setup.provider(), setup.persistent(), true);
  }

  /**
   * For a container that keeps {@link #persistentFolders}. The launch then gets no fresh state and
   * none of the user's settings. For an agent from the host's own preset file, this call is also
   * what turns persistent folders on.
   *
   * @throws IllegalArgumentException if the agent has no folder that can be kept
   */
  public Preset withPersistentState() {
    if (agent.persistence().folders().isEmpty()) {
      String why =
          agent.persistence().never()
              ? " is never kept, since a mount would hide its program: use fresh state"
              : " cannot be kept: list its folders under \"persistent\" in the preset file";
      throw new IllegalArgumentException("The state of " + name() + why);
    }
    return with(setup.provider(), true, setup.prompts());
  }

  /**
   * The folders for a container to keep, relative to its home. For an agent from the host's own
   * file the list is empty until {@link #withPersistentState}, because a wrong mount would hide
   * files of the image.
   */
  public List<String> persistentFolders() {
    return shipped || setup.persistent() ? agent.persistence().folders() : List.of();
  }

  /** The variables that go with {@link #persistentFolders}. Each is a path relative to the home. */
  public Map<String, String> persistentVariables() {
    return persistentFolders().isEmpty() ? Map.of() : Map.copyOf(agent.persistence().variables());
  }

  @Override
  public String toString() {
    return setup.name();
  }

  @Override
  void addTo(LaunchBuilder launch) {
    setup.addTo(launch);
    protect(files, launch);
  }

  static String normalized(String name) {
    return name.strip().toLowerCase(Locale.ROOT);
  }

  static void protect(List<Path> presetFiles, LaunchBuilder launch) {
    presetFiles.forEach(file -> launch.policy.denyWrite(file, "the presets of later launches"));
  }
}
