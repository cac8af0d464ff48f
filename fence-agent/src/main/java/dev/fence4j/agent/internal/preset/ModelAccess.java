package dev.fence4j.agent.internal.preset;

import dev.fence4j.Command;
import dev.fence4j.agent.internal.preset.PresetData.Agent;
import dev.fence4j.agent.internal.preset.PresetData.Folder;
import dev.fence4j.agent.internal.preset.PresetData.Gateway;
import dev.fence4j.agent.internal.preset.PresetData.Route;
import dev.fence4j.agent.internal.preset.PresetData.Service;
import dev.fence4j.agent.internal.settings.ToolConfig;
import dev.fence4j.agent.internal.settings.Urls;
import dev.fence4j.internal.net.HostPattern;
import dev.fence4j.internal.util.Text;
import dev.fence4j.shaded.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Allows the one model server that a launch will use, and passes in only that server's keys. */
record ModelAccess(Agent agent, Command command, ToolConfig config, AgentKeys keys) {
  private static final Service UNKNOWN =
      new Service(List.of(), "", List.of(), List.of(), List.of());

  /** A service also lists variables that are no secret, such as a model's name. */
  private static final Pattern SECRET = Pattern.compile("(?i).*(KEY|TOKEN|SECRET|PASSWORD)");

  private static final String PROVIDER = "{provider}";
  private static final Pattern INNER_POINTER = Pattern.compile("\\{(/[^{}]*)\\}");

  void add(Map<String, Service> providers, String chosen, boolean persistent) throws IOException {
    Gateway gateway = agent.gateway();
    // With persistent state, the agent never sees the settings that name a gateway.
    List<JsonNode> own = persistent ? List.of() : settings(gateway.variable(), gateway.files());
    List<String> keyHosts = open(agent.service(), lookUpEach(own, gateway.baseUrl()).findFirst());
    lookUpEach(own, gateway.keys()).forEach(variable -> keys.add(variable, keyHosts));
    Route route = agent.route();
    if (!route.isPresent()) {
      if (!persistent) {
        addStoredKeys("", keyHosts);
      }
      return;
    }
    List<JsonNode> settings = settings(route.variable(), route.files());
    String model =
        chosen.isEmpty()
            ? fromArguments(route).or(() -> lookUp(settings, route.model())).orElse("")
            : chosen;
    String provider = model.replaceFirst("(?s)/.*", "");
    Optional<String> url = lookUp(settings, route.baseUrl().replace(PROVIDER, escaped(provider)));
    if (!providers.containsKey(provider) && url.isEmpty()) {
      config.warn(
          (provider.isEmpty() ? "no provider is named" : Text.quoted(provider) + " is unknown")
              + ", so no model host is allowed: name one of "
              + providers.keySet()
              + ", or allow its host and pass its key yourself");
    }
    Service service = providers.getOrDefault(provider, UNKNOWN);
    List<String> providerHosts =
        open(route.obeysVariable() ? service : service.withoutBaseUrl(), url);
    if (!persistent && !provider.isEmpty()) {
      // A provider of the user's own has no hosts but that of its URL.
      addStoredKeys(
          provider,
          service.equals(UNKNOWN) && url.isPresent() ? keyHosts(service, url) : providerHosts);
    }
  }

  /** Hides the keys that the settings hold for these hosts, and withholds other providers'. */
  private void addStoredKeys(String provider, List<String> hosts) throws IOException {
    for (Folder folder : agent.folders()) {
      for (Map.Entry<String, List<String>> stored : folder.storedKeys().entrySet()) {
        Path file = config.user.folder(folder.variable(), folder.usual()).resolve(stored.getKey());
        JsonNode settings = config.readOrWarn(file);
        for (String pointer : stored.getValue()) {
          keysAt(settings, pointer, provider).forEach(key -> keys.addStored(key, file, hosts));
          int each = pointer.indexOf("/" + PROVIDER);
          if (each >= 0 && !provider.isEmpty()) {
            settings.at(pointer.substring(0, each)).properties().stream()
                .map(Map.Entry::getKey)
                .filter(other -> !other.equals(provider))
                .flatMap(other -> keysAt(settings, pointer, other))
                .forEach(keys::withhold);
          }
        }
      }
    }
  }

  private static Stream<String> keysAt(JsonNode settings, String pointer, String provider) {
    return lookUpEach(List.of(settings), List.of(pointer.replace(PROVIDER, escaped(provider))))
        .map(String::strip)
        .filter(StoredSecrets::isWrittenOut);
  }

  /** Returns the hosts that take its keys. */
  private List<String> open(Service service, Optional<String> configured) {
    Optional<String> variable = config.user.variable(service.baseUrl(), command);
    variable.ifPresent(url -> config.set(service.baseUrl(), url));
    Optional<String> url = configured.or(() -> variable);
    String setting = configured.isPresent() ? "the base URL in its settings" : service.baseUrl();
    if (url.isEmpty()) {
      config.hosts.addAll(service.hosts());
    } else if (Urls.isRemote(url.get())) {
      config.allowUrl(url.get(), setting);
    } else {
      config.warn(setting + " is not a URL, so no model host is allowed: start it with https://");
    }
    List<String> keyHosts =
        service.keyHosts().isEmpty() ? List.of() : keyHosts(service, configured);
    for (String name : service.keys()) {
      if (url.isPresent() && service.notForGateways().contains(name)) {
        continue;
      }
      if (SECRET.matcher(name).matches()) {
        keys.add(name, keyHosts);
      } else {
        config.pass(name);
      }
    }
    return keyHosts;
  }

  /**
   * A key follows the base URL of the person whose key it is. A command's variables may come from a
   * project, so they never move it.
   */
  private List<String> keyHosts(Service service, Optional<String> configured) {
    Optional<String> own = config.user.variable(service.baseUrl()).filter(url -> !url.isBlank());
    if (configured.isEmpty() && !own.equals(config.user.variable(service.baseUrl(), command))) {
      config.warn(
          "the command's "
              + service.baseUrl()
              + " does not move your key: to use it there, name the key and that host in the"
              + " policy");
    }
    Optional<String> url = configured.or(() -> own);
    Optional<String> host = url.flatMap(Urls::hostAndPort).flatMap(ModelAccess::canonical);
    if (url.isPresent()
        && host.isPresent()
        && url.get().strip().matches("(?is)http:.*")
        && !HostPattern.parse(host.get()).isLoopback()) {
      keys.cannotHide("its gateway has no TLS");
    }
    return host.map(List::of).orElse(service.keyHosts());
  }

  private static Optional<String> canonical(String host) {
    try {
      return Optional.of(HostPattern.parse(host).toString());
    } catch (IllegalArgumentException warnedOfAlready) {
      return Optional.empty();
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

  /** Reads only the user's files. A project's files may choose a model, but never allow a host. */
  private List<JsonNode> settings(String variable, List<String> files) throws IOException {
    List<JsonNode> found = new ArrayList<>();
    for (Folder folder : agent.folders()) {
      if (folder.variable().equals(variable)) {
        for (String name : files) {
          found.add(config.readOrWarn(config.user.folder(variable, folder.usual()).resolve(name)));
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
        .filter(text -> !text.isBlank())
        .findFirst();
  }

  private static Stream<String> lookUpEach(List<JsonNode> settings, List<String> pointers) {
    Function<MatchResult, String> named =
        inner -> Matcher.quoteReplacement(escaped(lookUp(settings, inner.group(1)).orElse("")));
    return pointers.stream()
        .map(pointer -> INNER_POINTER.matcher(pointer).replaceAll(named))
        .flatMap(pointer -> lookUp(settings, pointer).stream());
  }

  private static String escaped(String name) {
    return name.replace("~", "~0").replace("/", "~1");
  }
}
