package dev.fence4j.agent;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fence4j.Guarantee;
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
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Gradle: a private user home, over the person's dependency cache, which Gradle can share. */
final class GradleSetup implements ToolSetup {
  /** A script is a program, so only a URL that is written out where one is declared is taken. */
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

  private final PersonalSetup person;
  private final Path userHome;
  private final Path scratch;
  private final boolean detected;

  /**
   * @param detected whether a project's build file chose Gradle, and not the host
   */
  GradleSetup(PersonalSetup person, Path scratch, boolean detected) {
    this.detected = detected;
    this.person = person;
    this.scratch = scratch;
    userHome = person.folder("GRADLE_USER_HOME", ".gradle");
  }

  private List<Path> initScripts() throws IOException {
    List<Path> scripts = new ArrayList<>(Seeds.entries(userHome.resolve("init.d")));
    scripts.add(userHome.resolve("init.gradle"));
    scripts.add(userHome.resolve("init.gradle.kts"));
    scripts.removeIf(
        file -> !Files.isRegularFile(file) || !file.toString().matches("(?s).*\\.gradle(\\.kts)?"));
    return scripts;
  }

  @Override
  public void addHosts(Provision provision) throws IOException {
    boolean declared = false;
    for (Path script : initScripts()) {
      String text = COMMENT.matcher(new String(Files.readAllBytes(script), UTF_8)).replaceAll("");
      for (Matcher url = DECLARED_URL.matcher(text); url.find(); declared = true) {
        provision.allowUrl(url.group(1), script.toString());
      }
    }
    if (!declared) {
      MavenSetup settings = MavenSetup.read(person, scratch);
      // Whoever is pinned to a mirror gets no public host.
      Optional<String> central = central().filter(url -> !settings.mirrorsCentral(url));
      Provision maven = central.isPresent() ? new Provision("gradle") : provision;
      settings.addHosts(maven);
      provision.hosts.addAll(maven.hosts);
      central.ifPresent(url -> provision.allowUrl(url, "mavenCentral()"));
      provision.warn(
          "no init script names a repository, so Maven's are allowed: allow the hosts of plugins"
              + " and of the wrapper yourself");
    }
  }

  /**
   * Where {@code mavenCentral()} leads, which no command prints, and no mirror of Maven's moves.
   */
  private Optional<String> central() throws IOException {
    List<Path> installations = new ArrayList<>();
    person
        .program("gradle")
        .ifPresent(
            gradle -> installations.add(PersonalSetup.real(gradle).resolve("../..").normalize()));
    for (Path name : Seeds.entries(userHome.resolve("wrapper/dists"))) {
      for (Path hash : Seeds.entries(name)) {
        installations.addAll(Seeds.entries(hash));
      }
    }
    for (Path installation : installations) {
      for (Path jar : Seeds.entries(installation.resolve("lib"))) {
        if (String.valueOf(jar.getFileName()).matches("gradle-core-api-.*\\.jar")) {
          try (FileSystem contents = FileSystems.newFileSystem(jar)) {
            Path constants = contents.getPath(CONSTANTS);
            Matcher url =
                CENTRAL.matcher(
                    Files.exists(constants) ? Files.readString(constants, ISO_8859_1) : "");
            if (url.find()) {
              return Optional.of(url.group(1));
            }
          }
        }
      }
    }
    return Optional.empty();
  }

  /** Only the build's own switches: people keep passwords here under any name. */
  private String carriedProperties(Provision provision) throws IOException {
    SettingsFilter filter = new SettingsFilter("gradle.properties", person, provision);
    Properties theirs = SettingsFiles.readProperties(userHome.resolve("gradle.properties"));
    Properties ours = new Properties();
    for (String name : theirs.stringPropertyNames()) {
      if (name.matches("(org\\.gradle|kotlin|android)\\.(?!project\\.).*")) {
        String value = theirs.getProperty(name);
        filter
            .value(name, value.contains("-D") ? carriedOptions(name, value, filter) : value)
            .ifPresent(kept -> ours.setProperty(name, kept));
      }
    }
    ByteArrayOutputStream text = new ByteArrayOutputStream();
    ours.store(text, null);
    return text.toString(ISO_8859_1);
  }

  /** Each {@code -D} stands alone, so the others are of use without one that is withheld. */
  private static String carriedOptions(String name, String options, SettingsFilter filter) {
    return OPTION
        .matcher(options)
        .results()
        .map(MatchResult::group)
        .filter(word -> !word.matches("(?is)[\"']?-D[^=]*proxy.*"))
        .flatMap(
            word ->
                word.matches("(?s)[\"']?-D.*")
                    ? filter.value(name, word).stream()
                    : Stream.of(word))
        .collect(Collectors.joining(" "));
  }

  @Override
  public void prepare(Path folder, Provision provision) throws IOException {
    // Gradle listens even offline. Only Seatbelt has to open anything for that.
    if (!detected) {
      provision.files.tolerate(Guarantee.named("seatbelt.local-ports-closed"));
    } else if (provision.onMac) {
      provision.warn(
          "under Seatbelt, Gradle needs every local port, which a build file cannot open: name"
              + " the toolchain instead of detecting it, with --toolchain gradle or"
              + " Toolchain.GRADLE");
    }
    provision.set("GRADLE_USER_HOME", folder);
    provision.write(folder.resolve("gradle.properties"), carriedProperties(provision));
    Path caches = PersonalSetup.real(userHome.resolve("caches"));
    if (Files.isDirectory(caches.resolve("modules-2"))) {
      provision.readOnly(caches, "your dependency cache");
      provision.set("GRADLE_RO_DEP_CACHE", caches);
    }
    for (Path script : initScripts()) {
      provision.link(script, folder.resolve(userHome.relativize(script)));
      provision.readOnly(script.toRealPath(), "your init script");
    }
    Wrappers.share(userHome, folder, provision);
  }
}
