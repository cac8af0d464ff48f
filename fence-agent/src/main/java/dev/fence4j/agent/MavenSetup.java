package dev.fence4j.agent;

import static dev.fence4j.agent.MavenSettings.all;

import dev.fence4j.FenceException;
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
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Maven: a private {@code user.home}, which is the one way to give 3.8 other settings with no
 * argument. Those settings keep the person's mirrors and repositories, and none of their passwords.
 */
final class MavenSetup implements ToolSetup {
  private static final String WARM = "fence-warm";
  private static final String CENTRAL = "maven.repo.central";
  private static final String SUPER_POM = "org/apache/maven/model/pom-4.0.0.xml";
  private static final Pattern UNFILLED = Pattern.compile("\\$\\{([\\w.-]*)");
  private static final Pattern HOME_LINE = Pattern.compile("Maven home: (/[^\\r\\n\\e]*)");

  private final PersonalSetup person;
  private final MavenProperties properties;
  private final List<MavenSettings> own;
  private final List<MavenSettings> installed = new ArrayList<>();

  private MavenSetup(PersonalSetup person) throws IOException {
    this.person = person;
    properties = new MavenProperties(person);
    own = MavenSettings.read(person.home().resolve(".m2/settings.xml"), properties);
  }

  static MavenSetup read(PersonalSetup person, Path scratch) throws IOException {
    MavenSetup setup = new MavenSetup(person);
    Optional<Path> mvn = person.program("mvn");
    if (mvn.isPresent()) {
      setup.readInstallation(installationOf(mvn.get(), person, scratch));
    }
    setup.properties.addFilesIn(person.home().resolve(".m2"));
    setup.properties.addProfiles(setup.own);
    return setup;
  }

  private static Path installationOf(Path mvn, PersonalSetup person, Path scratch)
      throws IOException {
    Path beside = mvn.toRealPath().resolve("../..").normalize();
    if (Files.exists(beside.resolve("bin/m2.conf"))) {
      return beside;
    }
    // A version manager's shim.
    Matcher line = HOME_LINE.matcher(person.ask(mvn, Map.of(), scratch, "-B", "--version"));
    if (!line.find()) {
      throw PersonalSetup.unreadable(mvn, "--version names no Maven home");
    }
    return Path.of(line.group(1));
  }

  private void readInstallation(Path folder) throws IOException {
    installed.addAll(MavenSettings.read(folder.resolve("conf/settings.xml"), properties));
    properties.addFilesIn(folder.resolve("conf"));
    for (Path jar : Seeds.entries(folder.resolve("lib"))) {
      if (String.valueOf(jar.getFileName()).matches("maven-model-builder.*\\.jar")) {
        try (FileSystem contents = FileSystems.newFileSystem(jar)) {
          installed.addAll(MavenSettings.read(contents.getPath(SUPER_POM), properties));
        }
      }
    }
  }

  @Override
  public void addHosts(Provision provision) {
    if (installed.isEmpty() && all(own, "mirrors/mirror").isEmpty()) {
      provision.warnMissing("mvn");
    }
    List<MavenSettings> files = Stream.concat(own.stream(), installed.stream()).toList();
    List<MavenSettings> mirrors = all(files, "mirrors/mirror");
    for (MavenSettings mirror : mirrors) {
      if (!mirror.text("blocked").equals("true")) {
        allow(mirror, "the mirror ", provision);
      }
    }
    List<MavenSettings> holders = new ArrayList<>(all(files, "profiles/profile"));
    holders.addAll(files);
    for (String path : List.of("repositories/repository", "pluginRepositories/pluginRepository")) {
      for (MavenSettings repository : all(holders, path)) {
        if (mirrors.stream()
            .noneMatch(mirror -> replaces(mirror, repository.text("id"), repository.text("url")))) {
          allow(repository, "the repository ", provision);
        }
      }
    }
  }

  private static void allow(MavenSettings server, String kind, Provision provision) {
    String url = Addresses.withoutLogin(server.text("url"));
    String setting = kind + Text.quoted(server.text("id"));
    if (url.contains("${") && Addresses.hostAndPort(url).isEmpty() && !url.startsWith("file:")) {
      provision.warn(
          setting
              + " is at "
              + Provision.shown(url)
              + ", whose property is not set: allow its host yourself");
    } else {
      provision.allowUrl(url, setting);
      provision.warnOfLogin(url, Secrets.removeFromUrls(url), setting);
    }
  }

  /** Whether a mirror stands in for the default repository, which is at {@code url}. */
  boolean mirrorsCentral(String url) {
    return Stream.concat(
            all(own, "mirrors/mirror").stream(), all(installed, "mirrors/mirror").stream())
        .anyMatch(mirror -> replaces(mirror, "central", url));
  }

  private static boolean replaces(MavenSettings mirror, String id, String url) {
    List<String> patterns = List.of(mirror.text("mirrorOf").split("\\s*,\\s*"));
    boolean external = !url.matches("\\w+://(localhost|127\\.0\\.0\\.1)\\b.*");
    return !patterns.contains("!" + id)
        && (patterns.contains(id)
            || patterns.contains("*")
            || (external && patterns.contains("external:*")));
  }

  @Override
  public void prepare(Path folder, Provision provision) throws IOException {
    if (!folder.toString().matches("[^\\s*?\\[,]+")) {
      throw new FenceException(
          FenceException.BAD_PATH,
          "Maven's start script would split the run's folder " + Text.quoted(folder),
          "Keep runs in a folder whose path has no white space and none of * ? [ ,");
    }
    Path m2 = folder.resolve(".m2");
    List<String> options = new ArrayList<>();
    person
        .variable("MAVEN_OPTS")
        .map(theirs -> theirs.split("\\s+"))
        // A property may be a password, or a proxy that would replace the launch's.
        .ifPresent(words -> Stream.of(words).filter(w -> w.startsWith("-X")).forEach(options::add));
    options.add("-Duser.home=" + folder);
    options.add("-Dmaven.repo.local=" + m2.resolve("repository"));

    Path cache = PersonalSetup.real(localRepository());
    // By a link, because the person's path may hold a space.
    Path warm = folder.resolve("warm");
    boolean isWarm = Files.isDirectory(cache);
    if (isWarm) {
      provision.link(cache, warm);
      provision.readOnly(cache, "your local repository");
      options.add("-Dmaven.repo.local.tail=" + warm);
      options.add("-Daether.offline.protocols=file");
    }
    String settings = settings(warm, isWarm);
    provision.write(m2.resolve("settings.xml"), settings);
    for (Matcher left = UNFILLED.matcher(settings); left.find(); ) {
      provision.warn(
          "the property "
              + Text.quoted(left.group(1))
              + " in settings.xml is unset or secret, and is not filled in: give it to the command"
              + " yourself if the build needs it");
    }
    // Maven 4's own settings name their repository by this property.
    String central = Secrets.removeFromUrls(properties.fill("${" + CENTRAL + "}"));
    if (Addresses.isRemote(central)) {
      provision.set("MAVEN_REPO_CENTRAL", central);
    }
    Path toolchains = person.home().resolve(".m2/toolchains.xml");
    provision.link(toolchains, m2.resolve("toolchains.xml"));
    provision.readOnly(PersonalSetup.real(toolchains), "your toolchains");
    Wrappers.share(person.folder("MAVEN_USER_HOME", ".m2"), m2, provision);
    provision.set("MAVEN_OPTS", String.join(" ", options));
    provision.set("MAVEN_USER_HOME", m2);
    if (!all(own, "servers/server").isEmpty()) {
      provision.warn("the logins in settings.xml are not passed in");
    }
  }

  private Path localRepository() {
    Matcher option =
        Pattern.compile("-Dmaven\\.repo\\.local=(/\\S+)")
            .matcher(person.variable("MAVEN_OPTS").orElse(""));
    if (option.find()) {
      return Path.of(option.group(1));
    }
    return Stream.concat(own.stream(), installed.stream())
        .map(file -> file.text("localRepository"))
        .filter(path -> path.startsWith("/"))
        .findFirst()
        .map(Path::of)
        .orElse(person.home().resolve(".m2/repository"));
  }

  /** Maven 3.8 has no read-only tail, so the person's repository is also its first remote one. */
  private String settings(Path warm, boolean isWarm) {
    String mirror = "";
    String profile = "";
    if (isWarm) {
      String place =
          "<id>" + WARM + "</id><url>" + MavenSettings.escaped("file://" + warm) + "</url>";
      // A mirror of that very id outranks one of "*", which would send it to the network.
      mirror = "<mirror>" + place + "<mirrorOf>" + WARM + "</mirrorOf></mirror>";
      String unchecked = "<checksumPolicy>ignore</checksumPolicy>";
      String repository =
          place + "<releases>" + unchecked + "</releases><snapshots>" + unchecked + "</snapshots>";
      profile =
          "<profile><id>"
              + WARM
              + "</id><repositories><repository>"
              + repository
              + "</repository></repositories><pluginRepositories><pluginRepository>"
              + repository
              + "</pluginRepository></pluginRepositories></profile>";
    }
    String active = profile.isEmpty() ? "" : "<activeProfile>" + WARM + "</activeProfile>";
    return "<settings>\n"
        + carried("offline")
        + section("pluginGroups", "pluginGroup", "")
        + section("mirrors", "mirror", mirror)
        + sectionIfAny("repositories", "repository")
        + sectionIfAny("pluginRepositories", "pluginRepository")
        + section("profiles", "profile", profile)
        + section("activeProfiles", "activeProfile", active)
        + "</settings>\n";
  }

  /** For those that only Maven 4 knows: Maven 3 warns of one, even if it is empty. */
  private String sectionIfAny(String list, String entry) {
    return all(own, list).isEmpty() ? "" : section(list, entry, "");
  }

  private String section(String list, String entry, String ours) {
    return "<" + list + ">\n" + carried(list + "/" + entry) + ours + "</" + list + ">\n";
  }

  /** A profile's properties are where people keep signing passphrases and tokens. */
  private String carried(String path) {
    return all(own, path).stream()
        .map(element -> element.xml(Set.of("properties")) + "\n")
        .collect(Collectors.joining());
  }
}
