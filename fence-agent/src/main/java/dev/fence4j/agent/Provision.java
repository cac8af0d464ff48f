package dev.fence4j.agent;

import dev.fence4j.Policy;
import dev.fence4j.internal.net.HostPattern;
import dev.fence4j.internal.util.Text;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The rules, variables and warnings that are derived from the person's set-up for one tool. */
final class Provision {
  private static final Set<String> OPTION_LISTS = Set.of("MAVEN_OPTS", "GOFLAGS");

  /** Adds what depends on the launch, such as on its directory, to a provision of its own. */
  interface LaunchStep {
    void run(Recipe recipe, Provision launch) throws IOException;
  }

  final boolean onMac;
  final Policy.Builder files = Policy.builder();
  final Set<String> hosts = new LinkedHashSet<>();
  final Map<String, String> variables = new LinkedHashMap<>();
  final Set<String> warnings = new LinkedHashSet<>();

  private final List<Recipe.Step> seeding = new ArrayList<>();
  private final List<LaunchStep> launchSteps = new ArrayList<>();
  private final String tool;

  Provision(String tool) {
    this(tool, Seeds.MAC);
  }

  Provision(String tool, boolean onMac) {
    this.tool = tool;
    this.onMac = onMac;
  }

  void warn(String text) {
    warnings.add(tool + ": " + text);
  }

  void set(String variable, Object value) {
    variables.put(variable, value.toString());
  }

  void pass(PersonalSetup person, String... names) {
    for (String name : names) {
      person.variable(name).ifPresent(value -> set(name, value));
    }
  }

  /** Keeps a path of the person's unwritable, and visible in a container or to confined reads. */
  void readOnly(Path path, String what) {
    if (Files.exists(path)) {
      files.allowRead(path, tool + ": " + what).denyWrite(path, tool + ": " + what);
    }
  }

  /** Allows the host of {@code url}, if it has one. {@code setting} is where it was read. */
  void allowUrl(String url, String setting) {
    if (Addresses.isRemote(url)) {
      Addresses.hostAndPort(url)
          .ifPresentOrElse(
              host -> allowHost(host, setting),
              () -> warn(setting + " holds " + shown(url) + ", which is not a URL: correct it"));
    }
  }

  void allowHost(String host, String setting) {
    try {
      hosts.add(HostPattern.parse(host).toString());
    } catch (IllegalArgumentException e) {
      warn(
          setting
              + " names "
              + Text.quoted(host)
              + ", which is too broad or is not a host, and is not allowed: allow each real host"
              + " yourself");
    }
  }

  /** {@code urls} as the child may see them. */
  String withoutSecrets(String urls, String setting) {
    String plain = Secrets.removeFromUrls(urls);
    warnOfLogin(urls, plain, setting);
    return plain;
  }

  void warnOfLogin(String written, String passed, String setting) {
    if (!passed.equals(written)) {
      warn("the login in " + setting + " is not passed in, so only cached or open packages load");
    }
  }

  void warnMissing(String program) {
    warn(
        "no "
            + program
            + " is on the PATH outside the project, so its settings are unknown: allow its"
            + " registry's hosts yourself");
  }

  /** Notes a write to the tool's private folder, which a plan does not make. */
  void seed(Recipe.Step step) {
    seeding.add(step);
  }

  void link(Path target, Path link) {
    seed(() -> Seeds.link(target, link));
  }

  void write(Path file, CharSequence text) {
    seed(
        () -> {
          Files.createDirectories(file.resolve("..").normalize());
          Files.writeString(file, text);
        });
  }

  /** Gives each launch an {@code XDG_CONFIG_HOME} that is the person's but for this file. */
  void writeConfig(PersonalSetup person, String name, String text) {
    String variable = "XDG_CONFIG_HOME";
    Path theirs = person.folder(variable, ".config");
    eachLaunch(
        (recipe, launch) -> {
          Path ours = recipe.overlay(variable, theirs, tool + ": your settings, less secrets");
          Seeds.replace(ours, name, text);
          launch.set(variable, ours);
        });
  }

  void eachLaunch(LaunchStep step) {
    launchSteps.add(step);
  }

  void fill() throws IOException {
    for (Recipe.Step step : seeding) {
      step.run();
    }
  }

  /** A variable that the host set on the command is its decision, and stays. */
  void addTo(Recipe recipe) throws IOException {
    recipe.policy().include(files.build());
    hosts.forEach(recipe.policy()::allowHost);
    warnings.forEach(recipe::warn);
    Map<String, String> given = recipe.command().environment();
    variables.forEach(
        (name, value) -> {
          if (!given.containsKey(name) && !recipe.isLeftUnset(name)) {
            recipe.env(name, value);
          } else if (given.containsKey(name) && OPTION_LISTS.contains(name)) {
            recipe.env(name, value + " " + given.get(name));
          }
        });
    for (LaunchStep step : launchSteps) {
      Provision launch = new Provision(tool);
      step.run(recipe, launch);
      launch.fill();
      launch.addTo(recipe);
    }
  }

  /** Up to the host, since a path or a query may hold a token. */
  static String shown(String url) {
    return Text.quoted(
        Addresses.withoutLogin(url)
            .replaceFirst("(?s)(://[^/:]*):.*@.*", "$1")
            .replaceFirst("(?s)^(.*?://)?([^/?#;]*).*", "$1$2"));
  }
}
