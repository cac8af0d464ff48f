package dev.fence4j.docker.internal.render;

import dev.fence4j.FenceException;
import dev.fence4j.PathRule;
import dev.fence4j.docker.internal.container.Installation;
import dev.fence4j.docker.internal.engine.Remedies;
import dev.fence4j.docker.internal.image.Dockerfiles;
import dev.fence4j.docker.internal.image.Image;
import dev.fence4j.docker.internal.settings.ContainerPaths;
import dev.fence4j.docker.internal.settings.ExtraMount;
import dev.fence4j.docker.internal.settings.Settings;
import dev.fence4j.internal.host.Checkout;
import dev.fence4j.internal.host.CredentialStores;
import dev.fence4j.internal.host.GitIdentity;
import dev.fence4j.internal.host.MountInfo;
import dev.fence4j.internal.host.RealPaths;
import dev.fence4j.internal.util.Text;
import dev.fence4j.launcher.container.ContainerGrants;
import dev.fence4j.launcher.container.ContainerVariables;
import dev.fence4j.launcher.container.HostGit;
import dev.fence4j.launcher.container.User;
import dev.fence4j.launcher.plan.MountPlan;
import dev.fence4j.spi.WrapRequest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * All that rendering needs to read from this machine, so that the renderer itself is pure.
 *
 * @param extraSources the real source of each extra mount
 */
public record HostFacts(
    Optional<Image> image,
    User user,
    Optional<GitIdentity> identity,
    Optional<byte[]> ignoreList,
    List<Checkout> checkouts,
    List<Path> shown,
    Map<ExtraMount, Path> extraSources,
    HostMounts mounts) {

  public static HostFacts read(WrapRequest request, Settings settings) throws FenceException {
    Installation installed = Installation.of(request.mechanism());
    try {
      Map<ExtraMount, Path> sources = new LinkedHashMap<>();
      for (ExtraMount mount : settings.mounts()) {
        sources.put(mount, sourceOf(mount, request, settings, installed));
      }
      checkNotWritable(settings.engine().settingsFolder(), request, sources);
      checkNotWritable(settings.images().map(Dockerfiles::folder), request, sources);
      List<Path> shown = new ArrayList<>();
      for (Path folder : settings.shown()) {
        shown.add(withoutLinks(folder, "The shown folder " + Text.quoted(folder)));
      }
      Optional<GitIdentity> identity = HostGit.identity(request);
      return new HostFacts(
          settings.imageToRun(),
          User.owning(request.ownerLock(), installed.rootless()),
          identity,
          identity.flatMap(found -> found.ignoreList(request.files())),
          ContainerGrants.checkouts(request),
          shown,
          sources,
          HostMounts.of(MountInfo.read()));
    } catch (IOException e) {
      throw ContainerGrants.refusal(e);
    }
  }

  /** Refuses a launch that could write files that Docker later uses outside the sandbox. */
  private static void checkNotWritable(
      Optional<Path> trusted, WrapRequest request, Map<ExtraMount, Path> extras)
      throws FenceException {
    List<Path> writable = new ArrayList<>();
    extras.keySet().stream().filter(ExtraMount::writable).map(extras::get).forEach(writable::add);
    for (Path folder : trusted.stream().toList()) {
      if (MountPlan.allowsWritesIn(request.files(), folder)
          || writable.stream().anyMatch(source -> ContainerPaths.overlap(source, folder))) {
        throw new FenceException(
            FenceException.NOT_ADMITTED,
            "The launch could write in " + Text.quoted(folder) + ", which Docker obeys.",
            "Deny writing that folder, or keep it outside the grants and extra mounts.");
      }
    }
  }

  private static Path sourceOf(
      ExtraMount mount, WrapRequest request, Settings settings, Installation installed)
      throws IOException {
    String subject = "The mount " + Text.quoted(mount);
    Path source =
        withoutLinks(
            mount.source(ContainerVariables.hostsHome(request), request.directory()), subject);
    List<Path> sockets = new ArrayList<>(settings.engine().sockets());
    installed.engineSocket().ifPresent(sockets::add);
    List<Path> stores =
        new CredentialStores(Map.of("HOME", ContainerVariables.hostsHome(request).toString()))
            .paths();
    Optional<String> danger = ExtraMount.danger(source, sockets, stores);
    if (!Files.isDirectory(source) && !Files.isRegularFile(source)) {
      danger = danger.or(() -> Optional.of("it is neither a folder nor a file"));
    }
    for (PathRule rule : request.files().denies()) {
      boolean forbids =
          rule.kind() == PathRule.Kind.DENY_READ
              || (rule.kind() == PathRule.Kind.DENY_WRITE && mount.writable());
      if (forbids && ContainerPaths.overlap(rule.path(), source)) {
        danger = danger.or(() -> Optional.of("it would get round the rule " + rule));
      }
    }
    List<Path> runOutside =
        new ArrayList<>(List.of(RealPaths.asFarAsItExists(installed.docker()), installed.docker()));
    installed.git().ifPresent(runOutside::add);
    if (mount.writable() && runOutside.stream().anyMatch(program -> program.startsWith(source))) {
      danger = danger.or(() -> Optional.of("the launch could replace docker or git"));
    }
    if (danger.isPresent()) {
      throw Remedies.badPath(
          subject + " is refused: " + danger.get() + ".", "Mount a folder of its own.");
    }
    return source;
  }

  /**
   * Refuses a path through a symlink, except one directly under /. Only root can make those, and
   * macOS has /tmp and /var.
   */
  private static Path withoutLinks(Path path, String subject) throws IOException {
    if (!Files.exists(path)) {
      throw Remedies.badPath(
          subject + " names " + Text.quoted(path) + ", which does not exist.",
          "Create it before the launch, or correct the path.");
    }
    Path real = path.toRealPath();
    Path plain = path.normalize();
    Path top = plain.getNameCount() == 0 ? plain : Path.of("/").resolve(plain.getName(0));
    if (!real.equals(top.toRealPath().resolve(top.relativize(plain)))) {
      throw Remedies.badPath(
          subject + " passes through a symlink, which an earlier launch may have planted.",
          "If you mean it, give the real path " + Text.quoted(real) + ".");
    }
    return real;
  }
}
