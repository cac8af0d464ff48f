package dev.fence4j.kubernetes.internal.render;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fence4j.FenceException;
import dev.fence4j.PathRule;
import dev.fence4j.internal.host.Checkout;
import dev.fence4j.internal.host.ExtendedRequest;
import dev.fence4j.internal.host.FileNames;
import dev.fence4j.internal.host.GitIdentity;
import dev.fence4j.internal.host.HomeRules;
import dev.fence4j.internal.host.RealPaths;
import dev.fence4j.internal.host.ToolchainFolders;
import dev.fence4j.internal.util.Text;
import dev.fence4j.kubernetes.internal.cluster.Manifest;
import dev.fence4j.kubernetes.internal.cluster.Settings;
import dev.fence4j.kubernetes.internal.files.CopiedPaths;
import dev.fence4j.launcher.container.ContainerGrants;
import dev.fence4j.launcher.container.ContainerVariables;
import dev.fence4j.launcher.container.HostGit;
import dev.fence4j.launcher.container.ImagePaths;
import dev.fence4j.launcher.plan.MountPlan;
import dev.fence4j.spi.Access;
import dev.fence4j.spi.FileRules;
import dev.fence4j.spi.WrapRequest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * Where a pod has which of the host's files. Its image is read-only, so each needs a volume above
 * it.
 */
final class PodLayout {
  static final Path GIT_SETTINGS = Manifest.FOLDER.resolve("gitconfig");
  private static final Path GIT_IGNORE = Manifest.FOLDER.resolve("gitignore");

  /** The top folders in which an image keeps nothing that a command needs. */
  private static final List<Path> EMPTY_TOPS =
      ImagePaths.paths("/tmp /home /Users /root /mnt /media /srv");

  final Path home;
  final List<Path> mounts = new ArrayList<>();
  final CopiedPaths copied;
  final List<PathRule> rules = new ArrayList<>();
  final List<String> warnings;
  private final WrapRequest request;

  PodLayout(WrapRequest request, Settings settings) throws IOException {
    this.request = request;
    FileRules files = request.files();
    ContainerGrants grants = new ContainerGrants(files, ImagePaths::isSystem);
    for (Path folder : request.isTrial() ? List.<Path>of() : settings.shown()) {
      grants.wantIfReadable(RealPaths.asFarAsItExists(folder), "shown from the host");
    }
    grants.warnOfLinks(files.links().keySet());
    warnings = grants.warnings;
    Optional<Path> privateHome = HomeRules.of(files).folder();
    home = privateHome.orElse(ContainerVariables.home(request));
    ToolchainFolders toolchains = ToolchainFolders.in(((ExtendedRequest) request).policy());
    List<Path> own = new ArrayList<>(List.of(request.temporaryFolder()));
    privateHome.ifPresent(own::add);
    toolchains.own().stream().map(RealPaths::asFarAsItExists).sorted().forEach(own::add);
    SortedSet<Path> roots = new TreeSet<>(grants.wanted.keySet());
    roots.removeIf(
        root ->
            own.contains(root) || files.access(root) == Access.NONE || isOnlyFor(toolchains, root));
    for (Path kubeconfig : settings.kubeconfigs()) {
      if (isCopied(kubeconfig, roots)) {
        throw new FenceException(
            FenceException.BAD_PATH,
            "The pod would be given the kubeconfig " + Text.quoted(kubeconfig) + ".",
            "Deny reading it, or keep it outside the grants.");
      }
    }
    List<Path> folders = new ArrayList<>(List.of(home));
    if (!ImagePaths.isSystem(request.directory())) {
      folders.add(request.directory());
    }
    if (roots.stream().noneMatch(request.directory()::startsWith)) {
      warnings.add(
          "The working directory "
              + Text.quoted(request.directory())
              + " is not granted, so the pod has none of the host's files there.");
    }
    for (Path root : roots) {
      boolean comesBack = files.access(root) == Access.WRITE;
      rules.add(
          PathRule.of(
              comesBack ? PathRule.Kind.ALLOW_WRITE : PathRule.Kind.ALLOW_READ,
              root,
              comesBack ? "copied into the pod, and back" : "copied into the pod"));
    }
    addMounts(
        Stream.of(List.of(MountPlan.TMP, Manifest.FOLDER), own, folders, roots)
            .flatMap(Collection::stream)
            .toList());
    copied =
        new CopiedPaths(
            files, roots, own, folders, gitFiles(roots), otherWorktrees(), settings.copyLimit());
  }

  /**
   * The image has its own programs, and a cache of the host's can hold gigabytes that no build
   * needs.
   */
  private boolean isOnlyFor(ToolchainFolders toolchains, Path root) {
    List<PathRule> grants =
        request.files().rules().stream()
            .filter(rule -> rule.kind().isGrant() && rule.path().equals(root))
            .toList();
    return Files.isDirectory(root)
        && !grants.isEmpty()
        && grants.stream()
            .allMatch(
                rule -> toolchains.reasons().contains(rule.reason()) || HomeRules.showsTool(rule));
  }

  private void addMounts(List<Path> paths) throws FenceException {
    SortedSet<Path> points = new TreeSet<>();
    for (Path path : paths) {
      points.add(mountPointOf(path));
    }
    for (Path point : RealPaths.outermost(points)) {
      if (!FileNames.canSpell(point) || point.toString().contains(":")) {
        throw new FenceException(
            FenceException.BAD_PATH,
            "A pod cannot have a volume at " + Text.quoted(point) + ".",
            "Use a path with no colon.");
      }
      mounts.add(point);
      rules.add(
          PathRule.of(PathRule.Kind.ALLOW_WRITE, point, "the pod's own, in place of the image's"));
    }
  }

  /**
   * A volume belongs to root, so its mode and times cannot be set. A write grant is therefore made
   * inside one, unless that would hide what the image keeps beside it.
   */
  private Path mountPointOf(Path path) throws FenceException {
    Path parent = Objects.requireNonNullElse(path.getParent(), path);
    boolean parentIsFree =
        !ImagePaths.isSystem(parent) && (parent.getNameCount() > 1 || EMPTY_TOPS.contains(parent));
    if (!Files.isRegularFile(path)) {
      return parentIsFree && request.files().access(path) == Access.WRITE ? parent : path;
    } else if (ImagePaths.isSystem(parent)) {
      throw new FenceException(
          FenceException.BAD_PATH,
          "A pod cannot be given " + Text.quoted(path) + ", since the image supplies its folder.",
          "Move the file into a folder of its own.");
    }
    return parent;
  }

  private boolean isCopied(Path file, Set<Path> roots) {
    Path real = RealPaths.asFarAsItExists(file);
    return request.files().access(real) != Access.NONE && roots.stream().anyMatch(real::startsWith);
  }

  /** The system's settings, so that the home's and a repository's own outrank them. */
  private Map<Path, byte[]> gitFiles(Set<Path> roots) {
    Optional<GitIdentity> identity =
        request.isTrial() ? Optional.empty() : HostGit.identity(request);
    Optional<byte[]> ignoreList = identity.flatMap(found -> found.ignoreList(request.files()));
    String text =
        "[include]\n\tpath = /etc/gitconfig\n[safe]\n\tdirectory = *\n"
            + identity
                .map(
                    found ->
                        found.config(
                            origin -> isCopied(origin, roots), ignoreList.map(list -> GIT_IGNORE)))
                .orElse("");
    return Map.of(GIT_SETTINGS, text.getBytes(UTF_8), GIT_IGNORE, ignoreList.orElse(new byte[0]));
  }

  /** git prunes the record of a worktree that it cannot see, as it cannot in the pod. */
  private Set<Path> otherWorktrees() throws IOException {
    List<Checkout> checkouts = ContainerGrants.checkouts(request);
    Set<Path> records = new HashSet<>();
    for (Checkout checkout : checkouts) {
      if (checkout.hasWorktrees()) {
        try (Stream<Path> entries = Files.list(checkout.worktrees())) {
          entries.forEach(records::add);
        }
      }
    }
    checkouts.forEach(checkout -> checkout.entry().ifPresent(records::remove));
    return records;
  }
}
