package dev.fence4j.internal.host;

import dev.fence4j.FenceException;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The list of credential stores. A store that a variable has moved is also listed in its usual
 * place, since the user's shell may not have that variable.
 */
public final class StoreList {
  public static final String REASON = "credential store";

  /** How many levels of a folder are searched for symlinks, whose targets are hidden too. */
  private static final int KEYS = 4;

  /** Below their top level, these folders hold programs and bulk data. */
  private static final int APPLICATION = 1;

  /** Enough to reach the files of a profile or an account. */
  private static final int PROFILES = 2;

  /** When a path counts as a store. */
  enum When {
    ALWAYS,
    /**
     * For a store in {@code ~/.cache}. Hosts often grant writing all of that, and a deny inside it
     * needs a guarantee that some backends lack.
     */
    ITS_FOLDER_EXISTS,
    /** For settings files that seldom hold a secret and that builds need. */
    IT_HOLDS_A_LOGIN
  }

  public record Store(BuiltInDeny builtIn, int linkDepth, When when) {
    public Path path() {
      return builtIn.path();
    }
  }

  private final Set<Path> homes;
  private final Map<String, String> variables;
  private final List<Store> stores = new ArrayList<>();

  /** Whether it has a relative path, which counts only while it exists and cannot be cached. */
  boolean dependsOnDisk;

  public StoreList(Set<Path> homes, Map<String, String> variables) {
    this.homes = homes;
    this.variables = variables;
  }

  public List<Store> all(boolean mac) throws FenceException {
    Set<Path> config = movable(homes, ".config", "XDG_CONFIG_HOME");
    Set<Path> data = movable(homes, ".local/share", "XDG_DATA_HOME");
    Set<Path> cache = movable(homes, ".cache", "XDG_CACHE_HOME");
    Set<Path> support = in(mac ? homes : Set.of(), "Library/Application Support");
    Set<Path> preferences = in(mac ? homes : Set.of(), "Library/Preferences");
    addKeys(config, data, support);
    addClouds(config, cache);
    addForges(config, support);
    addJavaScript(config, preferences);
    addOtherRegistries(config, data, support);
    addBuildSettings(both(config, both(support, preferences)));
    addAgents(config, data);
    addHistories(data);
    addBrowsers(config, support);
    if (mac) {
      folders(0, in(in(homes, "Library"), "Keychains", "Cookies", "Safari", "Mail", "Messages"));
      folders(0, Set.of(Path.of("/Library/Keychains")));
    }
    return stores;
  }

  Set<Path> gradleHomes() throws FenceException {
    return movable(homes, ".gradle", "GRADLE_USER_HOME");
  }

  Set<Path> cargoHomes() throws FenceException {
    return movable(homes, ".cargo", "CARGO_HOME");
  }

  private void addKeys(Set<Path> config, Set<Path> data, Set<Path> support) throws FenceException {
    folders(KEYS, in(homes, ".ssh", ".pki", ".1password"));
    folders(KEYS, movable(homes, ".gnupg", "GNUPGHOME"));
    folders(APPLICATION, movable(homes, ".password-store", "PASSWORD_STORE_DIR"));
    folders(KEYS, movable(config, "op", "OP_CONFIG_DIR"));
    folders(KEYS, in(data, "keyrings", "kwalletd", "python_keyring"));
    folders(KEYS, in(both(config, support), "sops/age"));
    folders(APPLICATION, in(support, "1Password"));
    files(named("SOPS_AGE_KEY_FILE"));
    String tickets = variables.getOrDefault("KRB5CCNAME", "").replaceFirst("^FILE:", "");
    if (tickets.matches("DIR::?/.*")) {
      // With a second colon it names one cache in the folder.
      String folder = tickets.replaceFirst("^DIR::(.*)/[^/]*$|^DIR:(.*)", "$1$2");
      folders(0, places(folder, "KRB5CCNAME"));
    }
    // Its other kinds, such as KEYRING:, name no file.
    files(places(tickets.startsWith("/") ? tickets : "", "KRB5CCNAME"));
  }

  private void addClouds(Set<Path> config, Set<Path> cache) throws FenceException {
    folders(KEYS, in(homes, ".aws", ".kube", ".oci"));
    folders(APPLICATION, movable(homes, ".azure", "AZURE_CONFIG_DIR"));
    Set<Path> gcloud = movable(config, "gcloud", "CLOUDSDK_CONFIG");
    folders(APPLICATION, gcloud);
    folders(PROFILES, in(gcloud, "legacy_credentials"));
    folders(APPLICATION, movable(homes, ".docker", "DOCKER_CONFIG"));
    folders(APPLICATION, in(homes, ".terraform.d"));
    folders(KEYS, in(config, "rclone", "doctl", ".wrangler"));
    files(in(config, "configstore/firebase-tools.json"));
    files(in(movable(homes, ".pulumi", "PULUMI_HOME"), "credentials.json"));
    files(named("AWS_SHARED_CREDENTIALS_FILE", "AWS_CONFIG_FILE", "AWS_WEB_IDENTITY_TOKEN_FILE"));
    files(named("GOOGLE_APPLICATION_CREDENTIALS"));
    for (String file : variables.getOrDefault("KUBECONFIG", "").split(":", -1)) {
      files(places(file, "KUBECONFIG"));
    }
    // A pod's tokens. They are mounted before it starts, so an absent folder needs no rule.
    for (Path tokens : List.of(Path.of("/var/run/secrets"), Path.of("/run/secrets"))) {
      folders(0, Files.isDirectory(tokens) ? Set.of(tokens) : Set.of());
    }
    files(movable(homes, ".rclone.conf", "RCLONE_CONFIG"));
    files(movable(homes, ".pgpass", "PGPASSFILE"));
    files(in(homes, ".vault-token", ".s3cfg", ".boto"));
    settings("", in(homes, ".my.cnf"));
    settings("", movable(homes, ".terraformrc", "TF_CLI_CONFIG_FILE"));
    Set<Path> podman = both(config, named("XDG_RUNTIME_DIR"));
    settings("{}\n", movable(podman, "containers/auth.json", "REGISTRY_AUTH_FILE"));
    settings("{}\n", movable(config, "helm/registry/config.json", "HELM_REGISTRY_CONFIG"));
    settings(When.ITS_FOLDER_EXISTS, "", in(in(cache, "huggingface"), "token", "stored_tokens"));
    settings("", both(in(named("HF_HOME"), "token", "stored_tokens"), named("HF_TOKEN_PATH")));
  }

  private void addForges(Set<Path> config, Set<Path> support) throws FenceException {
    files(movable(homes, ".netrc", "NETRC"));
    files(both(in(homes, ".git-credentials"), in(config, "git/credentials", "hub")));
    folders(KEYS, movable(config, "gh", "GH_CONFIG_DIR"));
    folders(KEYS, movable(both(config, support), "glab-cli", "GLAB_CONFIG_DIR"));
  }

  private void addJavaScript(Set<Path> config, Set<Path> preferences) throws FenceException {
    settings("", movable(homes, ".npmrc", "NPM_CONFIG_USERCONFIG", "npm_config_userconfig"));
    settings("", in(homes, ".yarnrc", ".yarnrc.yml"));
    settings("", in(both(config, preferences), "pnpm/auth.ini", "pnpm/rc"));
    settings("", in(both(homes, named("XDG_CONFIG_HOME")), ".bunfig.toml"));
  }

  private void addOtherRegistries(Set<Path> config, Set<Path> data, Set<Path> support)
      throws FenceException {
    settings("<settings/>\n", in(homes, ".m2/settings.xml"));
    settings("<settingsSecurity/>\n", in(homes, ".m2/settings-security.xml"));
    settings("<settingsSecurity/>\n", in(homes, ".m2/settings-security4.xml"));
    settings("", in(gradleHomes(), "gradle.properties"));
    settings("", in(cargoHomes(), "credentials.toml", "credentials"));
    settings("", in(homes, ".pypirc", ".sbt/.credentials", ".ivy2/.credentials"));
    settings("", in(movable(both(config, support), "pypoetry", "POETRY_CONFIG_DIR"), "auth.toml"));
    folders(KEYS, movable(data, "uv/credentials", "UV_CREDENTIALS_DIR"));
    files(both(in(homes, ".gem/credentials"), in(data, "gem/credentials")));
    Set<Path> composer = both(in(homes, ".composer"), movable(config, "composer", "COMPOSER_HOME"));
    settings("{}\n", in(composer, "auth.json"));
    Set<Path> nuget = both(in(homes, ".nuget/NuGet"), in(config, "NuGet"));
    settings(
        "<configuration/>\n",
        in(nuget, "NuGet.Config", "NuGet.config", "nuget.config", "nuget.Config"));
    folders(KEYS, in(nuget, "config"));
  }

  private void addBuildSettings(Set<Path> config) throws FenceException {
    Set<Path> files = in(config, "pip/pip.conf", "uv/uv.toml", "pnpm/config.yaml", "go/env");
    files.addAll(in(config, "helm/repositories.yaml"));
    files.addAll(in(homes, ".pip/pip.conf", ".condarc", ".gemrc", ".bundle/config"));
    files.addAll(in(cargoHomes(), "config.toml", "config"));
    files.addAll(named("PIP_CONFIG_FILE", "UV_CONFIG_FILE", "GOENV"));
    settings(When.IT_HOLDS_A_LOGIN, "", files);
  }

  private void addAgents(Set<Path> config, Set<Path> data) throws FenceException {
    folders(APPLICATION, movable(homes, ".claude", "CLAUDE_CONFIG_DIR"));
    files(in(homes, ".claude.json", ".claude.json.backup"));
    folders(APPLICATION, movable(homes, ".codex", "CODEX_HOME"));
    folders(APPLICATION, in(both(homes, named("GEMINI_CLI_HOME")), ".gemini"));
    folders(APPLICATION, movable(homes, ".copilot", "COPILOT_HOME"));
    folders(APPLICATION, movable(homes, ".grok", "GROK_HOME"));
    folders(APPLICATION, movable(homes, ".pi/agent", "PI_CODING_AGENT_DIR"));
    folders(APPLICATION, in(homes, ".antigravity"));
    folders(APPLICATION, both(in(config, "muse", "github-copilot"), in(data, "opencode", "muse")));
  }

  private void addHistories(Set<Path> data) throws FenceException {
    files(movable(homes, ".bash_history", "HISTFILE"));
    files(in(both(homes, named("ZDOTDIR")), ".zsh_history"));
    files(in(data, "fish/fish_history"));
    files(movable(homes, ".python_history", "PYTHON_HISTORY"));
    files(movable(homes, ".node_repl_history", "NODE_REPL_HISTORY"));
    files(movable(homes, ".psql_history", "PSQL_HISTORY"));
    files(movable(homes, ".mysql_history", "MYSQL_HISTFILE"));
  }

  private void addBrowsers(Set<Path> config, Set<Path> support) {
    folders(PROFILES, in(homes, ".mozilla/firefox", ".thunderbird"));
    folders(PROFILES, in(homes, "snap/firefox", "snap/chromium"));
    folders(PROFILES, in(config, "mozilla", "google-chrome", "google-chrome-beta"));
    folders(PROFILES, in(config, "google-chrome-unstable", "chromium", "microsoft-edge"));
    folders(PROFILES, in(both(config, support), "BraveSoftware"));
    Set<Path> flatpak = in(homes, ".var/app");
    folders(PROFILES, in(flatpak, "org.mozilla.firefox", "com.google.Chrome"));
    folders(PROFILES, in(flatpak, "org.chromium.Chromium", "com.microsoft.Edge"));
    folders(PROFILES, in(flatpak, "com.brave.Browser"));
    folders(PROFILES, in(support, "Firefox", "Google/Chrome", "Chromium", "Microsoft Edge", "Arc"));
  }

  private void folders(int linkDepth, Set<Path> paths) {
    paths.forEach(
        path -> stores.add(new Store(BuiltInDeny.folder(path, REASON), linkDepth, When.ALWAYS)));
  }

  private void files(Set<Path> paths) {
    paths.forEach(path -> stores.add(new Store(BuiltInDeny.file(path, REASON), 0, When.ALWAYS)));
  }

  /** Adds files whose tools fail if they are unreadable, so the child is shown the blank. */
  private void settings(String blank, Set<Path> paths) {
    settings(When.ALWAYS, blank, paths);
  }

  private void settings(When when, String blank, Set<Path> paths) {
    paths.forEach(
        path -> stores.add(new Store(new BuiltInDeny(path, REASON, blank, true), 0, when)));
  }

  private static Set<Path> in(Set<Path> folders, String... names) {
    Set<Path> paths = new LinkedHashSet<>();
    for (Path folder : folders) {
      for (String name : names) {
        paths.add(folder.resolve(name));
      }
    }
    return paths;
  }

  private static Set<Path> both(Set<Path> first, Set<Path> second) {
    Set<Path> paths = new LinkedHashSet<>(first);
    paths.addAll(second);
    return paths;
  }

  /** The usual name in each folder, and wherever one of the variables puts it. */
  private Set<Path> movable(Set<Path> folders, String name, String... movedBy)
      throws FenceException {
    return both(in(folders, name), named(movedBy));
  }

  private Set<Path> named(String... names) throws FenceException {
    Set<Path> paths = new LinkedHashSet<>();
    for (String name : names) {
      paths.addAll(places(variables.getOrDefault(name, ""), name));
    }
    return paths;
  }

  private Set<Path> places(String value, String variable) throws FenceException {
    String what = "The variable " + variable;
    if (value.startsWith("~/")) {
      return in(homes, FileNames.path("." + value.substring(1), what).normalize().toString());
    }
    // A store is turned off by naming a device, and the XDG rules ignore a relative path.
    boolean off = value.isEmpty() || value.matches("/dev/(null|std.*|fd/.*)|/proc/.*");
    if (off || (variable.startsWith("XDG_") && !value.startsWith("/"))) {
      return Set.of();
    }
    // Some people put the secret itself in such a variable, and it must never end up in a rule or a
    // message.
    if (!value.startsWith("/")) {
      dependsOnDisk = true;
      return new File(value).exists()
          ? Set.of(FileNames.path(value, what).toAbsolutePath())
          : Set.of();
    }
    return Set.of(FileNames.path(value, what));
  }
}
