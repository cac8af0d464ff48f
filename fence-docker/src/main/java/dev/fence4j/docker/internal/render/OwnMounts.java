package dev.fence4j.docker.internal.render;

import dev.fence4j.FenceException;
import dev.fence4j.docker.internal.container.Mount;
import dev.fence4j.docker.internal.engine.Remedies;
import dev.fence4j.docker.internal.settings.ContainerPaths;
import dev.fence4j.docker.internal.settings.ExtraMount;
import dev.fence4j.docker.internal.settings.PersistentMounts;
import dev.fence4j.docker.internal.settings.Settings;
import dev.fence4j.internal.host.HomeRules;
import dev.fence4j.internal.util.Text;
import dev.fence4j.launcher.container.ContainerVariables;
import dev.fence4j.launcher.container.ImagePaths;
import dev.fence4j.spi.GeneratedFile;
import dev.fence4j.spi.WrapRequest;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;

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
    Optional<Mount> identity = new GitSettings(request, facts, layout, home).add();
    if (identity.isPresent()) {
      place(identity.get(), "The git identity");
    }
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
}
