package dev.fence4j.linux;

import dev.fence4j.launcher.plan.MountPlan;
import dev.fence4j.launcher.plan.MountPlan.Mount;
import dev.fence4j.linux.supervisor.config.EffectiveAccess;
import dev.fence4j.spi.Access;
import dev.fence4j.spi.FileRules;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.Set;

/** The access that bubblewrap's mounts give to each path, for the supervisor's reports. */
final class MountAccess implements EffectiveAccess {
  private static final int MAX_OWN_NAMES = 10_000;

  private final FileRules files;
  private final MountPlan plan;

  /** The names that the command made in the private /tmp. The host's own are hidden. */
  private final Set<Path> ownNames = new HashSet<>();

  MountAccess(FileRules files, MountPlan plan) {
    this.files = files;
    this.plan = plan;
  }

  @Override
  public Access access(Path path) {
    Mount mount = mountOf(path);
    return switch (mount.kind()) {
      case READ_ONLY, WRITABLE, MASK -> files.access(path);
      case SCAFFOLD -> leadsToMount(path) ? Access.READ : Access.NONE;
      case PRIVATE ->
          !mount.path().equals(MountPlan.TMP)
                  || path.getNameCount() < 2
                  || ownNames.contains(path.getName(1))
                  || ownNames.size() == MAX_OWN_NAMES
              ? Access.WRITE
              : Access.NONE;
    };
  }

  private boolean leadsToMount(Path path) {
    return plan.mounts().stream().anyMatch(mount -> mount.path().startsWith(path));
  }

  @Override
  public boolean isWritableInside(Path path) {
    MountPlan.Kind kind = mountOf(path).kind();
    return kind == MountPlan.Kind.WRITABLE || kind == MountPlan.Kind.PRIVATE;
  }

  private Mount mountOf(Path path) {
    return plan.above(path.resolve("entry"));
  }

  @Override
  public boolean pins(Path path) {
    return files.pins().contains(path) || files.pinnedLinks().contains(path);
  }

  @Override
  public void creating(Path path, boolean exists) {
    if (MountPlan.TMP.equals(path.getParent()) && ownNames.size() < MAX_OWN_NAMES) {
      ownNames.add(path.getFileName());
    }
  }
}
