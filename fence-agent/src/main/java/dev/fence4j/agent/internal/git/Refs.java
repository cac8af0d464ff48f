package dev.fence4j.agent.internal.git;

import dev.fence4j.Policy;
import java.io.IOException;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * A repository's refs, which a launch may have tampered with. A value is an object id, {@code ref:}
 * and a name, or a description of what was there instead.
 */
public sealed interface Refs permits FileRefs, Reftable {
  String SYMBOLIC = "ref: ";
  String HEADS = "refs/heads/";
  Pattern OBJECT_ID = Pattern.compile("[0-9a-f]{40}|[0-9a-f]{64}");

  static boolean isObjectId(String value) {
    return OBJECT_ID.matcher(value).matches();
  }

  /** Grants what git writes when it moves a branch of the namespace. */
  void addRules(Policy.Builder policy, String namespace) throws IOException;

  /** Every ref that the worktrees share. */
  Map<String, String> read(String namespace) throws IOException;

  Optional<String> readOne(String ref) throws IOException;

  /** The value of HEAD in the worktree of that name. */
  String head(String worktree) throws IOException;

  /** The lines of that HEAD's reflog, each as seconds since the epoch, a space and the message. */
  List<String> headLog(String worktree) throws IOException;

  /** The files and folders through which the ref can be changed. */
  List<Path> storage(String ref);

  /** Sets the branch if it is still at {@code from}, or still absent if that is empty. */
  void move(String branch, Optional<String> from, String to, String committer, String message)
      throws IOException;

  /** Removes a branch that {@link #move} has just made. */
  void delete(String branch) throws IOException;

  /** The commit that the branch names, or empty if it names none or cannot be read. */
  default Optional<String> commit(String branch) {
    try {
      return readOne(branch).filter(Refs::isObjectId);
    } catch (IOException | InvalidPathException unreadable) {
      return Optional.empty();
    }
  }
}
