package dev.fence4j.agent.internal.preset;

import dev.fence4j.FenceException;
import dev.fence4j.Guarantee;
import dev.fence4j.Plan;
import dev.fence4j.agent.internal.launch.LaunchBuilder;
import dev.fence4j.agent.internal.preset.PresetData.Agent;
import dev.fence4j.agent.internal.preset.PresetData.Folder;
import dev.fence4j.agent.internal.preset.PresetData.Service;
import dev.fence4j.agent.internal.settings.ToolConfig;
import dev.fence4j.agent.internal.settings.UserEnvironment;
import dev.fence4j.internal.util.Text;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Adds one agent's hosts, keys, state and arguments to a launch.
 *
 * @param provider the model provider that the host named, or empty
 * @param persistent whether a container keeps the agent's folders
 * @param prompts whether the agent keeps its own prompts and sandbox
 */
public record AgentSetup(
    String name,
    Agent agent,
    Map<String, Service> providers,
    String provider,
    boolean persistent,
    boolean prompts) {
  public AgentSetup with(String provider, boolean persistent, boolean prompts) {
    return new AgentSetup(name, agent, providers, provider, persistent, prompts);
  }

  public void addTo(LaunchBuilder launch) {
    if (persistent) {
      // Otherwise a toolchain could move the folder away from the container's mount.
      agent.folders().forEach(folder -> launch.leftUnset.add(folder.variable()));
    }
    launch.afterParts(() -> configure(launch));
  }

  private void configure(LaunchBuilder launch) throws IOException {
    ToolConfig config = new ToolConfig(name, UserEnvironment.of(launch));
    config.variables.putAll(agent.variables());
    AgentKeys keys = new AgentKeys(launch, config);
    new ModelAccess(agent, launch.command, config, keys).add(providers, provider, persistent);
    keys.hide();
    for (Folder folder : agent.folders()) {
      AgentFolder state = new AgentFolder(folder, config, launch, keys);
      state.setKeyVariable();
      if (!persistent) {
        state.create(name);
      }
    }
    if (launch.enforced && !prompts) {
      config.variables.putAll(agent.unattendedVariables());
      addUnattendedArguments(launch, config);
    }
    config.addTo(launch);
    hidePlaceholders(launch);
  }

  /**
   * A backend that mounts puts a placeholder folder where a workspace's protected file is absent.
   * Some agents fail on that folder, but skip it if they cannot open it.
   */
  private void hidePlaceholders(LaunchBuilder launch) {
    List<Path> absent =
        launch.policy.build().workspaces().stream()
            .flatMap(workspace -> agent.hiddenIfAbsent().stream().map(workspace::resolve))
            .filter(file -> !Files.isRegularFile(file))
            .toList();
    if (!absent.isEmpty() && mayHavePlaceholders(launch)) {
      absent.forEach(file -> launch.policy.denyRead(file, name + ": stops at a placeholder here"));
    }
  }

  private static boolean mayHavePlaceholders(LaunchBuilder launch) {
    try {
      Plan plan = launch.run.sandbox.plan(launch.policy.build(), launch.command);
      return !plan.check().guarantees().contains(Guarantee.LASTING_DENY);
    } catch (FenceException refusedAsItStands) {
      // The launch itself reports the refusal, unless a later step removes its cause.
      return true;
    }
  }

  private void addUnattendedArguments(LaunchBuilder launch, ToolConfig config) {
    List<String> flags = agent.unattendedArguments();
    List<String> argv = launch.command.argv();
    // Some agents refuse an option that is given twice, or together with an equivalent one.
    if (flags.isEmpty()
        || Stream.concat(Stream.of(flags.get(0)), agent.unattendedUnless().stream())
            .anyMatch(
                flag -> argv.stream().anyMatch(word -> (word + "=").startsWith(flag + "=")))) {
      return;
    }
    if (("/" + argv.get(0)).endsWith("/" + agent.program())) {
      List<String> longer = new ArrayList<>(argv);
      longer.addAll(1, flags);
      launch.command = launch.command.withArgv(longer);
    } else {
      String problem = "the command is not " + agent.program() + " itself";
      config.warn(problem + ", so it was not given " + Text.shellWords(flags));
    }
  }
}
