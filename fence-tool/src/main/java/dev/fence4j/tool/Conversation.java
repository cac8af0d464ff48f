package dev.fence4j.tool;

import static java.util.Objects.requireNonNull;

import dev.fence4j.PathRule;
import dev.fence4j.Policy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;

/**
 * The policy of one conversation's session, and the folder in which its shell starts. Immutable.
 */
public final class Conversation {
  private final Policy policy;
  private final Path folder;

  private Conversation(Policy policy, Path folder) {
    this.policy = policy;
    this.folder = folder;
  }

  /** The folder grants nothing: make it a workspace of the policy. */
  public static Conversation of(Policy policy, Path folder) {
    return new Conversation(requireNonNull(policy), folder.toAbsolutePath());
  }

  /**
   * In the policy's first workspace, or else the first folder that it may write, or else the JVM's.
   */
  public static Conversation of(Policy policy) {
    Stream<Path> grants =
        policy.pathRules().stream()
            .filter(rule -> rule.kind() == PathRule.Kind.ALLOW_WRITE)
            .map(PathRule::path)
            .filter(Files::isDirectory);
    return of(
        policy,
        Stream.concat(policy.workspaces().stream(), grants).findFirst().orElse(Path.of("")));
  }

  /** As it was given. The tools add their defaults to it. */
  public Policy policy() {
    return policy;
  }

  /** Made absolute. */
  public Path folder() {
    return folder;
  }
}
