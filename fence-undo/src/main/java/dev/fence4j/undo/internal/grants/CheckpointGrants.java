package dev.fence4j.undo.internal.grants;

import dev.fence4j.PathRule;
import dev.fence4j.Plan;
import dev.fence4j.Policy;
import dev.fence4j.internal.host.Checkout;
import dev.fence4j.internal.host.RealPaths;
import dev.fence4j.internal.host.WriteGrants;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * The write grants of a launch, divided by whether they get a checkpoint. All paths are real.
 *
 * @param saved none of them lies in another
 * @param leftOut each with the reason
 */
public record CheckpointGrants(List<Path> saved, Map<Path, String> leftOut) {
  /**
   * Takes the policy's own grants, and the repository that Fence grants with a linked worktree,
   * which has its branches and index. What parts have added to the plan is not taken: a toolchain's
   * cache is not the user's work, and a lane's index must not come back without its branch.
   *
   * @param lacksLane whether the launch will have a lane that the plan does not have yet
   */
  public static CheckpointGrants of(Policy policy, Plan plan, boolean lacksLane) {
    Set<Path> saved = new TreeSet<>();
    Map<Path, String> leftOut = new TreeMap<>();
    for (Path grant : WriteGrants.of(policy)) {
      Path path = RealPaths.asFarAsItExists(grant);
      if (Files.isDirectory(path) || Files.isRegularFile(path)) {
        saved.add(path);
      } else {
        leftOut.put(path, "not a file or folder");
      }
    }
    for (PathRule rule : plan.rules()) {
      if (rule.kind() != PathRule.Kind.ALLOW_WRITE
          || rule.origin() != PathRule.Origin.BUILT_IN
          || !Checkout.isRepository(rule.path())) {
        continue;
      }
      if (lacksLane) {
        // Other lanes commit there meanwhile, and an undo would take their work back.
        leftOut.put(rule.path(), "the lane's repository");
      } else {
        saved.add(rule.path());
      }
    }
    return new CheckpointGrants(RealPaths.outermost(saved), leftOut);
  }
}
