package dev.fence4j.docker.internal.render;

import dev.fence4j.FenceException;
import dev.fence4j.PathRule.Kind;
import dev.fence4j.docker.internal.container.Mount;
import dev.fence4j.internal.host.Checkout;
import dev.fence4j.internal.util.Text;
import dev.fence4j.launcher.container.ContainerGrants;
import dev.fence4j.launcher.container.ImagePaths;
import dev.fence4j.launcher.plan.MountPlan;
import dev.fence4j.launcher.plan.StandIns;
import dev.fence4j.spi.Access;
import dev.fence4j.spi.FileRules;
import dev.fence4j.spi.WrapRequest;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/** Turns the policy's file rules into mounts over the image, each at its path on the host. */
final class PolicyMounts {
  private final WrapRequest request;
  private final FileRules files;
  private final HostFacts facts;
  private final Layout layout;
  private final StandIns standIns;
  private final ContainerGrants grants;

  PolicyMounts(WrapRequest request, HostFacts facts, Layout layout) throws FenceException {
    this.request = request;
    this.facts = facts;
    this.layout = layout;
    files = request.files();
    grants = new ContainerGrants(files, ImagePaths::isImageRoot);
    standIns = new StandIns(request);
  }

  void add(Path launcher) throws FenceException {
    grants.wantIfReadable(request.directory(), "the working directory");
    // A bare name is the image's program, whatever the host has under that name.
    request
        .program()
        .filter(program -> request.argv().get(0).contains("/") && !ImagePaths.isSystem(program))
        .ifPresent(program -> grants.wantIfReadable(program, "the program"));
    facts.shown().forEach(folder -> grants.wantIfReadable(folder, "shown from the host"));
    facts.checkouts().stream()
        .filter(checkout -> checkout.entry().isPresent())
        .forEach(
            checkout -> grants.wantIfReadable(checkout.common(), "a linked worktree's git folder"));

    MountPlan plan = MountPlan.overImage(request, launcher, Set.copyOf(grants.wanted.keySet()));
    grants.wanted.put(launcher, "the launcher");
    for (MountPlan.Mount mount : plan.mounts()) {
      // Of the private folders, only /tmp needs a mount: the engine supplies the others.
      if (mount.kind() != MountPlan.Kind.PRIVATE || mount.path().equals(MountPlan.TMP)) {
        layout.put(translate(mount));
      }
    }
    facts.checkouts().forEach(this::protectSiblings);
    layout.files.addAll(standIns.files());
    grants.warnOfLinks(plan.links().keySet());
    layout.warnings.addAll(grants.warnings);
  }

  private Mount translate(MountPlan.Mount mount) {
    Path path = mount.path();
    String denied = grants.denies.getOrDefault(path, "the policy");
    return switch (mount.kind()) {
      case WRITABLE ->
          Mount.bind(
              path,
              path,
              true,
              grants.wanted.getOrDefault(path, "pinned, since a deny lies in it"));
      case READ_ONLY ->
          grants.denies.containsKey(path)
              ? new Mount(Optional.of(path), path, Kind.DENY_WRITE, denied)
              : Mount.bind(path, path, false, grants.wanted.getOrDefault(path, "the policy"));
      case MASK -> new Mount(Optional.of(cover(mount)), path, Kind.DENY_READ, denied);
      case SCAFFOLD ->
          new Mount(Optional.empty(), path, Kind.DENY_READ, "empty but for the mounts in it");
      case PRIVATE -> Mount.inMemory(path, "private and empty");
    };
  }

  /** A mode-000 file, since /dev/null would read as empty and swallow writes. */
  private Path cover(MountPlan.Mount mask) {
    return standIns.of(mask.path()).orElse(request.mask(mask.isFolder()));
  }

  /**
   * Makes other worktrees' records read-only. In the container those worktrees look deleted, so git
   * would prune them.
   */
  private void protectSiblings(Checkout checkout) {
    Path worktrees = checkout.worktrees();
    if (checkout.entry().isPresent()
        && files.access(checkout.tree()) == Access.WRITE
        && files.access(checkout.entry().get()) != Access.WRITE) {
      String tree = Text.quoted(checkout.tree());
      layout.warnings.add(
          "To commit from "
              + tree
              + ", make it a workspace, with no other rule on its repository.");
    }
    if (!checkout.hasWorktrees()
        || layout.at(worktrees).filter(mount -> mount.showsHost() && mount.writable()).isEmpty()) {
      return;
    }
    List<Path> present =
        facts.checkouts().stream().flatMap(other -> other.entry().stream()).toList();
    Predicate<Path> isSibling =
        path -> path.startsWith(worktrees) && present.stream().noneMatch(path::startsWith);
    layout.mounts.values().removeIf(mount -> mount.showsHost() && isSibling.test(mount.target()));
    layout.put(
        new Mount(Optional.of(worktrees), worktrees, Kind.DENY_WRITE, "other worktrees' records"));
    present.stream()
        .filter(entry -> entry.startsWith(worktrees) && files.access(entry) == Access.WRITE)
        .forEach(entry -> layout.put(Mount.bind(entry, entry, true, "this worktree's record")));
  }
}
