package dev.fence4j.internal.home;

import dev.fence4j.internal.host.Logins;
import dev.fence4j.internal.util.Text;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;

/** Decides how much of the folder above a {@code bin} belongs to its programs. */
final class Installations {
  private static final String SECRET = "may hold a login, beside a tool";

  private static final List<String> LIBRARIES = Text.words("lib lib32 lib64 libexec");

  /** Directly in a home, these names are as likely to be the person's own. */
  private static final List<String> OTHER_PARTS = Text.words("include share pyvenv.cfg");

  /** A JDK, Go, Maven and a conda environment spread their files over many more folders. */
  private static final List<String> MARKS_OF_A_WHOLE =
      Text.words("lib/jvm.cfg jre/lib lib/jspawnhelper pkg/tool bin/m2.conf conda-meta");

  /** The settings that npm, pip and conda keep in an installation. */
  private static final List<String> SETTINGS = Text.words("etc/npmrc .npmrc pip.conf .condarc");

  /** conda keeps the person's variables, other environments and download addresses here. */
  private static final List<String> CONDA_PRIVATE =
      Text.words("conda-meta/state etc/conda/activate.d envs pkgs");

  /** .NET keeps private keys here, and rbenv the person's variables. */
  private static final List<String> PRIVATE = Text.words("corefx vars");

  private static final Pattern XML_COMMENT = Pattern.compile("(?s)<!--.*?-->");
  private static final Pattern MAVEN_LOGIN =
      Pattern.compile("<(password|passphrase|httpHeaders)>|://[^/\\s@<]+@");
  private static final int MAX_SETTINGS = 1 << 20;

  private final HomeView view;

  Installations(HomeView view) {
    this.view = view;
  }

  /** Shows the parts of this real folder that its programs load. It may be a project or a home. */
  void show(Path prefix) {
    if (!view.isShared(prefix) && isWhole(prefix)) {
      view.follow(prefix).ifPresent(view::show);
    } else {
      LIBRARIES.forEach(name -> showPart(prefix, name));
      if (!view.isShared(prefix)) {
        OTHER_PARTS.forEach(name -> showPart(prefix, name));
      }
    }
    if (!view.isShared(prefix)) {
      withholdSecrets(prefix);
    }
  }

  private static boolean isWhole(Path prefix) {
    return MARKS_OF_A_WHOLE.stream().map(prefix::resolve).anyMatch(Files::exists)
        && !Files.exists(prefix.resolve(".git"));
  }

  /** A launch under another policy may have left a link here, so it must lead to a like part. */
  private void showPart(Path prefix, String name) {
    view.follow(prefix.resolve(name))
        .filter(
            part ->
                part.real().endsWith(name)
                    || LIBRARIES.stream().map(prefix::resolve).anyMatch(part.real()::equals))
        .ifPresent(view::show);
  }

  /** Keeps the logins in a shown folder hidden. */
  void withholdSecrets(Path folder) {
    if (!view.isShown(folder)) {
      // pip stops at an environment's settings that it cannot read.
      if (view.isShown(folder.resolve("pyvenv.cfg"))) {
        view.blank(folder.resolve("pip.conf"), "", SECRET);
      }
      return;
    }
    SETTINGS.stream()
        .map(folder::resolve)
        .filter(Logins::inSettings)
        .forEach(file -> view.blank(file, "", SECRET));
    PRIVATE.forEach(name -> view.withhold(folder.resolve(name), SECRET));
    if (Files.isDirectory(folder.resolve("conda-meta"))) {
      CONDA_PRIVATE.forEach(name -> view.withhold(folder.resolve(name), SECRET));
    }
    Path maven = folder.resolve("conf/settings.xml");
    if (maven.toFile().isFile()) {
      String text = XML_COMMENT.matcher(view.read(maven, MAX_SETTINGS)).replaceAll("");
      if (MAVEN_LOGIN.matcher(text).find()) {
        view.blank(maven, "<settings/>\n", SECRET);
      }
    }
  }
}
