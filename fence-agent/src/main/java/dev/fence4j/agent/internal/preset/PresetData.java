package dev.fence4j.agent.internal.preset;

import dev.fence4j.shaded.jackson.databind.node.ObjectNode;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** What a preset file says. An empty string stands for a key that is left out. */
public record PresetData(
    Map<String, Agent> agents, Map<String, Service> providers, Map<String, List<String>> groups) {

  /**
   * A model's server.
   *
   * @param baseUrl the variable whose URL replaces {@code hosts}
   * @param keys the variables to pass in
   * @param keyHosts those of the hosts that take the keys. With none, the keys are not hidden.
   * @param notForGateways those of the keys that are left out when a URL replaces the hosts
   */
  public record Service(
      List<String> hosts,
      String baseUrl,
      List<String> keys,
      List<String> keyHosts,
      List<String> notForGateways) {
    Service withoutBaseUrl() {
      return new Service(hosts, "", keys, keyHosts, notForGateways);
    }
  }

  public record Agent(
      String program,
      String tested,
      Service service,
      Route route,
      Gateway gateway,
      List<Folder> folders,
      Map<String, String> variables,
      List<String> unattendedArguments,
      List<String> unattendedUnless,
      Map<String, String> unattendedVariables,
      Persistence persistence,
      List<String> hiddenIfAbsent) {}

  /**
   * Where to find which provider an agent will use, if it has several.
   *
   * @param flags options whose value is {@code PROVIDER} or {@code PROVIDER/MODEL}
   * @param variable the variable of the folder that holds {@code files}
   * @param model a JSON pointer to such a value in those files
   * @param baseUrl a JSON pointer to the provider's URL, with {@code {provider}} for its name
   * @param obeysVariable whether the agent takes a URL from the provider's variable
   */
  public record Route(
      List<String> flags,
      String variable,
      List<String> files,
      String model,
      String baseUrl,
      boolean obeysVariable) {
    public boolean isPresent() {
      return !flags.isEmpty() || !files.isEmpty();
    }
  }

  /**
   * Where the user's settings name a server that replaces the agent's own. A JSON pointer here may
   * hold another one in braces, which stands for the text that is found at that pointer.
   *
   * @param variable the variable of the folder that holds {@code files}
   * @param baseUrl pointers to its URL, of which the first that is there counts
   * @param keys pointers to the names of variables to pass in
   */
  record Gateway(String variable, List<String> files, List<String> baseUrl, List<String> keys) {}

  /**
   * How to make an agent use a key, where setting the key's variable is not enough.
   *
   * @param keys the variables to take the key from; the first that is set counts
   * @param variable the variable in which the agent gets it
   * @param file a file of the fresh folder, to which {@code json} is added
   */
  record SignIn(List<String> keys, String variable, String file, ObjectNode json) {}

  /**
   * A fresh folder. Inside the fence, {@code variable} holds its path.
   *
   * @param usual the user's own folder, relative to their home, unless they set {@code variable}
   * @param readOnly the user's files in it, to link
   * @param seeded the user's folders in it, to copy; the folder then lasts for the run
   * @param empty folders to make in it, which {@code keepOthers} then does not link
   * @param keepOthers whether to link all other entries, for a variable that other programs read
   *     too
   * @param storedKeys for some of its files, the JSON pointers to keys for the model's server
   */
  public record Folder(
      String variable,
      String usual,
      List<String> readOnly,
      List<String> seeded,
      List<String> empty,
      boolean keepOthers,
      Optional<SignIn> signIn,
      Map<String, List<String>> storedKeys) {}

  public record Persistence(boolean never, List<String> folders, Map<String, String> variables) {}

  /** These entries and the later ones, each of which replaces any of the same name. */
  public PresetData with(PresetData later) {
    return new PresetData(
        merged(agents, later.agents),
        merged(providers, later.providers),
        merged(groups, later.groups));
  }

  private static <T> Map<String, T> merged(Map<String, T> earlier, Map<String, T> later) {
    Map<String, T> all = new LinkedHashMap<>(earlier);
    all.putAll(later);
    return all;
  }
}
