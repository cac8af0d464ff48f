package dev.fence4j.internal.workspace;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;

/** The files of a project that tell the hook of pre-commit, prek or lefthook what to run. */
final class HookManagers {
  private static final String CONFIG = ".config";

  private static final List<List<String>> NAMES =
      List.of(
          List.of(".pre-commit-config.yaml", ".pre-commit-config.yml", "prek.toml"),
          lefthookNames());

  private HookManagers() {}

  private static List<String> lefthookNames() {
    List<String> names = new ArrayList<>();
    for (String stem : List.of("lefthook", "lefthook-local")) {
      // The folders of its scripts.
      names.addAll(List.of("." + stem, CONFIG + "/" + stem));
      for (String start : List.of("", ".", CONFIG + "/")) {
        for (String ending : List.of(".yml", ".yaml", ".toml", ".json", ".jsonc")) {
          names.add(start + stem + ending);
        }
      }
    }
    return List.copyOf(names);
  }

  /**
   * Every path that is read by a manager which the tree has a file for. The absent ones are
   * included, since a new file there could outrank the project's, or be merged into it.
   */
  static List<Path> settingsIn(Path tree) {
    Set<String> present = namesIn(tree, "");
    if (present.contains(CONFIG)) {
      present.addAll(namesIn(tree.resolve(CONFIG), CONFIG + "/"));
    }
    List<Path> settings = new ArrayList<>();
    for (List<String> names : NAMES) {
      if (names.stream().anyMatch(present::contains)) {
        names.forEach(name -> settings.add(tree.resolve(name)));
      }
    }
    return settings;
  }

  /** Whether the tree's own git folder has a hook that is not one of git's samples. */
  static boolean hasHook(Path tree) {
    return namesIn(tree.resolve(".git/hooks"), "").stream()
        .anyMatch(name -> !name.endsWith(".sample"));
  }

  static boolean isSettings(Path path) {
    return NAMES.stream().flatMap(List::stream).anyMatch(path::endsWith);
  }

  /** In lower case, since the file system may ignore case. */
  private static Set<String> namesIn(Path folder, String prefix) {
    Set<String> names = new HashSet<>();
    String[] listing = folder.toFile().list();
    for (String name : listing == null ? new String[0] : listing) {
      names.add(prefix + name.toLowerCase(Locale.ROOT));
    }
    return names;
  }
}
