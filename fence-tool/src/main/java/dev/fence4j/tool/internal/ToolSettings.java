package dev.fence4j.tool.internal;

import dev.fence4j.Command;
import dev.fence4j.FenceException;
import dev.fence4j.Policy;
import dev.fence4j.agent.Part;
import dev.fence4j.agent.Run;
import dev.fence4j.agent.Toolchain;
import dev.fence4j.tool.AccessRequest;
import dev.fence4j.tool.ListeningPort;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletionStage;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * What a host has chosen for all conversations.
 *
 * @param defaults has the variables that every command gets
 * @param outputLimit in characters
 */
public record ToolSettings(
    boolean privateHome,
    boolean defaultLimits,
    List<Toolchain> toolchains,
    Parts parts,
    Command defaults,
    Duration defaultTimeout,
    Duration maxTimeout,
    int outputLimit,
    Optional<Function<AccessRequest, CompletionStage<Boolean>>> approver,
    Optional<Consumer<ListeningPort>> portListener,
    Optional<CallCheckpoints.Settings> checkpoints) {
  /** Makes the parts of one session. */
  public interface Parts {
    List<Part> of(Run run) throws FenceException;
  }

  public Policy complete(Policy policy) {
    return privateHome ? policy.toBuilder().privateHome().build() : policy;
  }
}
