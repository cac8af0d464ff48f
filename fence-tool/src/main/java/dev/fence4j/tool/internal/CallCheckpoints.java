package dev.fence4j.tool.internal;

import dev.fence4j.FenceException;
import dev.fence4j.Plan;
import dev.fence4j.Policy;
import dev.fence4j.internal.util.Log;
import dev.fence4j.tool.CallChanges;
import dev.fence4j.undo.Checkpoint;
import dev.fence4j.undo.Checkpoints;
import dev.fence4j.undo.internal.grants.CheckpointGrants;
import java.io.IOException;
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

  CallCheckpoints(Settings settings, Policy policy, Plan plan) {
    this.settings = settings;
    grants = CheckpointGrants.of(policy, plan, false).saved();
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
