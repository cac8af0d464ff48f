package dev.fence4j.internal.advice;

import dev.fence4j.Event;
import dev.fence4j.PathRule;
import dev.fence4j.internal.net.Endpoint;
import dev.fence4j.internal.util.Text;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Recognises what ordinary programs try in passing, and do without. */
final class Probes {
  private static final Pattern CONVENIENCES =
      Pattern.compile(
          "/(__pycache__|\\.pytest_cache|pytest-cache-files-\\w+|node-compile-cache|fontconfig"
              + "|hsperfdata_[^/]+)(/|$)"
              + "|/(\\.\\w+_history(-\\d+\\.tmp)?|\\.?lesshs[tQ]|\\.viminfo|\\.wget-hsts)$"
              + "|^/dev/(tty|dtracehelper)$");

  /** The C library asks these for users' names, and sends its log there. */
  private static final Pattern SERVICES =
      Pattern.compile("/nscd/socket$|/systemd/(userdb|journal)/|/sss/pipes/|^/dev/log$");

  /** Clients look for a login, and shells for their history, whether or not they need one. */
  private static final Pattern PERSONAL =
      Pattern.compile(
          "/(\\.netrc|\\.\\w+_history|\\.gitconfig|\\.config/git/\\w+|\\.curlrc|\\.wgetrc|\\.inputrc"
              + "|\\.mavenrc)$");

  /** Tools look for these in every folder above a project. */
  private static final Pattern INHERITED =
      Pattern.compile(
          "package\\.json|node_modules|\\.(npm|yarn)rc(\\.yml)?|\\.editorconfig|\\.git(ignore)?"
              + "|pyproject\\.toml|setup\\.cfg|(pytest|tox)\\.ini|Cargo\\.toml|go\\.work|\\.mvn");

  /** git takes these locks for upkeep that it can skip. */
  private static final Pattern GIT_UPKEEP =
      Pattern.compile("/(index|packed-refs|maintenance|gc\\.pid|gc\\.log)\\.lock$");

  private static final List<String> REFRESH_THE_INDEX = Text.words("status diff describe");
  private static final List<String> NEED_THE_INDEX =
      Text.words("add commit checkout switch restore reset stash merge rebase pull rm mv apply");
  private static final List<String> NEED_PACKED_REFS =
      Text.words("branch tag update-ref pack-refs gc");

  /** These touch a file only because they were told to. */
  private static final List<String> FILE_TOOLS =
      Text.words(
          """
          cat head tail grep rg sed awk cp mv rm ls find tar zip base64 od xxd strings wc tee touch
          mkdir dd sh dash
          """);

  private Probes() {}

  /** Whether the file only makes a later run faster or more comfortable. */
  static boolean isConvenience(Path written) {
    return CONVENIENCES.matcher(written.toString()).find();
  }

  static boolean isProbe(Refusal refusal, Circumstances launch) {
    if (refusal.isLookup() || isLocalService(refusal) || standsForLookup(refusal, launch)) {
      return launch.succeeded();
    }
    if (refusal.is(Event.SOCKET)) {
      return SERVICES.matcher(refusal.target()).find();
    }
    if (refusal.path().isEmpty() || FILE_TOOLS.contains(refusal.program())) {
      return false;
    }
    Path path = refusal.path().get();
    if (refusal.is(Event.WRITE)) {
      return isConvenience(path)
          || isGitUpkeep(refusal, launch)
          || isLinkByAClone(refusal, path, launch)
          || isVersionCheckByPip(refusal, launch);
    }
    return PERSONAL.matcher(refusal.target()).find()
        || isSearchAbove(path, launch)
        // Every JVM lists /tmp, for the files of other JVMs.
        || (refusal.program().equals("java") && refusal.target().equals("/tmp"))
        // ssh tries each usual key, and the launcher each folder on the PATH.
        || (launch.succeeded() && (refusal.program().equals("ssh") || refusal.isByLauncher()));
  }

  /** With the network closed, a request to the proxy takes the place of a query that would fail. */
  private static boolean standsForLookup(Refusal refusal, Circumstances launch) {
    return refusal.event().source() == Event.Source.PROXY && !launch.hasProxy();
  }

  /** Tests and build tools look for a database or a daemon, and go on without it. */
  private static boolean isLocalService(Refusal refusal) {
    return refusal.event().source() == Event.Source.KERNEL
        && refusal.host().filter(Endpoint::isLoopback).isPresent();
  }

  private static boolean isGitUpkeep(Refusal refusal, Circumstances launch) {
    if (!refusal.program().equals("git") || !GIT_UPKEEP.matcher(refusal.target()).find()) {
      return false;
    }
    CommandText command = launch.command();
    if (launch.succeeded()) {
      return true;
    }
    return refusal.target().endsWith("/index.lock")
        ? command.has(REFRESH_THE_INDEX) && !command.has(NEED_THE_INDEX)
        : !command.has(NEED_PACKED_REFS);
  }

  /** A local clone tries a hard link to an object of its source, and copies it if that fails. */
  private static boolean isLinkByAClone(Refusal refusal, Path path, Circumstances launch) {
    return refusal.program().equals("git")
        && launch.command().has(List.of("clone"))
        && path.toString().contains("/objects/")
        && Files.isRegularFile(path);
  }

  /** pip asks rustc for its version, and rustup's stand-in first makes its folder. */
  private static boolean isVersionCheckByPip(Refusal refusal, Circumstances launch) {
    return refusal.program().equals("rustc")
        && refusal.target().endsWith("/.rustup")
        && launch.command().has(List.of("pip", "pip3"));
  }

  /** A search goes up from the command's directory, and from its temporary folder and caches. */
  private static boolean isSearchAbove(Path path, Circumstances launch) {
    boolean isMarker = INHERITED.matcher(String.valueOf(path.getFileName())).matches();
    Path folder = isMarker ? path.resolveSibling("") : path;
    boolean isFences =
        launch.resolved().files().own().folders().stream().anyMatch(folder::startsWith);
    Stream<Path> writable =
        launch.resolved().files().rules().stream()
            .filter(rule -> rule.kind() == PathRule.Kind.ALLOW_WRITE)
            .map(PathRule::path);
    return (isMarker || isFences || launch.succeeded())
        && Stream.concat(Stream.of(launch.directory()), writable)
            .anyMatch(start -> start.startsWith(folder) && !start.equals(folder));
  }
}
