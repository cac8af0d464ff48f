package dev.fence4j.internal.boundary;

import dev.fence4j.internal.host.RealPaths;
import dev.fence4j.internal.policy.ResolvedFiles;
import dev.fence4j.internal.util.Text;
import dev.fence4j.spi.Access;
import dev.fence4j.spi.FileRules;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Decides which of the host's variables that name a location reach the child. Without them a tool
 * would silently use another SDK or other settings than it does outside. A variable that names a
 * location closed to the child is left out, since the tool's default may still work.
 *
 * <p>None of these names a socket, or holds a URL, a command or options, which can hold a secret.
 */
final class LocationVariables {
  /** Most SDKs follow this convention. A value that is a folder's path can be no secret. */
  private static final Pattern HOME = Pattern.compile("\\w+_(HOME|ROOT)|JAVA_HOME_\\w+");

  /** Each holds one path, which need not exist yet. */
  private static final Set<String> PLACES =
      names(
          """
          SHELL TERMINFO TZDIR LOCALE_ARCHIVE
          SSL_CERT_FILE CURL_CA_BUNDLE REQUESTS_CA_BUNDLE NODE_EXTRA_CA_CERTS NIX_SSL_CERT_FILE
          GIT_SSL_CAINFO GIT_SSL_CAPATH AWS_CA_BUNDLE CARGO_HTTP_CAINFO PIP_CERT DENO_CERT
          CODEX_CA_CERTIFICATE GRPC_DEFAULT_SSL_ROOTS_FILE_PATH OPENSSL_CONF OPENSSL_DIR
          SDKMAN_CANDIDATES_DIR NVM_BIN CONDA_PREFIX CONDA_EXE
          HOMEBREW_PREFIX HOMEBREW_CELLAR HOMEBREW_REPOSITORY DEVELOPER_DIR SDKROOT CUDA_PATH
          GOROOT GRADLE_RO_DEP_CACHE LIBCLANG_PATH VIRTUAL_ENV PYTHONHOME
          GIT_CONFIG_SYSTEM GIT_EXEC_PATH
          """);

  /** Each replaces a path in the home, so it would override the command's own {@code HOME}. */
  private static final Set<String> PER_USER =
      names(
          """
          XDG_CONFIG_HOME XDG_DATA_HOME XDG_STATE_HOME XDG_BIN_HOME ZDOTDIR
          SDKMAN_DIR NVM_DIR FNM_DIR N_PREFIX ASDF_DIR ASDF_DATA_DIR MISE_DATA_DIR MISE_CONFIG_DIR
          MAMBA_ROOT_PREFIX GOBIN GOENV GOMODCACHE CARGO_HOME RUSTUP_HOME GRADLE_USER_HOME
          MAVEN_USER_HOME COURSIER_CACHE NUGET_PACKAGES PUB_CACHE PYTHONUSERBASE PIP_CONFIG_FILE
          UV_CONFIG_FILE UV_PYTHON_INSTALL_DIR UV_TOOL_DIR POETRY_CONFIG_DIR
          NPM_CONFIG_PREFIX NPM_CONFIG_USERCONFIG npm_config_prefix npm_config_userconfig
          PNPM_HOME COREPACK_HOME BUN_INSTALL DENO_DIR PLAYWRIGHT_BROWSERS_PATH
          GIT_CONFIG_GLOBAL RIPGREP_CONFIG_PATH GNUPGHOME GH_CONFIG_DIR DOCKER_CONFIG CLOUDSDK_CONFIG
          AWS_CONFIG_FILE AWS_SHARED_CREDENTIALS_FILE CLAUDE_CONFIG_DIR CODEX_HOME PI_CODING_AGENT_DIR
          """);

  /** Each is per user too, and of use only if it can be written. */
  private static final Set<String> CACHES =
      names(
          """
          XDG_CACHE_HOME GOCACHE MISE_CACHE_DIR PIP_CACHE_DIR UV_CACHE_DIR POETRY_CACHE_DIR
          NPM_CONFIG_CACHE npm_config_cache YARN_CACHE_FOLDER CCACHE_DIR
          """);

  private static final Set<String> PER_USER_SEARCH_PATHS = names("GOPATH KUBECONFIG");

  /** Each moves a build's output out of its project, so it is of use only if it can be written. */
  private static final Set<String> OUTPUTS =
      names("CARGO_TARGET_DIR UV_PROJECT_ENVIRONMENT PYTHONPYCACHEPREFIX");

  private static final Set<String> SEARCH_PATHS =
      names(
          """
          XDG_CONFIG_DIRS XDG_DATA_DIRS SSL_CERT_DIR TERMINFO_DIRS LOCPATH MANPATH KUBECONFIG
          GOPATH CLASSPATH PYTHONPATH NODE_PATH GEM_PATH PERL5LIB LD_LIBRARY_PATH LIBRARY_PATH
          CPATH C_INCLUDE_PATH CPLUS_INCLUDE_PATH PKG_CONFIG_PATH CMAKE_PREFIX_PATH
          """);

  /** Each tells a version manager which of its folders to use, or git which of its files. */
  private static final Pattern SELECTOR =
      Pattern.compile(
          "(PY|RB|NOD|J|GO)ENV_VERSION|(ASDF|MISE)_\\w+_VERSION|RUSTUP_TOOLCHAIN|GOTOOLCHAIN"
              + "|GIT_CONFIG_NOSYSTEM");

  /** A launch has its own copy of these, with only what it was granted of the host's. */
  private static final List<String> PRIVATE_FOLDERS = List.of("/tmp", "/dev", "/proc");

  /** Several variables often name one file, such as a bundle of certificates. */
  private final Map<Path, Path> realPaths = new HashMap<>();

  private final FileRules files;
  private final String hostHome;
  private final boolean ownHome;

  /**
   * @param ownHome whether the command sets another home than the host's
   */
  LocationVariables(FileRules files, String hostHome, boolean ownHome) {
    this.hostHome = hostHome;
    this.ownHome = ownHome;
    this.files = files;
  }

  private static Set<String> names(String words) {
    return Set.copyOf(Text.words(words));
  }

  /** What the child gets for this variable of the host's. */
  Optional<String> inherit(String name, String value) {
    if (ownHome && isPerUser(name, value)) {
      return Optional.empty();
    }
    if (SEARCH_PATHS.contains(name)) {
      return Optional.of(
              Stream.of(value.split(":", -1))
                  .filter(entry -> !entry.startsWith("/") || allows(entry, Access.READ))
                  .collect(Collectors.joining(":")))
          .filter(kept -> !kept.replace(":", "").isEmpty());
    }
    boolean passes;
    if (PLACES.contains(name) || PER_USER.contains(name)) {
      passes = value.equals("/dev/null") || allows(value, Access.READ);
    } else if (OUTPUTS.contains(name) || CACHES.contains(name)) {
      passes = allows(value, Access.WRITE);
    } else if (value.startsWith("/") && HOME.matcher(name).matches()) {
      passes = allows(value, Access.READ) && Files.isDirectory(Path.of(value));
    } else {
      passes = SELECTOR.matcher(name).matches() && value.matches("[\\w.+:-]+");
    }
    return passes ? Optional.of(value) : Optional.empty();
  }

  /**
   * Whether the variable would lead a tool from the private home back to the hidden one, where it
   * can keep nothing. A folder that holds a tool's programs counts only if it is partly hidden.
   */
  boolean leadsToHiddenHome(String name, String value, ResolvedFiles resolved) {
    boolean holdsState =
        PER_USER.contains(name) || CACHES.contains(name) || PER_USER_SEARCH_PATHS.contains(name);
    if (!holdsState && !HOME.matcher(name).matches()) {
      return false;
    }
    try {
      return Stream.of(value.split(":"))
          .filter(entry -> entry.startsWith("/"))
          .map(entry -> RealPaths.asFarAsItExists(Path.of(entry)))
          .anyMatch(
              real ->
                  resolved.isInHiddenHome(real)
                      && (holdsState || files.access(real) == Access.NONE));
    } catch (InvalidPathException unspeltInThisLocale) {
      return true;
    }
  }

  /** An unknown tool's folder in the home may hold its state. A JDK there does not. */
  private boolean isPerUser(String name, String value) {
    return PER_USER.contains(name)
        || CACHES.contains(name)
        || PER_USER_SEARCH_PATHS.contains(name)
        || (HOME.matcher(name).matches()
            && !name.startsWith("JAVA_HOME")
            && (value + "/").startsWith(hostHome.replaceFirst("/*$", "/")));
  }

  boolean allows(String value, Access needed) {
    Path named;
    try {
      named = Path.of(value).normalize();
    } catch (InvalidPathException unspeltInThisLocale) {
      return false;
    }
    if (!named.isAbsolute()) {
      return false;
    }
    Path real = realPaths.computeIfAbsent(named, RealPaths::asFarAsItExists);
    if (needed == Access.WRITE) {
      return files.access(real) == Access.WRITE;
    }
    return isShown(real)
        && (isShown(named) || files.links().keySet().stream().anyMatch(named::startsWith));
  }

  /** A hidden folder counts if something in it is granted, as one tool's settings may be. */
  private boolean isShown(Path path) {
    boolean open = files.access(path) != Access.NONE;
    return (open && PRIVATE_FOLDERS.stream().noneMatch(path::startsWith))
        || files.rules().stream()
            .filter(rule -> rule.kind().isGrant() && files.access(rule.path()) != Access.NONE)
            .anyMatch(
                grant -> grant.path().startsWith(path) || (open && path.startsWith(grant.path())));
  }
}
