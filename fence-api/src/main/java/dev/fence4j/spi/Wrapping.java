package dev.fence4j.spi;

import static java.util.Objects.requireNonNull;

import dev.fence4j.FenceException;
import dev.fence4j.PathRule;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/** What a backend rendered for one launch. Immutable. */
public final class Wrapping {
  private final List<String> argv;
  private final Map<String, String> environment;
  private final List<GeneratedFile> files;
  private final List<PathRule> backendRules;
  private final List<String> warnings;
  private final List<String> limits;
  private final Optional<Path> controlSocket;
  private final Optional<Path> reportFile;
  private final Optional<Path> gitSocket;
  private final Optional<CommandServer> commandServer;
  private final Optional<Path> portSocket;
  private final boolean hasOwnLoopback;
  private final List<Companion> companions;
  private final Function<String, FenceException> diagnosis;

  private Wrapping(Builder builder) {
    argv = builder.argv;
    environment = Map.copyOf(builder.environment);
    files = List.copyOf(builder.files);
    backendRules = List.copyOf(builder.backendRules);
    warnings = List.copyOf(builder.warnings);
    limits = List.copyOf(builder.limits);
    controlSocket = builder.controlSocket;
    reportFile = builder.reportFile;
    gitSocket = builder.gitSocket;
    commandServer = builder.commandServer;
    portSocket = builder.portSocket;
    hasOwnLoopback = builder.hasOwnLoopback;
    companions = List.copyOf(builder.companions);
    diagnosis = builder.diagnosis;
  }

  /**
   * Starts from what to spawn. The argv must be self-sufficient: whatever environment and directory
   * a spawner gives it, the child gets the request's.
   */
  public static Builder builder(List<String> argv) {
    return new Builder(argv);
  }

  /** What the core spawns. */
  public List<String> argv() {
    return argv;
  }

  /** The wrapper's whole environment. */
  public Map<String, String> environment() {
    return environment;
  }

  /** What the core writes first. */
  public List<GeneratedFile> files() {
    return files;
  }

  /** What {@link Builder#backendRule} added. */
  public List<PathRule> backendRules() {
    return backendRules;
  }

  /** What {@link Builder#warning} added. */
  public List<String> warnings() {
    return warnings;
  }

  /** What {@link Builder#limit} added. */
  public List<String> limits() {
    return limits;
  }

  /** What {@link Builder#controlSocket} set. */
  public Optional<Path> controlSocket() {
    return controlSocket;
  }

  /** What {@link Builder#reportFile} set. */
  public Optional<Path> reportFile() {
    return reportFile;
  }

  /** What {@link Builder#gitSocket} set. */
  public Optional<Path> gitSocket() {
    return gitSocket;
  }

  /** What {@link Builder#commandServer} set. */
  public Optional<CommandServer> commandServer() {
    return commandServer;
  }

  /** What {@link Builder#portSocket} set. */
  public Optional<Path> portSocket() {
    return portSocket;
  }

  /** Whether the boundary has a loopback of its own, as {@link Builder#portSocket} was told. */
  public boolean hasOwnLoopback() {
    return hasOwnLoopback;
  }

  /** What {@link Builder#companion} added, in order. */
  public List<Companion> companions() {
    return companions;
  }

  /** The error for a wrapper that ended before the command started, having said {@code output}. */
  public FenceException diagnose(String output) {
    return diagnosis.apply(output);
  }

  /** Builds a {@link Wrapping}. */
  public static final class Builder {
    private final List<String> argv;
    private final Map<String, String> environment = new HashMap<>();
    private final List<GeneratedFile> files = new ArrayList<>();
    private final List<PathRule> backendRules = new ArrayList<>();
    private final List<String> warnings = new ArrayList<>();
    private final List<String> limits = new ArrayList<>();
    private final List<Companion> companions = new ArrayList<>();
    private Optional<Path> controlSocket = Optional.empty();
    private Optional<Path> reportFile = Optional.empty();
    private Optional<Path> gitSocket = Optional.empty();
    private Optional<CommandServer> commandServer = Optional.empty();
    private Optional<Path> portSocket = Optional.empty();
    private boolean hasOwnLoopback;
    private Function<String, FenceException> diagnosis =
        output ->
            new FenceException(
                FenceException.BACKEND_FAILED,
                "The backend did not start the command: " + output,
                "Fix what the message names, or choose another backend.");

    private Builder(List<String> argv) {
      if (argv.isEmpty() || !Path.of(argv.get(0)).isAbsolute()) {
        throw new IllegalArgumentException("A wrapper's argv must start with an absolute path");
      }
      this.argv = List.copyOf(argv);
    }

    /** A variable for the wrapper, whose environment is otherwise empty. */
    public Builder environment(String name, String value) {
      environment.put(name, value);
      return this;
    }

    /** A file for the core to write before the spawn, and to remove afterwards. */
    public Builder file(GeneratedFile file) {
      files.add(requireNonNull(file));
      return this;
    }

    /** Something that the backend grants or hides beyond the policy, for the plan. */
    public Builder backendRule(PathRule rule) {
      backendRules.add(requireNonNull(rule));
      return this;
    }

    /** A sentence for the plan's warnings. It must hold no variable's value. */
    public Builder warning(String warning) {
      warnings.add(requireNonNull(warning));
      return this;
    }

    /** A line for the plan, which names one of the request's limits and what keeps it. */
    public Builder limit(String description) {
      limits.add(requireNonNull(description));
      return this;
    }

    /**
     * Has the core listen on a Unix socket in the launch's folder, to which the wrapper connects
     * once. Without it, the core signals the process that it spawned.
     *
     * <p>The wrapper sends any diagnostics as text, then a zero byte when the command starts, and
     * ends its stream when the whole tree is gone. Each byte from the core is a signal's number to
     * pass to the command. The end of the core's stream means: kill the tree.
     */
    public Builder controlSocket(Path socket) {
      controlSocket = Optional.of(socket);
      return this;
    }

    /**
     * Only for a backend with Fence's own launcher and no control socket. The launcher writes the
     * command's usage to this file.
     */
    public Builder reportFile(Path file) {
      reportFile = Optional.of(file);
      return this;
    }

    /**
     * Only for a backend with Fence's own broker, which asks on this socket about git's files. With
     * any other, the core compares a workspace's repositories before and after the launch.
     */
    public Builder gitSocket(Path socket) {
      gitSocket = Optional.of(socket);
      return this;
    }

    /**
     * Only for a backend with Fence's own launcher, which then serves a session in place of running
     * the command. With any other, the core has each of a session's commands wrapped by itself.
     */
    public Builder commandServer(CommandServer server) {
      commandServer = Optional.of(server);
      return this;
    }

    /**
     * Only for a backend with Fence's own launcher, which answers on this socket about a session's
     * ports. Unless it has a loopback of its own, a published port is looked for on the host's.
     */
    public Builder portSocket(Path socket, boolean hasOwnLoopback) {
      this.hasOwnLoopback = hasOwnLoopback;
      portSocket = Optional.of(socket);
      return this;
    }

    /** Companions are started in this order, and closed in reverse. */
    public Builder companion(Companion companion) {
      companions.add(requireNonNull(companion));
      return this;
    }

    /** Turns the diagnostics of a failed start into a cause and a remedy. */
    public Builder diagnosis(Function<String, FenceException> diagnosis) {
      this.diagnosis = requireNonNull(diagnosis);
      return this;
    }

    /** The wrapping. */
    public Wrapping build() {
      return new Wrapping(this);
    }
  }

  /** How a later command joins a boundary in which Fence's launcher serves a session. */
  public interface CommandServer {
    /** Where the launcher listens, directly in the session's folder. */
    Path socket();

    /**
     * Renders a command, with no side effect. The result's only file is the command's script, which
     * the core may send to the socket itself in place of spawning the argv.
     */
    Wrapping join(WrapRequest command);
  }
}
