package dev.fence4j.tool;

import static java.util.Objects.requireNonNull;

import dev.fence4j.undo.Change;
import dev.fence4j.undo.Changes;
import java.io.IOException;
import java.util.List;
import java.util.Optional;

/** What one of a model's calls changed in one writable folder. Immutable. */
public final class CallChanges {
  private final Optional<String> conversation;
  private final String tool;
  private final String arguments;
  private final Changes changes;
  private final List<Change> list;

  private CallChanges(
      Optional<String> conversation,
      String tool,
      String arguments,
      Changes changes,
      List<Change> list) {
    this.conversation = conversation;
    this.tool = tool;
    this.arguments = arguments;
    this.changes = changes;
    this.list = list;
  }

  /** For a host's own tests; the tools make these themselves. */
  public static CallChanges of(
      Optional<String> conversation, String tool, String arguments, Changes changes)
      throws IOException {
    return new CallChanges(
        requireNonNull(conversation),
        requireNonNull(tool),
        requireNonNull(arguments),
        changes,
        changes.list());
  }

  /** Empty where there is only one. */
  public Optional<String> conversation() {
    return conversation;
  }

  /** The tool's name. */
  public String tool() {
    return tool;
  }

  /** The model's JSON, which is untrusted. */
  public String arguments() {
    return arguments;
  }

  /** Each path that changed, relative to the folder of {@code changes().before()}. */
  public List<Change> list() {
    return list;
  }

  /** For the diff, or to undo the call. */
  public Changes changes() {
    return changes;
  }

  @Override
  public String toString() {
    return tool + " changed " + list;
  }
}
