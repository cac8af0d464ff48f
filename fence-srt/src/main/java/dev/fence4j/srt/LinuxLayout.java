package dev.fence4j.srt;

import static dev.fence4j.launcher.plan.MountPlan.DEV;
import static dev.fence4j.launcher.plan.MountPlan.DEVICES;
import static dev.fence4j.launcher.plan.MountPlan.PROC;
import static dev.fence4j.launcher.plan.MountPlan.ROOT;

import dev.fence4j.FenceException;
import dev.fence4j.PathRule;
import dev.fence4j.internal.util.Text;
import dev.fence4j.launcher.plan.MountPlan;
import dev.fence4j.launcher.plan.MountPlan.Kind;
import dev.fence4j.launcher.plan.MountPlan.Mount;
import dev.fence4j.spi.Access;
import dev.fence4j.spi.FileRules;
import dev.fence4j.spi.WrapRequest;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/** Renders a launch's {@link MountPlan} as the four lists of srt's settings. */
final class LinuxLayout {
  final Settings settings = new Settings();
  final MountPlan plan;

  /** A writable file that srt would mount a read grant over. */
  private Optional<Path> shadowedFile = Optional.empty();

  /**
   * Lays a launch out, with a private {@code /tmp} if srt can give it one.
   *
   * @param needed what must be readable for the command to be started
   */
  static LinuxLayout of(WrapRequest request, Set<Path> needed) throws FenceException {
    refuseKernelPaths(request.files());
    Set<Path> topLevel = request.files().access(ROOT) == Access.NONE ? topLevel() : Set.of();
    LinuxLayout layout =
        new LinuxLayout(MountPlan.overReadOnlyHost(request, needed, topLevel, true));
    if (layout.shadowedFile.isPresent()) {
      layout = new LinuxLayout(MountPlan.overReadOnlyHost(request, needed, topLevel, false));
    }
    if (layout.shadowedFile.isPresent()) {
      throw new FenceException(
          FenceException.BAD_PATH,
          "srt cannot grant writing the single file %s in a folder that is readable only by a grant."
              .formatted(Text.quoted(layout.shadowedFile.get())),
          "Grant writing a folder that holds it, or choose another backend.");
    }
    return layout;
  }

  private static void refuseKernelPaths(FileRules files) throws FenceException {
    for (PathRule rule : files.rules()) {
      boolean grantsDevice = rule.kind().isGrant() && DEVICES.contains(rule.path());
      if ((rule.path().startsWith(DEV) || rule.path().startsWith(PROC)) && !grantsDevice) {
        throw new FenceException(
            FenceException.BAD_PATH,
            "srt gives a launch its own /proc and /dev, so it cannot " + rule + ".",
            "Remove that rule, or choose another backend.");
      }
    }
  }

  /** Given a hidden root, srt would list it itself, and Fence would not know what it mounted. */
  private static Set<Path> topLevel() throws FenceException {
    Set<Path> entries = new TreeSet<>();
    try (DirectoryStream<Path> root =
        Files.newDirectoryStream(ROOT, entry -> !Files.isSymbolicLink(entry))) {
      root.forEach(entries::add);
    } catch (IOException e) {
      throw new FenceException(
          FenceException.BAD_PATH, "Cannot list / to hide it.", "Choose another backend.", e);
    }
    return entries;
  }

  private LinuxLayout(MountPlan plan) {
    this.plan = plan;
    for (Mount mount : plan.mounts()) {
      Path path = mount.path();
      if (path.equals(ROOT) || path.equals(DEV) || path.equals(PROC)) {
        continue;
      }
      Mount above = plan.above(path);
      if (mount.kind() == Kind.WRITABLE) {
        grantWrite(mount, above);
      } else if (mount.kind() == Kind.READ_ONLY) {
        (above.kind() == Kind.WRITABLE ? settings.denyWrite : settings.allowRead).add(path);
      } else if (above.kind().showsHost()) {
        settings.denyRead.add(path);
      }
    }
  }

  /**
   * In a hidden folder srt mounts the write grants first and the read grants over them. Hiding the
   * write grant as well makes srt mount it once more, on top. That works only for a folder.
   */
  private void grantWrite(Mount grant, Mount above) {
    settings.allowWrite.add(grant.path());
    if (!settings.allowRead.contains(above.path())) {
      return;
    }
    if (isFolder(grant)) {
      settings.denyRead.add(grant.path());
    } else {
      shadowedFile = Optional.of(grant.path());
    }
  }

  /** The plan assumes that a path with no region is a folder, so ask the file system too. */
  static boolean isFolder(Mount mount) {
    return mount.isFolder() && !Files.isRegularFile(mount.path());
  }
}
