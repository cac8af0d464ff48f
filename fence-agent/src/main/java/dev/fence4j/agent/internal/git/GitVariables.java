package dev.fence4j.agent.internal.git;

import dev.fence4j.agent.internal.launch.LaunchBuilder;
import java.util.List;
import java.util.Map;

/**
 * The settings of a launch's git. They are variables, which outrank every file and do not change
 * the user's own git.
 */
public final class GitVariables {
  private static final List<Map.Entry<String, String>> SETTINGS =
      List.of(
          Map.entry("gc.auto", "0"),
          Map.entry("maintenance.auto", "false"),
          Map.entry("commit.gpgsign", "false"),
          Map.entry("tag.gpgsign", "false"),
          Reftable.LOCK_TIMEOUT);

  private GitVariables() {}

  public static void addTo(LaunchBuilder launch) {
    launch.command = launch.command.withoutEnv(name -> name.startsWith("GIT_CONFIG"));
    launch.env("GIT_CONFIG_COUNT", Integer.toString(SETTINGS.size()));
    for (int i = 0; i < SETTINGS.size(); i++) {
      launch.env("GIT_CONFIG_KEY_" + i, SETTINGS.get(i).getKey());
      launch.env("GIT_CONFIG_VALUE_" + i, SETTINGS.get(i).getValue());
    }
    launch.env("GIT_TERMINAL_PROMPT", "0");
  }
}
