package dev.fence4j.internal.home;

import dev.fence4j.internal.util.Text;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * A program that keeps versions of tools under one root, which its shims find through the home.
 *
 * @param variable what names the root in place of the home
 * @param usualRoots where the root is without that variable, relative to the home
 * @param installs where the versions are in the root, with {@code *} for any name
 * @param programs those that use the root though they are installed elsewhere
 */
record VersionManager(
    String variable, List<String> usualRoots, String installs, List<String> programs) {
  private static final String DATA = ".local/share/";
  private static final String CONFIG = ".config/";

  static final VersionManager ASDF = of("ASDF_DATA_DIR", ".asdf", "installs/*/*", "asdf");
  static final VersionManager MISE = of("MISE_DATA_DIR", DATA + "mise", "installs/*/*", "mise");

  static final List<VersionManager> ALL =
      List.of(
          ASDF,
          MISE,
          of("PYENV_ROOT", ".pyenv", "versions/*", "pyenv"),
          of("RBENV_ROOT", ".rbenv", "versions/*", "rbenv"),
          of("NODENV_ROOT", ".nodenv", "versions/*", "nodenv"),
          of("GOENV_ROOT", ".goenv", "versions/*", "goenv"),
          of("JENV_ROOT", ".jenv", "versions/*", "jenv"),
          of("RUSTUP_HOME", ".rustup", "toolchains/*", "rustup cargo rustc"),
          of("NVM_DIR", ".nvm " + CONFIG + "nvm", "versions/node/*", ""),
          of("FNM_DIR", DATA + "fnm .fnm", "node-versions/*/installation", "fnm"),
          of("VOLTA_HOME", ".volta", "tools/image/*/*", "volta"),
          of("SDKMAN_DIR", ".sdkman", "candidates/*/*", ""),
          of("UV_PYTHON_INSTALL_DIR", DATA + "uv/python", "*", "uv"));

  private static VersionManager of(
      String variable, String usualRoots, String installs, String programs) {
    return new VersionManager(
        variable,
        Text.words(usualRoots),
        installs,
        programs.isEmpty() ? List.of() : Text.words(programs));
  }

  /** The places where the root may be, the likeliest first. */
  List<Path> roots(HomeView view) {
    Optional<Path> named = view.variable(variable);
    if (named.isPresent()) {
      return List.of(named.get());
    }
    List<Path> roots = new ArrayList<>();
    for (String usual : usualRoots) {
      if (usual.startsWith(DATA)) {
        view.variable("XDG_DATA_HOME")
            .ifPresent(data -> roots.add(data.resolve(usual.substring(DATA.length()))));
      }
      view.homes.forEach(home -> roots.add(home.resolve(usual)));
    }
    return roots;
  }

  List<Path> installsIn(Path root) {
    List<Path> level = List.of(root);
    for (String name : installs.split("/", -1)) {
      level =
          level.stream()
              .map(
                  each -> name.equals("*") ? HomeView.entriesOf(each) : List.of(each.resolve(name)))
              .flatMap(List::stream)
              .toList();
    }
    return level;
  }
}
