package dev.fence4j.agent;

import static java.util.Objects.requireNonNull;

import dev.fence4j.agent.internal.preset.AgentSetup;
import dev.fence4j.agent.internal.preset.PresetData;
import dev.fence4j.agent.internal.preset.PresetData.Agent;
import dev.fence4j.agent.internal.preset.PresetFormat;
import dev.fence4j.internal.util.Text;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * The known agents, their model providers and the opt-in groups of hosts. Immutable. An unknown
 * name throws {@link IllegalArgumentException}, which lists the known ones.
 */
public final class Presets {
  private static final int MAX_BYTES = 1 << 20;
  private static final PresetData SHIPPED = shipped();

  private final PresetData data;
  private final List<Path> files;

  private Presets(PresetData data, List<Path> files) {
    this.data = data;
    this.files = files;
  }

  /** The presets that come with Fence. */
  public static Presets standard() {
    return new Presets(SHIPPED, List.of());
  }

  private static PresetData shipped() {
    try (InputStream in = requireNonNull(Presets.class.getResourceAsStream("presets.json"))) {
      return PresetFormat.read("presets.json", in.readAllBytes());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /**
   * Adds the entries of a host's file, each of which replaces any of the same name. The file widens
   * launches, so never take it from a repository. No launch that uses it can write it.
   *
   * @throws IllegalArgumentException if it is malformed; the message names the key and the remedy
   */
  public Presets with(Path file) throws IOException {
    byte[] bytes;
    try (InputStream in = Files.newInputStream(file)) {
      bytes = in.readNBytes(MAX_BYTES + 1);
    }
    if (bytes.length > MAX_BYTES) {
      throw PresetFormat.problem(file.toString(), "", "larger than 1 MiB; is it the right file?");
    }
    PresetData added = PresetFormat.read(file.toString(), bytes);
    for (Map.Entry<String, Agent> agent : added.agents().entrySet()) {
      String name = agent.getKey();
      Agent shipped = SHIPPED.agents().get(name);
      boolean keepsFolders = !agent.getValue().persistence().folders().isEmpty();
      if (keepsFolders && shipped != null && shipped.persistence().never()) {
        String cause = "a mount would hide this agent's program; write \"never\"";
        throw PresetFormat.problem(file.toString(), "agents." + name + ".persistent", cause);
      }
    }
    List<Path> all = Stream.concat(files.stream(), Stream.of(file.toAbsolutePath())).toList();
    return new Presets(data.with(added), all);
  }

  /** The names that {@link #agent} takes. */
  public List<String> agents() {
    return List.copyOf(data.agents().keySet());
  }

  /** The preset of that name. */
  public Preset agent(String name) {
    String id = Preset.normalized(name);
    Agent agent = data.agents().get(id);
    if (agent == null) {
      throw unknown("agent", name, agents());
    }
    AgentSetup setup = new AgentSetup(id, agent, data.providers(), "", false, false);
    return new Preset(setup, files, agent.equals(SHIPPED.agents().get(id)));
  }

  /** The names that {@link #hostGroup} takes. */
  public List<String> hostGroups() {
    List<String> names = new ArrayList<>(data.groups().keySet());
    names.add(PresetFormat.REGISTRY_GROUP);
    return List.copyOf(names);
  }

  /**
   * A part that allows the hosts of {@code forge}, {@code certificates}, {@code registry} or a
   * group from a file. No preset includes them, because a host that accepts uploads can carry data
   * out.
   */
  public Part hostGroup(String name) {
    boolean isRegistry = Preset.normalized(name).equals(PresetFormat.REGISTRY_GROUP);
    List<String> hosts = isRegistry ? List.of() : data.groups().get(Preset.normalized(name));
    if (hosts == null) {
      throw unknown("host group", name, hostGroups());
    }
    return Part.from(
        launch -> {
          Preset.protect(files, launch);
          hosts.forEach(launch.policy::allowHost);
          if (isRegistry) {
            Toolchain.all().forEach(toolchain -> toolchain.addHostsTo(launch));
          }
        });
  }

  private static IllegalArgumentException unknown(String what, String name, Collection<?> known) {
    return new IllegalArgumentException(
        "Unknown " + what + " " + Text.quoted(name) + ": use one of " + known);
  }
}
