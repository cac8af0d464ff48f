package dev.fence4j.agent;

import dev.fence4j.shaded.jackson.databind.node.ObjectNode;
import java.util.List;
import java.util.Map;
import java.util.Optional;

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
      Gateway gateway,
      List<Folder> folders,
      Map<String, String> variables,
      List<String> unattendedArguments,
      List<String> unattendedUnless,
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
   * @param obeysVariable whether the agent takes a URL from the provider's variable
   */
  record Route(
      List<String> flags,
      String variable,
      List<String> files,
      String model,
      String baseUrl,
      boolean obeysVariable) {
    boolean isPresent() {
      return !flags.isEmpty() || !files.isEmpty();
    }
  }

  /**
   * Where the person's settings name a server in place of the agent's own. In each JSON pointer,
   * another in braces stands for the text found there.
   *
   * @param variable the variable of the folder that holds {@code files}
   * @param baseUrl pointers to its URL, of which the first that is there counts
   * @param keys pointers to the names of variables to pass in
   */
  record Gateway(String variable, List<String> files, List<String> baseUrl, List<String> keys) {}

  /**
   * What makes an agent use a key.
   *
   * @param keys the variables to take it from, the first that is set
   * @param variable one to give it in
   * @param file a file of the fresh folder, to which {@code json} is added
   */
  record SignIn(List<String> keys, String variable, String file, ObjectNode json) {}

  /**
   * A fresh folder, which {@code variable} names inside.
   *
   * @param usual where the person's is, from their home, unless they set {@code variable}
   * @param readOnly the person's files in it, to link
   * @param seeded the person's folders in it, to copy; the folder then lasts for the run
   * @param empty folders to make in it, which {@code keepOthers} then does not link
   * @param keepOthers whether to link all else, for a variable that other programs obey too
   */
  record Folder(
      String variable,
      String usual,
      List<String> readOnly,
      List<String> seeded,
      List<String> empty,
      boolean keepOthers,
      Optional<SignIn> signIn) {}

  record Persistence(boolean never, List<String> folders, Map<String, String> variables) {}
}
