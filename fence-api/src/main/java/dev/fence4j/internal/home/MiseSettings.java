package dev.fence4j.internal.home;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/** Carries over what mise keeps outside its root: the default versions, and what it trusts. */
final class MiseSettings {
  private static final int MAX_BYTES = 1 << 16;

  private MiseSettings() {}

  /** Call it once the view has its blank files. */
  static void carry(Path home, List<Path> grants, HomeView view) {
    Path config = view.variable("XDG_CONFIG_HOME").orElse(home.resolve(".config"));
    Path folder = view.variable("MISE_CONFIG_DIR").orElse(config.resolve("mise"));
    String tools = toolsTable(view.read(folder.resolve("config.toml"), MAX_BYTES));
    if (!tools.isEmpty()) {
      view.versionFiles().put(Path.of(".config/mise/config.toml"), tools);
    }

    // mise stops at a file above the project that it does not trust, even a blank one.
    Set<String> trusted = new TreeSet<>();
    view.withheld().keySet().stream()
        .filter(file -> file.toString().matches(".*mise(/config)?\\.toml"))
        .forEach(file -> trusted.add(file.toString()));
    Path state = view.variable("XDG_STATE_HOME").orElse(home.resolve(".local/state"));
    for (Path link : view.linksIn(state.resolve("mise/trusted-configs"))) {
      try {
        Path project = Files.readSymbolicLink(link);
        // The names of the person's other projects stay hidden.
        if (grants.stream()
            .anyMatch(each -> each.startsWith(project) || project.startsWith(each))) {
          trusted.add(project.toString());
        }
      } catch (IOException removedSince) {
        // Then it is no longer trusted outside either.
      }
    }
    trusted.removeIf(path -> path.contains(":"));
    if (!trusted.isEmpty()) {
      view.variables().put("MISE_TRUSTED_CONFIG_PATHS", String.join(":", trusted));
    }
  }

  /** The other tables hold the person's variables, and so their tokens. */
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
