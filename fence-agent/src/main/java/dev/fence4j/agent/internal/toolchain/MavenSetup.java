package dev.fence4j.agent.internal.toolchain;

import static dev.fence4j.agent.internal.toolchain.MavenElement.all;
import static dev.fence4j.agent.internal.toolchain.MavenElement.tag;

import dev.fence4j.FenceException;
import dev.fence4j.agent.internal.settings.Secrets;
import dev.fence4j.agent.internal.settings.ToolConfig;
import dev.fence4j.agent.internal.settings.Urls;
import dev.fence4j.agent.internal.settings.UserEnvironment;
import dev.fence4j.internal.util.Text;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Gives Maven a private {@code user.home}, which is the only way to give Maven 3.8 other settings
 * without an argument. Those settings keep the user's mirrors and repositories, and none of their
 * passwords.
 */
public record MavenSetup(ToolConfig config, Path folder, Path scratch) implements ToolSetup {
  private static final String WARM = "fence-warm";
  private static final String CENTRAL = "maven.repo.central";
  private static final Pattern UNFILLED = Pattern.compile("\\$\\{([\\w.-]*)");

  @Override
  public void configure() throws IOException {
    MavenConfiguration maven = new MavenConfiguration(user());
    maven.addHosts(config);
    if (!folder.toString().matches("[^\\s*?\\[,]+")) {
      throw new FenceException(
          FenceException.BAD_PATH,
          "Maven's start script would split the run's folder " + Text.quoted(folder),
          "Keep runs in a folder whose path has no white space and none of * ? [ ,");
    }
    Path m2 = folder.resolve(".m2");
    List<String> options = new ArrayList<>();
    String[] theirs = user().variable("MAVEN_OPTS").orElse("").split("\\s+");
    // A property may be a password, or a proxy that would replace the launch's.
    Stream.of(theirs).filter(word -> word.startsWith("-X")).forEach(options::add);
    options.add("-Duser.home=" + folder);
    options.add("-Dmaven.repo.local=" + m2.resolve("repository"));

    Path cache = UserEnvironment.real(maven.localRepository());
    // Reached through a link, because the user's path may hold a space.
    Path warm = folder.resolve("warm");
    boolean isWarm = Files.isDirectory(cache);
    if (isWarm) {
      config.link(cache, warm);
      config.readOnly(cache, "your local repository");
      options.add("-Dmaven.repo.local.tail=" + warm);
      options.add("-Daether.offline.protocols=file");
    }
    String settings = settings(maven.own, Optional.of(warm).filter(path -> isWarm));
    config.write(m2.resolve("settings.xml"), settings);
    for (Matcher left = UNFILLED.matcher(settings); left.find(); ) {
      String problem =
          "the property " + Text.quoted(left.group(1)) + " in settings.xml is unset or secret";
      config.warn(
          problem
              + ", and is not filled in: give it to the command yourself if the build needs it");
    }
    // Maven 4's own settings name their repository by this property.
    String central = Secrets.removeFromUrls(maven.properties.fill("${" + CENTRAL + "}"));
    if (Urls.isRemote(central)) {
      config.set("MAVEN_REPO_CENTRAL", central);
    }
    Path toolchains = user().home().resolve(".m2/toolchains.xml");
    config.link(toolchains, m2.resolve("toolchains.xml"));
    config.share(toolchains, "your toolchains");
    shareWrapperDownloads(user().folder("MAVEN_USER_HOME", ".m2"), m2);
    config.set("MAVEN_OPTS", String.join(" ", options));
    config.set("MAVEN_USER_HOME", m2);
    if (!all(maven.own, "servers/server").isEmpty()) {
      config.note("the logins in settings.xml are not passed in");
    }
  }

  /**
   * The launch's settings.xml. Maven 3.8 has no read-only second repository (a "tail"), so the
   * user's local repository is also its first remote one.
   */
  private static String settings(List<MavenElement> own, Optional<Path> warm) {
    Optional<String> place =
        warm.map(path -> tag("id", WARM) + tag("url", MavenElement.escaped("file://" + path)));
    // A mirror of that exact id outranks one of "*", which would send its requests to the network.
    String mirror = place.map(it -> tag("mirror", it + tag("mirrorOf", WARM))).orElse("");
    return "<settings>\n"
        + copied(own, "offline")
        + section(own, "pluginGroups/pluginGroup", "")
        + section(own, "mirrors/mirror", mirror)
        + sectionIfAny(own, "repositories", "repository")
        + sectionIfAny(own, "pluginRepositories", "pluginRepository")
        + section(own, "profiles/profile", place.map(MavenSetup::warmProfile).orElse(""))
        + section(
            own, "activeProfiles/activeProfile", warm.isEmpty() ? "" : tag("activeProfile", WARM))
        + "</settings>\n";
  }

  private static String warmProfile(String place) {
    String unchecked = tag("checksumPolicy", "ignore");
    String repository = place + tag("releases", unchecked) + tag("snapshots", unchecked);
    String libraries = tag("repositories", tag("repository", repository));
    String plugins = tag("pluginRepositories", tag("pluginRepository", repository));
    return tag("profile", tag("id", WARM) + libraries + plugins);
  }

  /** For the lists that only Maven 4 knows. Maven 3 warns of one even if it is empty. */
  private static String sectionIfAny(List<MavenElement> own, String list, String entry) {
    return all(own, list).isEmpty() ? "" : section(own, list + "/" + entry, "");
  }

  private static String section(List<MavenElement> own, String path, String added) {
    return tag(path.substring(0, path.indexOf('/')), "\n" + copied(own, path) + added) + "\n";
  }

  /** Leaves out a profile's properties, where people keep signing passphrases and tokens. */
  private static String copied(List<MavenElement> own, String path) {
    return all(own, path).stream()
        .map(element -> element.xml(Set.of("properties")) + "\n")
        .collect(Collectors.joining());
  }
}
