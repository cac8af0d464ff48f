package dev.fence4j.docker.internal.render;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fence4j.FenceException;
import dev.fence4j.docker.internal.container.Mount;
import dev.fence4j.docker.internal.engine.Remedies;
import dev.fence4j.docker.internal.settings.ContainerPaths;
import dev.fence4j.docker.internal.settings.ExtraMount;
import dev.fence4j.docker.internal.settings.PersistentMounts;
import dev.fence4j.docker.internal.settings.Settings;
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
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * What a container gets beyond the policy: a home, a user, a git identity, persistent folders and
 * extra mounts.
 */
final class OwnMounts {
  private final WrapRequest request;
  private final Settings settings;
  private final HostFacts facts;
  private final Layout layout;
  private final Optional<Path> privateHome;
  private final Path home;

  OwnMounts(WrapRequest request, Settings settings, HostFacts facts, Layout layout) {
    this.request = request;
    this.settings = settings;
    this.facts = facts;
    this.layout = layout;
    // Persistent folders need a fixed home.
    Path usual =
        settings.persistent().isEmpty() ? ContainerVariables.home(request) : ImagePaths.HOME;
    privateHome = HomeRules.of(request.files()).folder();
    // The home around persistent folders is private and empty already.
    home =
        privateHome.filter(own -> settings.persistent().isEmpty()).or(settings::home).orElse(usual);
  }

  void add() throws FenceException {
    addHome();
    addUser();
    if (settings.persistent().isPresent()) {
      addPersistent(settings.persistent().get());
    }
    for (Map.Entry<ExtraMount, Path> extra : facts.extraSources().entrySet()) {
      ExtraMount entry = extra.getKey();
      place(
          Mount.bind(extra.getValue(), entry.target(), entry.writable(), "an extra mount"),
          "The mount " + Text.quoted(entry));
    }
    addIdentity();
    if (settings.persistent().isPresent()) {
      checkHidden(settings.persistent().get().root());
    }
  }

  private void addHome() throws FenceException {
    if (privateHome.isPresent() && settings.home().equals(Optional.of(home))) {
      throw Remedies.badPath(
          "The policy asks for a private home, and the persistent folders are in the image's.",
          "Remove imageHome, or the policy's privateHome.");
    }
    layout.variables.put("HOME", home.toString());
    if (settings.home().isEmpty() && isFree(home)) {
      layout.put(Mount.inMemory(home, "the container's home, private and empty"));
    }
  }

  private boolean isFree(Path folder) {
    return !layout.mounts.containsKey(folder) && layout.at(folder).flatMap(Mount::source).isEmpty();
  }

  private void addUser() {
    String name = ContainerVariables.userName(request);
    layout.variables.put("USER", name);
    addUserFile("passwd", facts.user().passwd(name, home));
    addUserFile("group", facts.user().group(name));
  }

  private void addUserFile(String name, String text) {
    Path target = Path.of("/etc", name);
    if (isFree(target)) {
      layout.put(Mount.bind(generate(name, text), target, false, "names the host's user"));
    }
  }

  private Path generate(String name, String text) {
    Path file = request.folder().resolve(name);
    layout.files.add(GeneratedFile.text(file, text));
    return file;
  }

  private void addPersistent(PersistentMounts folders) throws FenceException {
    for (PersistentMounts.Folder folder : folders.folders()) {
      place(
          Mount.bind(folder.onHost(), home.resolve(folder.inHome()), true, folder.reason()),
          "The persistent folder " + Text.quoted(folder.inHome()));
    }
    layout.variables.putAll(folders.environment(home));
  }

  /**
   * Refuses a launch that could see the root of the persistent folders, which holds every agent's
   * logins.
   */
  private void checkHidden(Path root) throws FenceException {
    if (layout.showsHost(root)
        || layout.mounts.values().stream()
            .anyMatch(m -> m.showsHost() && m.target().startsWith(root))
        || facts.extraSources().values().stream().anyMatch(s -> ContainerPaths.overlap(s, root))) {
      throw Remedies.badPath(
          "The launch could read other agents' persistent folders, in " + Text.quoted(root) + ".",
          "Deny reading that folder, or keep it outside what the container sees.");
    }
  }

  private void place(Mount mount, String subject) throws FenceException {
    Optional<Mount> obstacle = layout.inTheWayOf(mount.target());
    if (obstacle.isPresent()) {
      throw Remedies.badPath(
          subject + " collides with the mount that is to " + obstacle.get().rule() + ".",
          "Give one of them another path in the container.");
    }
    // The engine would make these as root, and no tool could then keep anything in ~/.config.
    for (Path parent = mount.target().getParent();
        parent != null && parent.startsWith(home) && !parent.equals(home);
        parent = parent.getParent()) {
      if (isFree(parent)) {
        layout.put(Mount.inMemory(parent, "writable around the mounts in it"));
      }
    }
    layout.put(mount);
  }

  /**
   * Passes the identity and the ignore list as a global config file. Variables would override a
   * repository's own identity.
   */
  private void addIdentity() throws FenceException {
    if (facts.identity().filter(found -> found.isComplete(request.environment())).isEmpty()) {
      layout.warnings.add(
          "No git identity was found for "
              + Text.quoted(request.directory())
              + ", so a commit may fail. Run git config --global to set user.name and user.email.");
    }
    if (facts.identity().isEmpty()) {
      return;
    }
    GitIdentity identity = facts.identity().get();
    GitLocations locations = ExtendedRequest.gitLocationsOf(request);
    boolean sameHome = home.equals(ContainerVariables.hostsHome(request));
    // Such a file would override ours, without the includes that the container lacks.
    boolean seesHostsOwn = sameHome && locations.globalFiles().stream().anyMatch(this::isShown);
    boolean findsThemItself =
        seesHostsOwn && !locations.isMoved() && identity.sources().stream().allMatch(this::isShown);
    if ((findsThemItself || identity.isEmpty()) && IgnoredMatches.of(request.files()).isEmpty()) {
      return;
    }
    String ours = layout.variables.getOrDefault("XDG_CONFIG_HOME", "");
    String chosen = request.environment().getOrDefault("XDG_CONFIG_HOME", ours);
    Path config = chosen.startsWith("/") ? Path.of(chosen).normalize() : home.resolve(".config");
    Path target = config.resolve("git/config");
    String start = "";
    if (privateHome.equals(Optional.of(home))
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
    place(Mount.bind(file, target, false, "your git identity"), "The git identity");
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
