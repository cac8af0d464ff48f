package dev.fence4j.agent;

import dev.fence4j.agent.internal.launch.LaunchBuilder;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/**
 * A program that the host supplies and the agent starts inside the fence, such as an approver. Each
 * launch checks it with {@link dev.fence4j.Sandbox#admit}, so the agent cannot have changed it. The
 * launch can read it at the same path on every backend. Immutable.
 */
public final class Helper extends Part {
  private final List<Path> paths;

  private Helper(List<Path> paths) {
    this.paths = paths;
  }

  /** Takes the program's absolute path, and those of the files and folders that it loads. */
  public static Helper of(Path program, Path... support) {
    return new Helper(Stream.concat(Stream.of(program), Stream.of(support)).toList());
  }

  @Override
  void addTo(LaunchBuilder launch) {
    for (Path path : paths) {
      launch.policy.allowRead(path, "a helper of the host's");
      launch.beforeStart(whole -> launch.run.sandbox.admit(whole, path));
    }
  }
}
