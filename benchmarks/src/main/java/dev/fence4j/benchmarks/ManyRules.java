package dev.fence4j.benchmarks;

import dev.fence4j.Policy;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** The path rules of a large policy. Each changes what its path allows, so none is idle. */
public final class ManyRules {
  /** Two write grants, a hidden folder, a hidden file and a write deny on an absent path. */
  private static final int KINDS = 5;

  private ManyRules() {}

  /** Adds rules on absent paths in the workspace, and on paths that it makes in {@code others}. */
  public static Policy.Builder add(Policy.Builder policy, int count, Path workspace, Path others)
      throws IOException {
    Files.createDirectories(others);
    for (int i = 0; i < count; i++) {
      Path path = others.resolve("path" + i);
      switch (i % KINDS) {
        case 0, 1 -> policy.allowWrite(Files.createDirectories(path));
        case 2 -> policy.denyRead(Files.createDirectories(path));
        case 3 -> policy.denyRead(Files.writeString(path, ""));
        default -> policy.denyWrite(workspace.resolve("absent" + i));
      }
    }
    return policy;
  }
}
