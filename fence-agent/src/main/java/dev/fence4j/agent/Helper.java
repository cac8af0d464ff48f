package dev.fence4j.agent;

import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/**
 * A program of the host's, such as an approver, that the agent starts inside the fence. Each launch
 * admits it by the rule of {@link dev.fence4j.Sandbox#admit}, so the agent cannot have changed it,
 * and can read it at the same path on every backend. Immutable.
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
  void addTo(Recipe recipe) {
    for (Path path : paths) {
      recipe.policy().allowRead(path, "a helper of the host's");
      recipe.beforeStart(whole -> recipe.run().sandbox().admit(whole, path));
    }
  }
}
