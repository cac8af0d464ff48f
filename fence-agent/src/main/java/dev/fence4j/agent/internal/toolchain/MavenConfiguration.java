package dev.fence4j.agent.internal.toolchain;

import static dev.fence4j.agent.internal.toolchain.MavenElement.all;

import dev.fence4j.agent.internal.launch.CacheCopier;
import dev.fence4j.agent.internal.settings.Secrets;
import dev.fence4j.agent.internal.settings.SettingsFiles;
import dev.fence4j.agent.internal.settings.ToolConfig;
import dev.fence4j.agent.internal.settings.Urls;
import dev.fence4j.agent.internal.settings.UserEnvironment;
import dev.fence4j.internal.util.Text;
import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The user's Maven settings, those of their installation, and the repositories that they name. */
final class MavenConfiguration {
  private static final String SUPER_POM = "org/apache/maven/model/pom-4.0.0.xml";
  private static final Pattern HOME_LINE = Pattern.compile("Maven home: (/[^\\r\\n\\e]*)");

  final MavenProperties properties;

  /** The root of the user's settings.xml, if there is one. */
  final List<MavenElement> own;

  /** That, then the installation's settings.xml and super POM. */
  private final List<MavenElement> files;

  private final UserEnvironment user;

  MavenConfiguration(UserEnvironment user) throws IOException {
    this.user = user;
    properties = new MavenProperties(user);
    own = MavenElement.read(user.home().resolve(".m2/settings.xml"), properties::fill);
    files = new ArrayList<>(own);
    Optional<Path> mvn = user.program("mvn");
    if (mvn.isPresent()) {
      readInstallation(installationOf(mvn.get()));
    }
    properties.addFilesIn(user.home().resolve(".m2"));
    properties.addProfiles(own);
  }

  private Path installationOf(Path mvn) throws IOException {
    Path beside = mvn.toRealPath().resolve("../..").normalize();
    if (Files.exists(beside.resolve("bin/m2.conf"))) {
      return beside;
    }
    // This mvn is a version manager's shim.
    Matcher line = HOME_LINE.matcher(user.ask(mvn, Map.of(), "-B", "--version"));
    if (!line.find()) {
      throw SettingsFiles.unreadable(mvn, "--version names no Maven home");
    }
    return Path.of(line.group(1));
  }

  private void readInstallation(Path folder) throws IOException {
    files.addAll(MavenElement.read(folder.resolve("conf/settings.xml"), properties::fill));
    properties.addFilesIn(folder.resolve("conf"));
    for (Path jar : jars(folder, "maven-model-builder")) {
      try (FileSystem contents = FileSystems.newFileSystem(jar)) {
        files.addAll(MavenElement.read(contents.getPath(SUPER_POM), properties::fill));
      }
    }
  }

  /** The jars in an installation's {@code lib} whose names start with {@code prefix}. */
  static List<Path> jars(Path installation, String prefix) throws IOException {
    return CacheCopier.entries(installation.resolve("lib")).stream()
        .filter(jar -> String.valueOf(jar.getFileName()).matches(prefix + ".*\\.jar"))
        .toList();
  }

  void addHosts(ToolConfig config) {
    List<MavenElement> mirrors = all(files, "mirrors/mirror");
    if (files.equals(own) && mirrors.isEmpty()) {
      config.warnMissing("mvn");
    }
    for (MavenElement mirror : mirrors) {
      if (!mirror.text("blocked").equals("true")) {
        allow(mirror, "the mirror ", config);
      }
    }
    List<MavenElement> holders = new ArrayList<>(all(files, "profiles/profile"));
    holders.addAll(files);
    for (String path : List.of("repositories/repository", "pluginRepositories/pluginRepository")) {
      for (MavenElement repository : all(holders, path)) {
        if (!isMirrored(repository.text("id"), repository.text("url"))) {
          allow(repository, "the repository ", config);
        }
      }
    }
  }

  private static void allow(MavenElement server, String kind, ToolConfig config) {
    String url = Urls.withoutLogin(server.text("url"));
    String setting = kind + Text.quoted(server.text("id"));
    if (url.contains("${") && Urls.hostAndPort(url).isEmpty() && !url.startsWith("file:")) {
      String problem = setting + " is at " + Urls.upToHost(url) + ", whose property is not set";
      config.warn(problem + ": allow its host yourself");
    } else {
      config.allowUrl(url, setting);
      config.warnOfLogin(url, Secrets.removeFromUrls(url), setting);
    }
  }

  /** Whether a mirror replaces that repository. */
  boolean isMirrored(String id, String url) {
    return all(files, "mirrors/mirror").stream().anyMatch(mirror -> replaces(mirror, id, url));
  }

  private static boolean replaces(MavenElement mirror, String id, String url) {
    List<String> patterns = List.of(mirror.text("mirrorOf").split("\\s*,\\s*"));
    boolean external = !url.matches("\\w+://(localhost|127\\.0\\.0\\.1)\\b.*");
    return !patterns.contains("!" + id)
        && (patterns.contains(id)
            || patterns.contains("*")
            || (external && patterns.contains("external:*")));
  }

  Path localRepository() {
    String options = user.variable("MAVEN_OPTS").orElse("");
    Matcher option = Pattern.compile("-Dmaven\\.repo\\.local=(/\\S+)").matcher(options);
    if (option.find()) {
      return Path.of(option.group(1));
    }
    return files.stream()
        .map(file -> file.text("localRepository"))
        .filter(path -> path.startsWith("/"))
        .findFirst()
        .map(Path::of)
        .orElse(user.home().resolve(".m2/repository"));
  }
}
