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
          .config/mise/config.toml .mise.toml mise.toml package.json pyproject.toml uv.toml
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
          String blank = name.endsWith(".json") ? "{}\n" : "";
          view.blank(above.resolve(name), blank, "settings in the real home");
        }
      }
    }
  }

  /** A folder of dotfiles often has the name without its dot. */
  private static boolean isNamedLike(Path file, String name) {
    return file.toString().endsWith(name.replaceFirst("^\\.", ""));
  }

  /** asdf and mise take the person's default versions from {@code HOME}, so they get a copy. */
  static void copyDefaults(Path home, HomeView view) {
    String text = view.read(home.resolve(TOOL_VERSIONS), MAX_BYTES);
    if (!text.isBlank()) {
      view.versionFiles().put(Path.of(TOOL_VERSIONS), text);
    }
  }
}
