package dev.fence4j.internal.home;

import dev.fence4j.internal.host.RealPaths.Found;
import dev.fence4j.internal.util.Text;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Keeps the files by which a tool chooses its version, or that it looks for above a project. */
final class VersionFiles {
  private static final String TOOL_VERSIONS = ".tool-versions";

  private static final List<String> VERSIONS =
      Text.words(
          """
          .tool-versions .python-version .ruby-version .node-version .nvmrc .go-version
          .java-version .sdkmanrc rust-toolchain rust-toolchain.toml
          """);

  /** Where the names in a hidden folder show, a tool finds one of these and fails to read it. */
  private static final List<String> SETTINGS =
      Text.words(
          """
          .cargo/config.toml .cargo/config .npmrc .yarnrc .yarnrc.yml .editorconfig
          .config/mise/config.toml .mise.toml mise.toml
          """);

  private static final int MAX_BYTES = 1 << 16;

  private VersionFiles() {}

  /** Serves the tools that search every folder above their working directory. */
  static void showAbove(List<Path> grants, HomeView view) {
    Set<Path> seen = new HashSet<>();
    for (Path grant : grants) {
      for (Path above = grant.getParent();
          above != null && view.rules.isHidden(above) && !view.isShown(above) && seen.add(above);
          above = above.getParent()) {
        for (String name : VERSIONS) {
          // A link to a file of another name may lead to anything.
          view.follow(above.resolve(name))
              .filter(file -> file.found() == Found.FILE && isNamedLike(file.real(), name))
              .ifPresent(view::show);
        }
        for (String name : SETTINGS) {
          view.blank(above.resolve(name), "", "settings in the real home");
        }
      }
    }
  }

  /** A folder of dotfiles often has the name without its dot. */
  private static boolean isNamedLike(Path file, String name) {
    return file.toString().endsWith(name.replaceFirst("^\\.", ""));
  }

  /** asdf and mise take the person's default versions from {@code HOME}, so they get copies. */
  static void copyDefaults(VersionManager manager, HomeView view) {
    for (Path home : view.homes.stream().limit(1).toList()) {
      if (manager.equals(VersionManager.ASDF) || manager.equals(VersionManager.MISE)) {
        copy(TOOL_VERSIONS, view.read(home.resolve(TOOL_VERSIONS), MAX_BYTES), view);
      }
      if (manager.equals(VersionManager.MISE)) {
        Path config = view.variable("XDG_CONFIG_HOME").orElse(home.resolve(".config"));
        Path folder = view.variable("MISE_CONFIG_DIR").orElse(config.resolve("mise"));
        String text = view.read(folder.resolve("config.toml"), MAX_BYTES);
        copy(".config/mise/config.toml", toolsTable(text), view);
      }
    }
  }

  private static void copy(String name, String text, HomeView view) {
    if (!text.isBlank()) {
      view.versionFiles().put(Path.of(name), text);
    }
  }

  /** The other tables of mise's settings hold the person's variables, and so their tokens. */
  private static String toolsTable(String toml) {
    StringBuilder kept = new StringBuilder();
    boolean inTools = false;
    for (String line : toml.lines().toList()) {
      if (line.strip().startsWith("[")) {
        inTools = line.matches("\\s*\\[+\\s*tools\\s*[.\\]].*");
      }
      if (inTools && !line.strip().startsWith("#")) {
        kept.append(line).append('\n');
      }
    }
    return kept.toString();
  }
}
