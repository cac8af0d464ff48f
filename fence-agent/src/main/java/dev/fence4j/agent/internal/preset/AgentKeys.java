package dev.fence4j.agent.internal.preset;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fence4j.FenceException;
import dev.fence4j.Key;
import dev.fence4j.Policy;
import dev.fence4j.agent.internal.launch.LaunchBuilder;
import dev.fence4j.agent.internal.settings.ToolConfig;
import dev.fence4j.internal.net.BoundaryKey;
import dev.fence4j.internal.net.KeyText;
import dev.fence4j.internal.util.Text;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * The secrets of one agent's launch. It gets stand-ins for them wherever the backend can swap
 * those.
 */
final class AgentKeys {
  /** Model servers take a key in {@code Authorization}, or in one of these. */
  private static final List<String> HEADERS = List.of("x-api-key", "x-goog-api-key", "api-key");

  /**
   * A shorter value, such as "ollama", is a placeholder for a server that checks nothing. Scrubbing
   * it would take that word out of the model's answers.
   */
  private static final int SHORTEST = 10;

  private static final int MAX_SETTINGS = 1 << 20;

  private final LaunchBuilder launch;
  private final ToolConfig config;

  /** The hosts of each secret. One with none cannot be hidden. */
  private final Map<String, List<String>> secrets = new LinkedHashMap<>();

  /** A key that is written in a settings file. */
  private record Stored(String value, Path file, List<String> hosts) {}

  /** By a variable of Fence's own, so that the agent picks among its logins as it does outside. */
  private final Map<String, Stored> stored = new LinkedHashMap<>();

  /** The keys for hosts that the launch does not use, each with a text that is never swapped. */
  private final Map<String, String> withheld = new HashMap<>();

  /** The values of which the run has said that the agent can read them. */
  private final Set<String> warnedOf = new HashSet<>();

  private final Map<String, String> values = new HashMap<>();
  private final Map<String, String> standIns = new HashMap<>();
  private Optional<String> obstacle = Optional.empty();

  AgentKeys(LaunchBuilder launch, ToolConfig config) {
    this.launch = launch;
    this.config = config;
  }

  /** Passes in a variable of the user's, which {@link #hide} may then replace. */
  void add(String variable, List<String> hosts) {
    config.pass(variable);
    secrets.put(variable, hosts);
  }

  /** Adds a key from the agent's settings, which {@link #hide} may then replace in their copy. */
  void addStored(String value, Path file, List<String> hosts) {
    if (!hosts.isEmpty()) {
      stored.put("FENCE_STORED_KEY_" + (stored.size() + 1), new Stored(value, file, hosts));
    }
  }

  /**
   * Keeps another provider's key out of the copied settings, unless the agent can reach any host.
   */
  void withhold(String value) {
    if (launch.enforced && !launch.policy.build().allowsAllNetwork()) {
      withheld.computeIfAbsent(value, KeyText::standInFor);
    }
  }

  void cannotHide(String reason) {
    obstacle = Optional.of(reason);
  }

  /** What the agent has in this variable, if anything. */
  Optional<String> valueOf(String variable) {
    return Optional.ofNullable(standIns.get(variable))
        .or(() -> config.user.variable(variable, launch.command));
  }

  /** Turns the secrets into the policy's keys, or says why the agent sees them. */
  void hide() throws FenceException {
    Policy stated = launch.policy.build();
    List<Key> found = new ArrayList<>();
    for (Map.Entry<String, List<String>> secret : secrets.entrySet()) {
      String variable = secret.getKey();
      Optional<Key> given =
          stated.keys().stream().filter(key -> key.variable().equals(variable)).findFirst();
      if (given.isPresent()) {
        // The host chose its hosts and its value. Only the preset knows how the agent sends it.
        use(withStandIn(given.get()));
      } else if (isOnCommand(variable)) {
        // The proxy would refuse it as the agent's own, on a host that has another key.
        cannotHide("the command sets " + variable + ", which hands that one over");
      } else if (!secret.getValue().isEmpty()) {
        // Agents trim a key.
        String value = config.user.variable(variable).orElse("").strip();
        keyFor(variable, value, secret.getValue()).ifPresent(found::add);
      }
    }
    for (Map.Entry<String, Stored> each : stored.entrySet()) {
      Stored key = each.getValue();
      // Two providers may share a key, and this one needs it even if it cannot be hidden.
      withheld.remove(key.value());
      if (!values.containsValue(key.value())) {
        keyFor(each.getKey(), key.value(), key.hosts()).ifPresent(found::add);
      }
    }
    if (found.isEmpty() || !launch.enforced) {
      return;
    }
    Optional<String> problem = obstacle.or(() -> refusalOf(found));
    if (problem.isEmpty()) {
      found.forEach(this::use);
    } else {
      List<String> names = found.stream().map(this::nameOf).distinct().toList();
      found.forEach(key -> warnedOf.add(values.getOrDefault(key.variable(), "")));
      config.warn("the agent can read " + String.join(" and ", names) + ": " + problem.get());
    }
  }

  private String nameOf(Key key) {
    Stored from = stored.get(key.variable());
    return from == null ? key.variable() : "the key in " + Text.quoted(from.file());
  }

  /** Names the secrets in a settings file that the agent gets as they are. */
  void warnOfOthersIn(Path file) {
    if (!launch.enforced || file.toFile().length() > MAX_SETTINGS) {
      return;
    }
    Map<String, String> left = StoredSecrets.in(file);
    left.values().removeIf(value -> warnedOf.contains(value) || !hideIn(value).equals(value));
    if (!left.isEmpty()) {
      config.warn(
          "the agent can read %s in %s: if it has no need of that, remove it from the file"
              .formatted(Text.printable(String.join(" and ", left.keySet())), Text.quoted(file)));
    }
  }

  private boolean isOnCommand(String variable) {
    return launch.command.environment().containsKey(variable)
        || launch.command.inheritedEnv().contains(variable);
  }

  private Optional<Key> keyFor(String variable, String value, List<String> hosts)
      throws FenceException {
    if (value.length() < SHORTEST) {
      return Optional.empty();
    }
    try {
      Key.Builder key = Key.builder(variable).value(value);
      hosts.forEach(key::host);
      return Optional.of(withStandIn(key.build()));
    } catch (IllegalArgumentException e) {
      throw new FenceException(
          FenceException.BAD_KEY, e.getMessage() + ".", "Correct that variable, or unset it.");
    }
  }

  /** The stand-in is chosen now, since some agents read it from a file. */
  private Key withStandIn(Key key) throws FenceException {
    Key.Builder copy = key.toBuilder();
    HEADERS.forEach(copy::header);
    Optional<String> value;
    try {
      value =
          key.supplier()
              .map(supplier -> BoundaryKey.ask(key.variable(), supplier))
              .or(() -> config.user.variable(key.variable()));
    } catch (IllegalArgumentException e) {
      throw new FenceException(
          FenceException.BAD_KEY, e.getMessage() + ".", "Its value comes from its supplier.");
    }
    value.ifPresent(known -> values.put(key.variable(), known));
    key.standIn().or(() -> value.map(KeyText::standInFor)).ifPresent(copy::standIn);
    return copy.build();
  }

  /** The text of a settings file, with stand-ins for the hidden keys. */
  String hideIn(String text) {
    Map<String, String> byValue = new LinkedHashMap<>();
    standIns.forEach(
        (name, standIn) -> byValue.putIfAbsent(values.getOrDefault(name, ""), standIn));
    withheld.forEach(byValue::putIfAbsent);
    return KeyText.hide(text, byValue);
  }

  /** As {@link #hideIn}, if this is a small file that holds one of those keys. */
  Optional<String> withoutKeys(Path file) {
    try {
      if ((standIns.isEmpty() && withheld.isEmpty())
          || !Files.isRegularFile(file)
          || Files.size(file) > MAX_SETTINGS) {
        return Optional.empty();
      }
      String text = new String(Files.readAllBytes(file), UTF_8);
      return Optional.of(hideIn(text)).filter(hidden -> !hidden.equals(text));
    } catch (IOException unreadable) {
      // Then the agent cannot read it either.
      return Optional.empty();
    }
  }

  private void use(Key key) {
    launch.policy.key(key);
    config.variables.remove(key.variable());
    if (launch.enforced) {
      key.standIn().ifPresent(standIn -> standIns.put(key.variable(), standIn));
    }
  }

  /** Why the launch would be refused with these keys. One that is refused anyway says so itself. */
  private Optional<String> refusalOf(List<Key> keys) {
    Policy.Builder with = launch.policy.build().toBuilder();
    keys.forEach(with::key);
    return refusalOf(with.build()).filter(problem -> refusalOf(launch.policy.build()).isEmpty());
  }

  private Optional<String> refusalOf(Policy policy) {
    try {
      launch.run.sandbox.plan(policy, launch.command);
      return Optional.empty();
    } catch (FenceException e) {
      return Optional.of(e.problem());
    }
  }
}
