package dev.fence4j.agent.internal.toolchain;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fence4j.Guarantee;
import dev.fence4j.agent.internal.launch.CacheCopier;
import dev.fence4j.agent.internal.settings.Secrets;
import dev.fence4j.agent.internal.settings.SettingsFiles;
import dev.fence4j.agent.internal.settings.SettingsFilter;
import dev.fence4j.agent.internal.settings.ToolConfig;
import dev.fence4j.agent.internal.settings.UserEnvironment;
import dev.fence4j.internal.host.Logins;
import dev.fence4j.internal.util.Text;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Properties;
import java.util.StringJoiner;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Gives Gradle a private user home, and the user's dependency cache as a read-only one. */
public record GradleSetup(ToolConfig config, Path folder, boolean isDetected) implements ToolSetup {
  /** A script is never run here, so only a URL that is written out in a declaration is found. */
  private static final Pattern DECLARED_URL =
      Pattern.compile(
          "\\b(?:url|setUrl|maven)\\b[\\s=(]*(?:uri\\s*\\(\\s*)?[\"'](https?://[^\"']+)");

  private static final Pattern COMMENT = Pattern.compile("(?ms)^\\s*(/\\*.*?\\*/|//[^\\n]*)");

  private static final String CONSTANTS =
      "org/gradle/api/artifacts/ArtifactRepositoryContainer.class";
  private static final Pattern CENTRAL =
      Pattern.compile("(?s)MAVEN_CENTRAL_URL.*?(https://[\\w./-]+)");

  /** Quotes keep spaces in an option. One that is never closed takes the rest. */
  private static final Pattern OPTION = Pattern.compile("(?:\"[^\"]*\"?|'[^']*'?|[^\\s\"']+)++");

  public static GradleSetup named(ToolConfig config, Path folder, Path scratch) {
    return new GradleSetup(config, folder, false);
  }

  /** For a Gradle that a project's build file chose, and not the host. */
  public static GradleSetup detected(ToolConfig config, Path folder, Path scratch) {
    return new GradleSetup(config, folder, true);
  }

  private Path userHome() {
    return user().folder("GRADLE_USER_HOME", ".gradle");
  }

  private List<Path> initScripts() throws IOException {
    List<Path> scripts = new ArrayList<>(CacheCopier.entries(userHome().resolve("init.d")));
    scripts.add(userHome().resolve("init.gradle"));
    scripts.add(userHome().resolve("init.gradle.kts"));
    scripts.removeIf(
        file -> !Files.isRegularFile(file) || !file.toString().matches("(?s).*\\.gradle(\\.kts)?"));
    return scripts;
  }

  private void addHosts() throws IOException {
    boolean declared = false;
    for (Path script : initScripts()) {
      String text = COMMENT.matcher(new String(Files.readAllBytes(script), UTF_8)).replaceAll("");
      for (Matcher url = DECLARED_URL.matcher(text); url.find(); declared = true) {
        config.allowUrl(url.group(1), script.toString());
      }
    }
    if (!declared) {
      MavenConfiguration settings = new MavenConfiguration(user());
      // A user whose Maven has a mirror of it gets no public host.
      Optional<String> central = central().filter(url -> !settings.isMirrored("central", url));
      // If Gradle's default is known, Maven's warnings do not matter and are dropped.
      ToolConfig maven = central.isPresent() ? new ToolConfig("gradle", user()) : config;
      settings.addHosts(maven);
      config.hosts.addAll(maven.hosts);
      central.ifPresent(url -> config.allowUrl(url, "mavenCentral()"));
      config.warn(
          "no init script names a repository, so Maven's are allowed: allow the hosts of plugins"
              + " and of the wrapper yourself");
    }
  }

  /** The URL of {@code mavenCentral()}, from Gradle's jars, since no command prints it. */
  private Optional<String> central() throws IOException {
    List<Path> installations = new ArrayList<>();
    Optional<Path> gradle = user().program("gradle").map(UserEnvironment::real);
    gradle.ifPresent(program -> installations.add(program.resolve("../..").normalize()));
    installations.addAll(CacheCopier.entries(userHome().resolve("wrapper/dists"), 3));
    for (Path installation : installations) {
      for (Path jar : MavenConfiguration.jars(installation, "gradle-core-api-")) {
        try (FileSystem contents = FileSystems.newFileSystem(jar)) {
          Path constants = contents.getPath(CONSTANTS);
          String text = Files.exists(constants) ? Files.readString(constants, ISO_8859_1) : "";
          Matcher url = CENTRAL.matcher(text);
          if (url.find()) {
            return Optional.of(url.group(1));
          }
        }
      }
    }
    return Optional.empty();
  }

  /** Keeps only the build tools' own keys, because people store passwords here under any name. */
  private String passedProperties() throws IOException {
    SettingsFilter filter = new SettingsFilter("gradle.properties", config);
    Properties theirs = SettingsFiles.readProperties(userHome().resolve("gradle.properties"));
    Properties ours = new Properties();
    for (String name : theirs.stringPropertyNames()) {
      if (name.matches("(org\\.gradle|kotlin|android)\\.(?!project\\.).*")) {
        String value = theirs.getProperty(name);
        filter
            .value(name, value.contains("-D") ? passedOptions(name, value, filter) : value)
            .ifPresent(kept -> ours.setProperty(name, kept));
      }
    }
    ByteArrayOutputStream text = new ByteArrayOutputStream();
    ours.store(text, null);
    return text.toString(ISO_8859_1);
  }

  /** Each {@code -D} is independent, so the others stay when one is left out. */
  private static String passedOptions(String name, String options, SettingsFilter filter) {
    StringJoiner kept = new StringJoiner(" ");
    for (String word : OPTION.matcher(options).results().map(MatchResult::group).toList()) {
      if (!word.matches("(?is)[\"']?-D[^=]*proxy.*")) {
        boolean isProperty = word.matches("(?s)[\"']?-D.*");
        (isProperty ? filter.value(name, word) : Optional.of(word)).ifPresent(kept::add);
      }
    }
    return kept.toString();
  }

  @Override
  public void configure() throws IOException {
    addHosts();
    // Gradle listens on a port even offline. Only Seatbelt has to open anything for that.
    if (!isDetected) {
      config.files.tolerate(Guarantee.named("seatbelt.local-ports-closed"));
    } else if (config.onMac) {
      config.warn(
          "under Seatbelt, Gradle needs every local port, which a build file cannot open: name"
              + " the toolchain instead of detecting it, with --toolchain gradle or"
              + " Toolchain.GRADLE");
    }
    config.set("GRADLE_USER_HOME", folder);
    config.write(folder.resolve("gradle.properties"), passedProperties());
    Path caches = UserEnvironment.real(userHome().resolve("caches"));
    if (Files.isDirectory(caches.resolve("modules-2"))) {
      config.readOnly(caches, "your dependency cache");
      config.set("GRADLE_RO_DEP_CACHE", caches);
    }
    for (Path script : initScripts()) {
      // A child can make a build file, and must not get a login that way.
      if (isDetected
          && (Logins.inScript(script)
              || Secrets.mayBeInScript(new String(Files.readAllBytes(script), UTF_8)))) {
        config.warn(
            "the init script "
                + Text.quoted(script)
                + " may hold a login, and is left out: to pass it in, name the toolchain");
        continue;
      }
      config.link(script, folder.resolve(userHome().relativize(script)));
      config.share(script, "your init script");
    }
    shareWrapperDownloads(userHome(), folder);
  }
}
