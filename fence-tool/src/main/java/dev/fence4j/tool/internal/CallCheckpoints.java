package dev.fence4j.tool.internal;

import dev.fence4j.PathRule;
import dev.fence4j.Policy;
import dev.fence4j.internal.host.RealPaths;
import dev.fence4j.internal.util.Log;
import dev.fence4j.tool.CallChanges;
import dev.fence4j.undo.Checkpoint;
import dev.fence4j.undo.Checkpoints;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Takes checkpoints around the calls that can write, and tells the host what each changed. */
public record CallCheckpoints(Checkpoints store, Consumer<CallChanges> listener) {
  /** The real paths of a policy's workspaces and write grants, less those that lie in another. */
  static List<Path> grants(Policy policy) {
    return RealPaths.outermost(
        Stream.concat(
                policy.workspaces().stream(),
                policy.pathRules().stream()
                    .filter(rule -> rule.kind() == PathRule.Kind.ALLOW_WRITE)
                    .map(PathRule::path))
            .filter(path -> Files.isDirectory(path) || Files.isRegularFile(path))
            .map(RealPaths::asFarAsItExists)
            .toList());
  }

  List<Checkpoint> before(List<Path> grants) throws IOException {
    List<Checkpoint> taken = new ArrayList<>();
    for (Path grant : grants) {
      taken.add(store.take(grant));
    }
    return taken;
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
          listener.accept(changed);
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
