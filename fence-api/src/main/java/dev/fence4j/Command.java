package dev.fence4j;

import static java.util.Objects.requireNonNull;

import dev.fence4j.internal.boundary.LaunchPlan;
import dev.fence4j.internal.boundary.Launches;
import dev.fence4j.internal.boundary.Listeners;
import dev.fence4j.internal.process.CommandSpec;
import dev.fence4j.internal.process.StreamSpec;
import dev.fence4j.internal.util.Text;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A program to run and how to run it. Immutable: each {@code with} method returns a copy. A
 * malformed value throws {@link IllegalArgumentException}.
 *
 * <p>The child's environment starts empty but for {@code PATH}, {@code HOME}, {@code USER}, {@code
 * LOGNAME}, {@code LANG}, {@code LANGUAGE}, {@code LC_*}, {@code TZ}, {@code TERM} and {@code
 * COLORTERM}, and the launch's temporary folder and proxy settings.
 */
public final class Command {
  private static final int DEFAULT_CAPTURE_LIMIT = 16 << 20;
  private static final Duration DEFAULT_GRACE = Duration.ofSeconds(3);

  private final List<String> argv;
  private final Settings settings;

  private Command(List<String> argv, Settings settings) {
    this.argv = argv;
    this.settings = settings;
  }

  /** The program, found on the child's {@code PATH} unless it has a slash, and its arguments. */
  public static Command of(String... argv) {
    return of(List.of(argv));
  }

  /** As {@link #of(String...)}. No shell reads the words. */
  public static Command of(List<String> argv) {
    List<String> copy = List.copyOf(argv);
    if (copy.isEmpty() || copy.get(0).isEmpty()) {
      throw new IllegalArgumentException("The command is empty: give a program to run");
    }
    for (int i = 0; i < copy.size(); i++) {
      checkText(copy.get(i), "Argument " + i);
    }
    return new Command(copy, new Settings());
  }

  /** Has {@code /bin/sh} run the text. For another shell, use {@code of("bash", "-c", text)}. */
  public static Command shell(String text) {
    // The space keeps a text that starts with a sign from being read as options.
    return of("/bin/sh", "-c", text.startsWith("-") || text.startsWith("+") ? " " + text : text);
  }

  /** Another program and arguments, to be run in the same way. */
  public Command withArgv(List<String> argv) {
    return new Command(of(argv).argv, settings);
  }

  /** The working directory, by default the JVM's or the session's. It grants no write. */
  public Command withDirectory(Path directory) {
    return with(
        copy -> {
          copy.directory = PathRule.absolute(directory);
          copy.namesDirectory = true;
        });
  }

  /** Sets a variable for the child alone: no wrapper sees it, and it appears in no argv. */
  public Command withEnv(String name, String value) {
    return withEnv(Map.of(name, value));
  }

  /** As {@link #withEnv(String, String)}, for each entry. */
  public Command withEnv(Map<String, String> variables) {
    Map<String, String> all = new LinkedHashMap<>(settings.environment);
    variables.forEach(
        (name, value) -> {
          checkName(name);
          checkText(value, "The value of " + Text.quoted(name));
          all.put(name, value);
        });
    return with(copy -> copy.environment = all);
  }

  /** Passes these variables of the host on, where the host has them. */
  public Command inheritEnv(String... names) {
    List<String> all = new ArrayList<>(settings.inherited);
    for (String name : names) {
      checkName(name);
      all.add(name);
    }
    return with(copy -> copy.inherited = all);
  }

  /** The names given to {@link #inheritEnv}. */
  public List<String> inheritedEnv() {
    return List.copyOf(settings.inherited);
  }

  /** Takes back each {@code withEnv} and {@code inheritEnv} whose name matches. */
  public Command withoutEnv(Predicate<String> names) {
    Map<String, String> kept = new LinkedHashMap<>(settings.environment);
    kept.keySet().removeIf(names);
    return with(
        copy -> {
          copy.environment = kept;
          copy.inherited = settings.inherited.stream().filter(names.negate()).toList();
        });
  }

  /** Stops the launch once it has run this long. */
  public Command withTimeout(Duration timeout) {
    if (timeout.isNegative() || timeout.isZero()) {
      throw new IllegalArgumentException("Invalid timeout " + timeout + ": it must be positive");
    }
    return with(copy -> copy.timeout = bounded(timeout));
  }

  /** How long a stop waits after TERM before it kills the tree: 3 seconds unless set. */
  public Command withGrace(Duration grace) {
    if (grace.isNegative()) {
      throw new IllegalArgumentException("Invalid grace " + grace + ": it must not be negative");
    }
    return with(copy -> copy.grace = bounded(grace));
  }

  /**
   * Keeps the spawner's controlling terminal, which the child otherwise loses, and inherits all
   * three streams. A later call may redirect any of them.
   */
  public Command withTerminal() {
    return with(copy -> copy.terminal = true).inheritIO();
  }

  /**
   * Whether the backend has the operating system report refusals, as it does by default where it
   * can. Turning that off lifts no rule, and has no effect in a session or under {@link
   * Mode#MONITOR}.
   */
  public Command withWatching(boolean watch) {
    return with(copy -> copy.watch = watch);
  }

  /** Gives the child the JVM's own three streams. */
  public Command inheritIO() {
    return withStdin(Input.INHERIT).withStdout(Output.INHERIT).withStderr(Output.INHERIT);
  }

  /** Where standard input comes from: {@link Input#PIPE} unless set. */
  public Command withStdin(Input input) {
    return with(copy -> copy.stdin = requireNonNull(input));
  }

  /** Where standard output goes: {@link Output#PIPE} unless set. */
  public Command withStdout(Output output) {
    if (output.equals(Output.STDOUT)) {
      throw new IllegalArgumentException("Output.STDOUT is for withStderr");
    }
    return with(copy -> copy.stdout = requireNonNull(output));
  }

  /** Where standard error goes: {@link Output#PIPE} unless set. */
  public Command withStderr(Output output) {
    return with(copy -> copy.stderr = requireNonNull(output));
  }

  /**
   * How many bytes of each stream {@code run} keeps: 16 MiB unless set. The rest is read and
   * dropped.
   */
  public Command withCaptureLimit(int bytes) {
    return withCaptureLimit(bytes, 0);
  }

  /**
   * Keeps the first and the last bytes of each stream, as for a build whose error comes at the end.
   * {@link Outcome#stdout} then has a line between them that says how much is missing.
   */
  public Command withCaptureLimit(int head, int tail) {
    if (head < 0 || tail < 0) {
      throw new IllegalArgumentException(
          "Invalid limit " + Math.min(head, tail) + ": it must not be negative");
    }
    if (head + tail < 0) {
      throw new IllegalArgumentException(
          "Invalid limits " + head + " and " + tail + ": keep under 2 GiB in all");
    }
    return with(
        copy -> {
          copy.headLimit = head;
          copy.tailLimit = tail;
        });
  }

  /** Tells the listener of this command's start, events and end. */
  public Command withListener(CommandListener listener) {
    return with(copy -> copy.listener = requireNonNull(listener));
  }

  Optional<Listeners.Listener> listener() {
    return Optional.ofNullable(settings.listener).map(ListenerView::new);
  }

  /** Shows a listener the public views. */
  record ListenerView(CommandListener listener) implements Listeners.Listener {
    @Override
    public void started(LaunchPlan plan) {
      listener.started(new Plan(plan));
    }

    @Override
    public void event(Event event) {
      listener.event(event);
    }

    @Override
    public void ended(LaunchPlan plan, Optional<Launches.Started> process) {
      listener.ended(new Plan(plan), process.map(Outcome::new));
    }
  }

  /** The program and its arguments. */
  public List<String> argv() {
    return argv;
  }

  /** The working directory, made absolute. */
  public Path directory() {
    return settings.directory;
  }

  /** The variables that {@code withEnv} set. */
  public Map<String, String> environment() {
    return Collections.unmodifiableMap(settings.environment);
  }

  /** Empty if the command may run for ever. */
  public Optional<Duration> timeout() {
    return Optional.ofNullable(settings.timeout);
  }

  CommandSpec spec() {
    return new CommandSpec(
        argv,
        settings.directory,
        settings.namesDirectory,
        settings.environment,
        settings.inherited,
        timeout(),
        settings.grace,
        settings.terminal,
        settings.watch,
        new StreamSpec(
            settings.stdin.spec,
            settings.stdout.spec,
            settings.stderr.spec,
            settings.stderr.equals(Output.STDOUT),
            settings.headLimit,
            settings.tailLimit));
  }

  /** The argv alone, since variables often hold secrets. */
  @Override
  public String toString() {
    return spec().toString();
  }

  private Command with(Consumer<Settings> change) {
    Settings copy = settings.copy();
    change.accept(copy);
    return new Command(argv, copy);
  }

  private static Duration bounded(Duration duration) {
    return duration.compareTo(CommandSpec.FOREVER) > 0 ? CommandSpec.FOREVER : duration;
  }

  private static void checkName(String name) {
    if (name.isEmpty() || name.contains("=") || name.contains("\0")) {
      // What follows an equals sign is likely a secret that was put in the wrong place.
      throw new IllegalArgumentException(
          "Invalid variable name "
              + Text.quoted(name.replaceFirst("(?s)=.*", "=..."))
              + ": it must not be empty or hold \"=\" or NUL");
    }
  }

  private static void checkText(String text, String what) {
    if (text.contains("\0")) {
      throw new IllegalArgumentException(what + " holds NUL, which no program can be given");
    }
  }

  /** Never changed once a command holds it. */
  private static final class Settings implements Cloneable {
    Path directory = Path.of("").toAbsolutePath();
    boolean namesDirectory;
    Map<String, String> environment = Map.of();
    List<String> inherited = List.of();
    @Nullable Duration timeout;
    Duration grace = DEFAULT_GRACE;
    boolean terminal;
    boolean watch = true;
    Input stdin = Input.PIPE;
    Output stdout = Output.PIPE;
    Output stderr = Output.PIPE;
    int headLimit = DEFAULT_CAPTURE_LIMIT;
    int tailLimit;
    @Nullable CommandListener listener;

    Settings copy() {
      try {
        return (Settings) clone();
      } catch (CloneNotSupportedException e) {
        throw new AssertionError(e);
      }
    }
  }
}
