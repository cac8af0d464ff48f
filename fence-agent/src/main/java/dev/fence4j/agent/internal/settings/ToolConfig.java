package dev.fence4j.agent.internal.settings;

import dev.fence4j.FenceException;
import dev.fence4j.Policy;
import dev.fence4j.agent.internal.launch.CacheCopier;
import dev.fence4j.agent.internal.launch.LaunchBuilder;
import dev.fence4j.agent.internal.launch.RunState;
import dev.fence4j.internal.net.HostPattern;
import dev.fence4j.internal.util.OperatingSystem;
import dev.fence4j.internal.util.Text;
import dev.fence4j.shaded.jackson.databind.node.JsonNodeFactory;
import dev.fence4j.shaded.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** The rules, hosts, variables, files and warnings that one tool or agent adds to a launch. */
public final class ToolConfig {
  private static final Set<String> OPTION_LISTS = Set.of("MAVEN_OPTS", "GOFLAGS");

  /** Adds what depends on the launch, such as on its directory, to that launch's own config. */
  public interface LaunchStep {
    void run(LaunchBuilder launch, ToolConfig own) throws IOException;
  }

  public final UserEnvironment user;
  public final boolean onMac;
  public final Policy.Builder files = Policy.builder();
  public final Set<String> hosts = new LinkedHashSet<>();
  public final Map<String, String> variables = new LinkedHashMap<>();
  public final Set<String> warnings = new LinkedHashSet<>();

  private final Set<String> unlogged = new LinkedHashSet<>();
  private final List<LaunchBuilder.Step> writes = new ArrayList<>();
  private final List<LaunchStep> launchSteps = new ArrayList<>();
  private final String tool;

  public ToolConfig(String tool, UserEnvironment user) {
    this(tool, user, OperatingSystem.MACOS.isCurrent());
  }

  public ToolConfig(String tool, UserEnvironment user, boolean onMac) {
    this.user = user;
    this.tool = tool;
    this.onMac = onMac;
  }

  public void warn(String text) {
    warnings.add(tool + ": " + text);
  }

  /**
   * Adds a warning that is not logged: it describes what is intended, and matters only if a build
   * fails.
   */
  public void note(String text) {
    warn(text);
    unlogged.add(tool + ": " + text);
  }

  public void addWarningsTo(RunState run) {
    warnings.forEach(text -> run.warn(text, !unlogged.contains(text)));
  }

  public void set(String variable, Object value) {
    variables.put(variable, value.toString());
  }

  public void pass(String... names) {
    for (String name : names) {
      user.variable(name).ifPresent(value -> set(name, value));
    }
  }

  /** For a file whose tool the launch may never start, or that its tool would skip too. */
  public ObjectNode readOrWarn(Path file) throws IOException {
    try {
      return SettingsFiles.read(file);
    } catch (FenceException e) {
      warnLeftOut(e);
      return JsonNodeFactory.instance.objectNode();
    }
  }

  /** As {@link #readOrWarn}, for a file of lines. */
  public Stream<String> linesOrWarn(Path file) throws IOException {
    try {
      return SettingsFiles.text(file).lines();
    } catch (FenceException e) {
      warnLeftOut(e);
      return Stream.of();
    }
  }

  private void warnLeftOut(FenceException cause) {
    warn(cause.problem() + ". They are left out: correct the file");
  }

  /** Lets the launch read a path of the user's, even in a container, and never write it. */
  public void readOnly(Path path, String what) {
    if (Files.exists(path)) {
      files.allowRead(path, tool + ": " + what).denyWrite(path, tool + ": " + what);
    }
  }

  /** As {@link #readOnly}, for the real path, which it returns. */
  public Path share(Path path, String what) {
    Path real = UserEnvironment.real(path);
    readOnly(real, what);
    return real;
  }

  /** Allows the host of {@code url}, if it has one. {@code setting} is where it was read. */
  public void allowUrl(String url, String setting) {
    if (Urls.isRemote(url)) {
      Optional<String> host = Urls.hostAndPort(url);
      if (host.isPresent()) {
        allowHost(host.get(), setting);
      } else {
        warn(setting + " holds " + Urls.upToHost(url) + ", which is not a URL: correct it");
      }
    }
  }

  public void allowHost(String host, String setting) {
    try {
      hosts.add(HostPattern.parse(host).toString());
    } catch (IllegalArgumentException e) {
      String problem =
          setting + " names " + Text.quoted(host) + ", which is too broad or is not a host";
      warn(problem + ", and is not allowed: allow each real host yourself");
    }
  }

  /** Removes logins and secret queries from the URLs, with a warning. */
  public String withoutSecrets(String urls, String setting) {
    String plain = Secrets.removeFromUrls(urls);
    warnOfLogin(urls, plain, setting);
    return plain;
  }

  public void warnOfLogin(String written, String passed, String setting) {
    if (!passed.equals(written)) {
      note("the login in " + setting + " is not passed in, so only cached or open packages load");
    }
  }

  public void warnMissing(String program) {
    String problem = "no " + program + " is on the PATH outside the project";
    warn(problem + ", so its settings are unknown: allow its registry's hosts yourself");
  }

  /** Defers a write to the tool's private folder until {@link #writeFiles}. A plan makes none. */
  public void populate(LaunchBuilder.Step step) {
    writes.add(step);
  }

  public void link(Path target, Path link) {
    populate(() -> CacheCopier.link(target, link));
  }

  public void copy(Path from, Path to) {
    populate(() -> CacheCopier.copy(from, to));
  }

  public void linkFiles(Path from, Path to) {
    populate(() -> CacheCopier.linkFiles(from, to));
  }

  public void write(Path file, CharSequence text) {
    populate(
        () -> {
          Files.createDirectories(file.resolve("..").normalize());
          Files.writeString(file, text);
        });
  }

  /** Gives each launch an {@code XDG_CONFIG_HOME} like the user's, with this file replaced. */
  public void writeConfig(String name, String text) {
    String variable = "XDG_CONFIG_HOME";
    Path theirs = user.folder(variable, ".config");
    eachLaunch(
        (launch, own) -> {
          Path ours = launch.overlay(variable, theirs, tool + ": your settings, less secrets");
          CacheCopier.replace(ours, name, text);
          own.set(variable, ours);
        });
  }

  public void eachLaunch(LaunchStep step) {
    launchSteps.add(step);
  }

  public void writeFiles() throws IOException {
    for (LaunchBuilder.Step step : writes) {
      step.run();
    }
  }

  public void addTo(LaunchBuilder launch) throws IOException {
    launch.policy.include(files.build());
    hosts.forEach(launch.policy::allowHost);
    addWarningsTo(launch.run);
    addVariablesTo(launch);
  }

  /** A variable that the host set on the command keeps its value. Lists of options are joined. */
  public void addVariablesTo(LaunchBuilder launch) throws IOException {
    Map<String, String> given = launch.command.environment();
    variables.forEach(
        (name, value) -> {
          if (!given.containsKey(name) && !launch.leftUnset.contains(name)) {
            launch.env(name, value);
          } else if (given.containsKey(name) && OPTION_LISTS.contains(name)) {
            launch.env(name, value + " " + given.get(name));
          }
        });
    for (LaunchStep step : launchSteps) {
      ToolConfig own = new ToolConfig(tool, user);
      step.run(launch, own);
      own.writeFiles();
      own.addTo(launch);
    }
  }
}
