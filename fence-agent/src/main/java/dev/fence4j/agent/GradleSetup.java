package dev.fence4j.agent;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Gradle: a private user home, over the person's dependency cache, which Gradle can share. */
final class GradleSetup implements ToolSetup {
  /** A script is a program, so only a URL that is written out where one is declared is taken. */
  private static final Pattern DECLARED_URL =
      Pattern.compile(
          "\\b(?:url|setUrl|maven)\\b[\\s=(]*(?:uri\\s*\\(\\s*)?[\"'](https?://[^\"']+)");

  private static final Pattern COMMENT = Pattern.compile("(?ms)^\\s*(/\\*.*?\\*/|//[^\\n]*)");

  private final PersonalSetup person;
  private final Path userHome;
  private final Path scratch;

  GradleSetup(PersonalSetup person, Path scratch) {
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
      MavenSetup.read(person, scratch).addHosts(provision);
      provision.warn(
          "no init script names a repository, so Maven's are allowed: allow the hosts of plugins"
              + " and of the wrapper yourself");
    }
  }

  @Override
  public void prepare(Path folder, Provision provision) throws IOException {
    provision.set("GRADLE_USER_HOME", folder);
    provision.pass(person, "JAVA_HOME");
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
