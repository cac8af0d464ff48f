package dev.fence4j.internal.files;

import dev.fence4j.internal.OperatingSystem;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Where tools keep keys, tokens, cookies and histories. No launch reads these unless told to. */
public final class CredentialStores {
  private static final int WORTH_A_LISTING = 8;
  private static final String REASON = "credential store";

  private static final List<String> FOLDERS =
      List.of(
          ".ssh",
          ".gnupg",
          ".aws",
          ".azure",
          ".kube",
          ".docker",
          ".terraform.d",
          ".password-store",
          ".1password",
          ".pki",
          ".mozilla/firefox",
          ".claude",
          ".codex",
          ".gemini",
          ".copilot",
          ".antigravity",
          ".grok",
          ".pi/agent");

  private static final List<String> FILES =
      List.of(
          ".netrc",
          ".git-credentials",
          ".npmrc",
          ".pypirc",
          ".pgpass",
          ".vault-token",
          ".claude.json",
          ".claude.json.backup",
          ".cargo/credentials.toml",
          ".cargo/credentials",
          ".bash_history",
          ".zsh_history",
          ".python_history",
          ".node_repl_history",
          ".psql_history",
          ".mysql_history");

  /** Maven and Gradle stop at a settings file that exists and cannot be read. */
  private static final Map<String, String> STAND_INS =
      Map.of(
          ".m2/settings.xml", "<settings/>\n",
          ".m2/settings-security.xml", "<settingsSecurity/>\n",
          ".gradle/gradle.properties", "");

  private static final List<String> CONFIG_FOLDERS =
      List.of(
          "gcloud",
          "gh",
          "op",
          "glab-cli",
          "muse",
          "google-chrome",
          "chromium",
          "microsoft-edge",
          "BraveSoftware");

  /** Each moves one of the folders above, and its login with it. */
  private static final List<String> RELOCATIONS =
      List.of(
          "CLAUDE_CONFIG_DIR",
          "CODEX_HOME",
          "COPILOT_HOME",
          "GROK_HOME",
          "PI_CODING_AGENT_DIR",
          "GH_CONFIG_DIR",
          "GNUPGHOME");

  private static final List<String> DATA_FOLDERS = List.of("keyrings", "opencode", "muse");

  private static final List<String> MAC_FOLDERS =
      List.of(
          "Keychains",
          "Cookies",
          "Safari",
          "Mail",
          "Messages",
          "Application Support/Google/Chrome",
          "Application Support/Firefox",
          "Application Support/Microsoft Edge",
          "Application Support/BraveSoftware",
          "Application Support/Arc",
          "Application Support/1Password");

  private final Map<String, String> hostEnvironment;
  private final Map<Set<Path>, Stores> byHomes = new ConcurrentHashMap<>();

  public CredentialStores(Map<String, String> hostEnvironment) {
    this.hostEnvironment = hostEnvironment;
  }

  private record Stores(List<Guarded> all, Map<Path, Set<Path>> byFolder) {}

  /** The stores, having told {@code paths} which of them are absent where many share a folder. */
  List<Guarded> list(RealPaths paths) {
    Stores stores = byHomes.computeIfAbsent(homes(), homes -> group(find(homes)));
    stores.byFolder().forEach(paths::noteAbsent);
    return stores.all();
  }

  /** Where the stores would be, with no link resolved. */
  public List<Path> paths() {
    return find(homes()).stream().map(Guarded::path).toList();
  }

  private static Stores group(List<Guarded> all) {
    Map<Path, Set<Path>> byFolder = new HashMap<>();
    for (Guarded store : all) {
      byFolder
          .computeIfAbsent(store.path().getParent(), folder -> new HashSet<>())
          .add(store.path());
    }
    byFolder.values().removeIf(entries -> entries.size() < WORTH_A_LISTING);
    return new Stores(all, byFolder);
  }

  /** The JVM takes user.home from the password file, while most tools go by HOME. */
  Set<Path> homes() {
    Set<Path> homes = new LinkedHashSet<>();
    addIfAbsolute(homes, hostEnvironment.getOrDefault("HOME", ""));
    addIfAbsolute(homes, System.getProperty("user.home", ""));
    return homes;
  }

  PersonalGit git() {
    return PersonalGit.of(hostEnvironment);
  }

  private List<Guarded> find(Set<Path> homes) {
    Set<Path> configHomes = new LinkedHashSet<>();
    Set<Path> dataHomes = new LinkedHashSet<>();
    addIfAbsolute(configHomes, hostEnvironment.getOrDefault("XDG_CONFIG_HOME", ""));
    addIfAbsolute(dataHomes, hostEnvironment.getOrDefault("XDG_DATA_HOME", ""));

    boolean mac = OperatingSystem.MACOS.isCurrent();
    List<Guarded> stores = new ArrayList<>();
    for (Path home : homes) {
      configHomes.add(home.resolve(".config"));
      dataHomes.add(home.resolve(".local/share"));
      addFolders(stores, home, FOLDERS);
      addFolders(stores, home.resolve("Library"), mac ? MAC_FOLDERS : List.of());
      FILES.forEach(name -> stores.add(Guarded.file(home.resolve(name), REASON)));
      STAND_INS.forEach(
          (name, blank) -> stores.add(new Guarded(home.resolve(name), REASON, blank, true)));
    }
    for (Path config : configHomes) {
      addFolders(stores, config, CONFIG_FOLDERS);
      stores.add(Guarded.file(config.resolve("git/credentials"), REASON));
    }
    for (Path data : dataHomes) {
      addFolders(stores, data, DATA_FOLDERS);
      stores.add(Guarded.file(data.resolve("fish/fish_history"), REASON));
    }
    Set<Path> moved = new LinkedHashSet<>();
    RELOCATIONS.forEach(name -> addIfAbsolute(moved, hostEnvironment.getOrDefault(name, "")));
    moved.forEach(folder -> stores.add(Guarded.folder(folder, REASON)));
    addFolders(stores, Path.of("/Library"), mac ? List.of("Keychains") : List.of());
    return stores;
  }

  private static void addFolders(List<Guarded> stores, Path parent, List<String> names) {
    names.forEach(name -> stores.add(Guarded.folder(parent.resolve(name), REASON)));
  }

  private static void addIfAbsolute(Set<Path> folders, String folder) {
    if (folder.startsWith("/")) {
      folders.add(Path.of(folder));
    }
  }
}
