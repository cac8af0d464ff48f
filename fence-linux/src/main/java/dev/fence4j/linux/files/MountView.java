package dev.fence4j.linux.files;

import dev.fence4j.launcher.plan.MountPlan;
import dev.fence4j.launcher.plan.MountPlan.Kind;
import dev.fence4j.launcher.plan.MountPlan.Mount;
import dev.fence4j.spi.Access;
import dev.fence4j.spi.FileRules;
import dev.fence4j.spi.Region;
import java.nio.file.Path;
import java.util.List;

/**
 * The table of a launch under bubblewrap: the policy, as far as the mounts show the host's files.
 */
public final class MountView {
  private MountView() {}

  /** A table that the broker enforces, beside mounts that do less. */
  public static PathTable enforced(FileRules files, MountPlan plan, Path launcher) {
    PathTable table = of(files, plan, launcher);
    // A grant in /dev can make that folder brokered. The command must still open these itself.
    for (Path device : List.of(Path.of("/dev/pts"), Path.of("/dev/tty"), Path.of("/dev/null"))) {
      if (!table.has(device) && plan.mounts().stream().anyMatch(MountView::isGrantInDev)) {
        table.put(device, Access.WRITE, device.endsWith("pts"));
      }
    }
    table.brokerGrantedFiles();
    table.brokerPatterns(files);
    return table.divide(files);
  }

  private static boolean isGrantInDev(Mount mount) {
    return mount.kind().showsHost() && mount.isFolder() && mount.path().startsWith(MountPlan.DEV);
  }

  /** A table of what the mounts enforce, for reports. */
  public static PathTable reported(FileRules files, MountPlan plan, Path launcher) {
    PathTable table = of(files, plan, launcher);
    table.pin(files.pins());
    return table;
  }

  private static PathTable of(FileRules files, MountPlan plan, Path launcher) {
    PathTable table = new PathTable();
    for (Region region : files.regions()) {
      if (isOverHost(plan, region.path())) {
        table.put(region);
      }
    }
    for (Mount mount : plan.mounts()) {
      Path path = mount.path();
      boolean overHost = isOverHost(plan, path);
      Access access =
          switch (mount.kind()) {
            case READ_ONLY, WRITABLE -> path.equals(launcher) ? Access.READ : files.access(path);
            case PRIVATE -> Access.WRITE;
            case MASK -> Access.NONE;
            case SCAFFOLD -> overHost ? Access.NONE : Access.READ;
          };
      if (mount.kind().showsHost() && MountPlan.DEVICES.contains(path)) {
        continue;
      }
      PathTable.Row row = table.put(path, access, mount.isFolder());
      row.granted = mount.kind() == Kind.WRITABLE && access == Access.WRITE;
      row.mounted =
          !overHost
              && (mount.kind() == Kind.READ_ONLY
                  ? access == Access.READ
                  : mount.kind() != Kind.WRITABLE);
      row.masked =
          !mount.kind().showsHost() && !path.equals(MountPlan.DEV) && !path.equals(MountPlan.PROC);
    }
    table.putWaypoints(files, path -> isOverHost(plan, path));
    return table;
  }

  /**
   * Whether the host's own entry is at this path, or would be if the host removed a mask above it.
   */
  private static boolean isOverHost(MountPlan plan, Path path) {
    for (Path at = path; at.getParent() != null; ) {
      Mount above = plan.above(at);
      if (above.kind().showsHost() || above.kind() == Kind.PRIVATE) {
        return above.kind().showsHost();
      }
      at = above.path();
    }
    return false;
  }
}
