package dev.fence4j.docker.internal.render;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fence4j.docker.internal.container.Mount;
import dev.fence4j.internal.host.ExtendedRequest;
import dev.fence4j.internal.host.GitIdentity;
import dev.fence4j.internal.host.GitLocations;
import dev.fence4j.internal.host.HomeRules;
import dev.fence4j.internal.host.IgnoredMatches;
import dev.fence4j.internal.host.RealPaths;
import dev.fence4j.internal.util.Text;
import dev.fence4j.launcher.container.ContainerVariables;
import dev.fence4j.launcher.container.ImagePaths;
import dev.fence4j.spi.GeneratedFile;
import dev.fence4j.spi.WrapRequest;
import java.nio.file.Path;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Passes git's identity and ignore list to a container as a config file. Variables would override a
 * repository's own identity.
 *
 * @param home the container's
 */
record GitSettings(WrapRequest request, HostFacts facts, Layout layout, Path home) {
  /** Adds the files and variables, and returns the mount of the settings if they need one. */
  Optional<Mount> add() {
    if (facts.identity().filter(found -> found.isComplete(request.environment())).isEmpty()) {
      layout.warnings.add(
          "No git identity was found for "
              + Text.quoted(request.directory())
              + ", so a commit may fail. Run git config --global to set user.name and user.email.");
    }
    if (facts.identity().isEmpty()) {
      return Optional.empty();
    }
    GitIdentity identity = facts.identity().get();
    GitLocations locations = ExtendedRequest.gitLocationsOf(request);
    boolean sameHome = home.equals(ContainerVariables.hostsHome(request));
    // Such a file would override ours, without the includes that the container lacks.
    boolean seesHostsOwn = sameHome && locations.globalFiles().stream().anyMatch(this::isShown);
    boolean findsThemItself =
        seesHostsOwn && !locations.isMoved() && identity.sources().stream().allMatch(this::isShown);
    if ((findsThemItself || identity.isEmpty()) && IgnoredMatches.of(request.files()).isEmpty()) {
      return Optional.empty();
    }
    String ours = layout.variables.getOrDefault("XDG_CONFIG_HOME", "");
    String chosen = request.environment().getOrDefault("XDG_CONFIG_HOME", ours);
    Path config = chosen.startsWith("/") ? Path.of(chosen).normalize() : home.resolve(".config");
    Path target = config.resolve("git/config");
    String start = "";
    if (HomeRules.of(request.files()).folder().equals(Optional.of(home))
        && Stream.of(GitLocations.SYSTEM, GitLocations.NO_SYSTEM)
            .noneMatch(request.environment()::containsKey)) {
      // This leaves the home empty, and its global file free for git config --global to write.
      target = ImagePaths.OWN.resolve("gitconfig");
      layout.variables.put(GitLocations.SYSTEM, target.toString());
      start = "[include]\n\tpath = /etc/gitconfig\n";
    } else if (seesHostsOwn
        || ImagePaths.isSystem(target)
        || layout.inTheWayOf(target).isPresent()) {
      target = ImagePaths.OWN.resolve("gitconfig");
      layout.variables.put("GIT_CONFIG_GLOBAL", target.toString());
    }
    Optional<Path> ignoreList = facts.ignoreList().map(this::addIgnoreList);
    String text = start + identity.config(origin -> seesHostsOwn && isShown(origin), ignoreList);
    // The plan leaves out the other settings, which can hold a token.
    Path file = request.folder().resolve("git-identity");
    String preview = start + identity.config(origin -> false, ignoreList);
    layout.files.add(GeneratedFile.of(file, text.getBytes(UTF_8), () -> preview));
    return Optional.of(Mount.bind(file, target, false, "your git identity"));
  }

  private Path addIgnoreList(byte[] list) {
    Path file = request.folder().resolve("git-ignore");
    Path target = ImagePaths.OWN.resolve("gitignore");
    layout.files.add(GeneratedFile.of(file, list, () -> "A copy of your ignore list\n"));
    layout.put(Mount.bind(file, target, false, "your ignore list"));
    return target;
  }

  private boolean isShown(Path file) {
    return layout.showsHost(file) && layout.showsHost(RealPaths.asFarAsItExists(file));
  }
}
