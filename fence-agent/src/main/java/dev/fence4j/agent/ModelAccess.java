package dev.fence4j.agent;

import com.fasterxml.jackson.databind.JsonNode;
import dev.fence4j.Command;
import dev.fence4j.agent.PresetData.Agent;
import dev.fence4j.agent.PresetData.Folder;
import dev.fence4j.agent.PresetData.Route;
import dev.fence4j.agent.PresetData.Service;
import dev.fence4j.internal.Text;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Opens the one model server that a launch will use, and passes in that server's keys alone. */
record ModelAccess(Agent agent, Command command, PersonalSetup person, Provision provision) {
  private static final Service UNKNOWN = new Service(List.of(), "", List.of());

  void add(Map<String, Service> providers, String chosen) throws IOException {
    open(agent.service(), Optional.empty());
    Route route = agent.route();
    if (!route.isPresent()) {
      return;
    }
    List<JsonNode> settings = settings(route);
    String provider =
        Optional.of(chosen)
            .filter(name -> !name.isEmpty())
            .or(() -> fromArguments(route))
            .or(() -> lookUp(settings, route.model()))
            .orElse("")
            .replaceFirst("(?s)/.*", "");
    Optional<String> url =
        lookUp(settings, route.baseUrl().replace("{provider}", provider.replace("~", "~0")));
    if (!providers.containsKey(provider) && url.isEmpty()) {
      provision.warn(
          (provider.isEmpty() ? "no provider is named" : Text.quoted(provider) + " is unknown")
              + ", so no model host is allowed: name one of "
              + providers.keySet()
              + ", or allow its host and pass its key yourself");
    }
    open(providers.getOrDefault(provider, UNKNOWN), url);
  }

  private void open(Service service, Optional<String> configured) {
    service.keys().forEach(key -> provision.pass(person, key));
    Optional<String> variable =
        Optional.ofNullable(command.environment().get(service.baseUrl()))
            .or(() -> person.variable(service.baseUrl()))
            .filter(url -> !url.isBlank());
    variable.ifPresent(url -> provision.set(service.baseUrl(), url));
    Optional<String> url = configured.or(() -> variable);
    String setting = configured.isPresent() ? "the provider's base URL" : service.baseUrl();
    if (url.isEmpty()) {
      provision.hosts.addAll(service.hosts());
    } else if (Addresses.isRemote(url.get())) {
      provision.allowUrl(url.get(), setting);
    } else {
      provision.warn(
          setting + " is not a URL, so no model host is allowed: start it with https://");
    }
  }

  private Optional<String> fromArguments(Route route) {
    List<String> argv = command.argv();
    int end = argv.contains("--") ? argv.indexOf("--") : argv.size();
    for (String flag : route.flags()) {
      for (int i = end - 1; i > 0; i--) {
        if (argv.get(i).startsWith(flag + "=")) {
          return Optional.of(argv.get(i).substring(flag.length() + 1));
        } else if (argv.get(i - 1).equals(flag)) {
          return Optional.of(argv.get(i));
        }
      }
    }
    return Optional.empty();
  }

  /** The person's files only. A project's can choose another model, and opens no host by it. */
  private List<JsonNode> settings(Route route) throws IOException {
    List<JsonNode> found = new ArrayList<>();
    for (Folder folder : agent.folders()) {
      for (String name : route.files()) {
        Path file = person.folder(folder.variable(), folder.usual()).resolve(name);
        if (folder.variable().equals(route.variable()) && Files.isRegularFile(file)) {
          found.add(JsonText.answerOf(file, JsonText.decode(Files.readAllBytes(file))));
        }
      }
    }
    return found;
  }

  private static Optional<String> lookUp(List<JsonNode> settings, String pointer) {
    return settings.stream()
        .map(file -> file.at(pointer))
        .filter(JsonNode::isTextual)
        .map(JsonNode::asText)
        .findFirst();
  }
}
