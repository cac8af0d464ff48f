package dev.fence4j.tool.internal;

import dev.fence4j.FenceException;
import dev.fence4j.PathRule;
import dev.fence4j.Plan;
import dev.fence4j.Policy;
import dev.fence4j.internal.host.Checkout;
import dev.fence4j.internal.host.RealPaths;
import dev.fence4j.internal.host.WriteGrants;
import dev.fence4j.internal.util.Log;
import dev.fence4j.tool.CallChanges;
import dev.fence4j.undo.Checkpoint;
import dev.fence4j.undo.Checkpoints;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

/** Takes checkpoints around a session's calls, and tells the host what each changed. */
public final class CallCheckpoints {
  /** What the host chose. */
  public record Settings(Checkpoints store, Consumer<CallChanges> listener) {}

  private final Settings settings;
  private final List<Path> grants;
  private final Map<Path, Checkpoint> latest = new HashMap<>();

  /** Covers the host's own grants, and not those of parts, such as the toolchains' caches. */
  CallCheckpoints(Settings settings, Policy policy, Plan plan) {
    this.settings = settings;
    List<Path> all = new ArrayList<>(WriteGrants.of(policy));
    // A linked worktree's branches and index are in its repository, which Fence grants with it.
    // A lane gets only parts of that, and its index must not come back without its branch.
    plan.rules().stream()
        .filter(rule -> rule.kind() == PathRule.Kind.ALLOW_WRITE)
        .map(PathRule::path)
        .filter(Checkout::isRepository)
        .forEach(all::add);
    all.removeIf(path -> !Files.isDirectory(path) && !Files.isRegularFile(path));
    grants = RealPaths.outermost(all.stream().map(RealPaths::asFarAsItExists).toList());
  }

  List<Checkpoint> before() throws IOException {
    List<Checkpoint> taken = new ArrayList<>();
    for (Path grant : grants) {
      Checkpoint next = take(grant);
      latest.put(grant, next);
      taken.add(next);
    }
    return taken;
  }

  private Checkpoint take(Path grant) throws IOException {
    try {
      return settings.store().take(grant);
    } catch (FenceException e) {
      Checkpoint earlier = latest.get(grant);
      if (earlier == null || !e.code().equals(FenceException.TOO_LARGE)) {
        throw e;
      }
      // A model that has made a huge file must be able to remove it. This skips what does not fit.
      return earlier.next();
    }
  }

  /** The call has run, so a failure here leaves its result alone. */
  void after(List<Checkpoint> taken, Optional<String> conversation, String tool, String arguments) {
    // An interrupted call has made changes too, and an interrupted thread can read no file.
    boolean interrupted = Thread.interrupted();
    for (Checkpoint before : taken) {
      try {
        CallChanges changed = CallChanges.of(conversation, tool, arguments, before.changes());
        if (changed.list().isEmpty()) {
          changed.changes().after().delete();
        } else {
          settings.listener().accept(changed);
        }
      } catch (IOException | RuntimeException e) {
        Log.warn("A call's changes since the " + before + " were not reported: " + e);
      }
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }
}
