package dev.fence4j.linux;

import dev.fence4j.linux.files.HostView;
import dev.fence4j.linux.supervisor.config.EffectiveAccess;
import dev.fence4j.spi.Access;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.Set;

/** The access that {@code landlock} would give to each path, for Monitor's reports. */
final class SharedAccess implements EffectiveAccess {
  private static final int MAX_OWN_NAMES = 10_000;

  private final HostView view;

  /** The names that the command made directly in a shared folder. */
  private final Set<Path> ownNames = new HashSet<>();

  SharedAccess(HostView view) {
    this.view = view;
  }

  @Override
  public Access access(Path path) {
    for (Path at = path; at != null && !ownNames.isEmpty(); at = at.getParent()) {
      if (ownNames.contains(at)) {
        return Access.WRITE;
      }
    }
    return view.table().access(path);
  }

  @Override
  public boolean takesNames(Path folder) {
    return view.shared().contains(folder) || access(folder) == Access.WRITE;
  }

  @Override
  public void creating(Path path, boolean exists) {
    if (!exists && view.shared().contains(path.getParent()) && ownNames.size() < MAX_OWN_NAMES) {
      ownNames.add(path);
    }
  }
}
