package dev.fence4j.config;

import dev.fence4j.Policy;
import dev.fence4j.config.internal.json.AtomicFile;
import dev.fence4j.config.internal.json.JsonFile;
import dev.fence4j.config.internal.json.JsonWriter;
import dev.fence4j.config.internal.json.Limits;
import dev.fence4j.config.internal.json.Value;
import dev.fence4j.config.internal.layers.MachineFolder;
import dev.fence4j.config.internal.policy.PathText;
import dev.fence4j.config.internal.policy.PolicyFormat;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * A policy as JSON, to read or to write. Immutable: each {@code with} method returns a copy.
 *
 * <pre>{@code
 * Policy policy = PolicyFile.at(Path.of("build.policy.json")).withWorkspace(project).read();
 * }</pre>
 *
 * <p>The file can say everything that a {@link Policy} can, so read only one that you trust. Leave
 * a project's {@code .fence.json} to {@link Layers}.
 */
public final class PolicyFile {
  private final Path file;
  private final MachineFolder machine;
  private final Optional<Path> workspace;

  private PolicyFile(Path file, MachineFolder machine, Optional<Path> workspace) {
    this.file = file;
    this.machine = machine;
    this.workspace = workspace;
  }

  /** Names a file. Nothing is read yet, and it need not exist. */
  public static PolicyFile at(Path file) {
    return new PolicyFile(
        file.toAbsolutePath(), new MachineFolder(System.getenv()), Optional.empty());
  }

  /** What {@code $WORKSPACE} stands for, if the file names no workspace of its own. */
  public PolicyFile withWorkspace(Path folder) {
    return new PolicyFile(file, machine, Optional.of(folder.toAbsolutePath()));
  }

  /** Where {@code HOME} is read, in place of the JVM's environment. */
  public PolicyFile withHostEnvironment(Map<String, String> variables) {
    return new PolicyFile(file, new MachineFolder(variables), workspace);
  }

  /**
   * Reads the file as it is now.
   *
   * @throws ConfigException with all of its problems, also if it is missing
   */
  public Policy read() throws ConfigException {
    return read(toolchain -> {});
  }

  /**
   * As {@link #read()}, and gives the consumer each name under {@code toolchains}, for {@code
   * Toolchain.named}. A {@link Policy} cannot hold those.
   */
  public Policy read(Consumer<String> toolchains) throws ConfigException {
    Value root = new JsonFile(file).parse();
    Policy policy = PolicyFormat.readPolicyFile(root, paths(), machine.file());
    List<String> names = root.get(PolicyFormat.TOOLCHAINS).texts();
    root.finish();
    names.forEach(toolchains);
    return policy;
  }

  /**
   * Replaces the file in one step, and never through a link. Paths under its folder are written
   * relative to it, and those under the home folder with {@code ~}.
   */
  public void write(Policy policy) throws IOException {
    write(policy, List.of());
  }

  /** As {@link #write(Policy)}, with the names of the toolchains that a launch should have. */
  public void write(Policy policy, List<String> toolchains) throws IOException {
    checkWritable();
    Map<String, Object> json = PolicyFormat.write(policy, paths());
    if (!toolchains.isEmpty()) {
      json.put(PolicyFormat.TOOLCHAINS, List.copyOf(toolchains));
    }
    AtomicFile.write(file, out -> JsonWriter.write(json, out), Limits.SETTINGS);
  }

  /** Checks that {@link #write} would accept this place, so that a long run is not wasted. */
  public void checkWritable() throws ConfigException {
    AtomicFile.checkWritable(file);
  }

  private PathText paths() throws ConfigException {
    Path parent = Objects.requireNonNullElse(file.getParent(), file);
    Path folder = AtomicFile.isStream(file) ? Path.of("") : parent;
    try {
      return new PathText(folder.toRealPath(), machine.home(), workspace);
    } catch (IOException e) {
      throw JsonFile.unreadable(file, e);
    }
  }
}
