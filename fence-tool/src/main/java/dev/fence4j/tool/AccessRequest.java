package dev.fence4j.tool;

import static java.util.Objects.requireNonNull;

import dev.fence4j.internal.util.Text;
import java.util.Optional;

/**
 * Something that a model's command needs and the policy does not allow, for a person to decide.
 * Immutable.
 */
public final class AccessRequest {
  private final Optional<String> conversation;
  private final String command;
  private final String kind;
  private final String value;

  private AccessRequest(Optional<String> conversation, String command, String kind, String value) {
    this.conversation = conversation;
    this.command = command;
    this.kind = kind;
    this.value = value;
  }

  /** For a host's own tests; the tools make these themselves. */
  public static AccessRequest of(
      Optional<String> conversation, String command, String kind, String value) {
    return new AccessRequest(
        requireNonNull(conversation),
        requireNonNull(command),
        requireNonNull(kind),
        requireNonNull(value));
  }

  /** Empty where there is only one. */
  public Optional<String> conversation() {
    return conversation;
  }

  /** The model's text, which is untrusted. Empty if it is not known. */
  public String command() {
    return command;
  }

  /**
   * One of the kinds of {@link dev.fence4j.Advice.Allowance}: a host, or reading, writing or a
   * workspace.
   */
  public String kind() {
    return kind;
  }

  /** The host, for all of its ports, or the path. */
  public String value() {
    return value;
  }

  /** A question that is safe to print. */
  @Override
  public String toString() {
    return Text.printable(
        "Allow "
            + kind
            + " "
            + value
            + (command.isEmpty() ? "" : " for " + Text.quoted(command))
            + "?");
  }
}
