package dev.fence4j.agent;

import java.util.List;
import java.util.Map;

/** What a preset file says. An empty string stands for a key that is left out. */
record PresetData(
    Map<String, Agent> agents, Map<String, Service> providers, Map<String, List<String>> groups) {

  /**
   * A model's server.
   *
   * @param baseUrl the variable whose URL replaces {@code hosts}
   * @param keys the variables to pass in
   */
  record Service(List<String> hosts, String baseUrl, List<String> keys) {}

  record Agent(
      String program,
      String tested,
      Service service,
      Route route,
      List<Folder> folders,
      Map<String, String> variables,
      List<String> unattendedArguments,
      Map<String, String> unattendedVariables,
      Persistence persistence,
      List<String> hiddenIfAbsent) {}

  /**
   * Where an agent with many providers is told which to use.
   *
   * @param flags options whose value is {@code PROVIDER} or {@code PROVIDER/MODEL}
   * @param variable the variable of the folder that holds {@code files}
   * @param model a JSON pointer to such a value in those files
   * @param baseUrl a JSON pointer to the provider's URL, with {@code {provider}} for its name
   */
  record Route(
      List<String> flags, String variable, List<String> files, String model, String baseUrl) {
    boolean isPresent() {
      return !flags.isEmpty() || !files.isEmpty();
    }
  }

  /**
   * A fresh folder, which {@code variable} names inside.
   *
   * @param usual where the person's is, from their home, unless they set {@code variable}
   * @param readOnly the person's files in it, to link
   * @param seeded the person's folders in it, to copy; the folder then lasts for the run
   * @param keepOthers whether to link all else, for a variable that other programs obey too
   */
  record Folder(
      String variable,
      String usual,
      List<String> readOnly,
      List<String> seeded,
      boolean keepOthers) {}

  record Persistence(boolean never, List<String> folders, Map<String, String> variables) {}
}
