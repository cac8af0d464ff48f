package dev.fence4j.testkit;

import dev.fence4j.spi.Fence;
import org.junit.jupiter.api.Nested;

/**
 * What every backend must do. Extend it in the backend's tests, and JUnit Jupiter runs it all:
 *
 * <pre>{@code
 * class MyFenceContractTest extends FenceContract {
 *   protected Fence fence() {
 *     return new MyFence();
 *   }
 * }
 * }</pre>
 *
 * <p>A case that rests on a guarantee which the backend does not keep asserts that the launch is
 * refused by that name. A missing mechanism or tool is a named skip, or a failure when the system
 * property {@code fence.required} is true. On a slow machine, {@code fence.timeoutSeconds} gives
 * each command more than its 60 seconds.
 *
 * <p>The subclass needs a constructor with no parameters: some cases make it again in a second JVM.
 */
public abstract class FenceContract {

  /** For a subclass's constructor, which JUnit calls for each case. */
  protected FenceContract() {}

  /** The backend under test. Called once for each sandbox, which most cases share. */
  protected abstract Fence fence();

  @Nested
  final class Writes extends WriteCases {}

  @Nested
  final class WriteDenies extends WriteDenyCases {}

  @Nested
  final class LastingDenies extends LastingDenyCases {}

  @Nested
  final class Workspaces extends WorkspaceCases {}

  @Nested
  final class GitCheckouts extends GitCheckoutCases {}

  @Nested
  final class GitWork extends GitWorkCases {}

  @Nested
  final class GitLeftovers extends GitLeftoverCases {}

  @Nested
  final class Reads extends ReadCases {}

  @Nested
  final class Patterns extends PatternCases {}

  @Nested
  final class PrivateHome extends PrivateHomeCases {}

  @Nested
  final class Network extends NetworkCases {}

  @Nested
  final class Keys extends KeyCases {}

  @Nested
  final class Isolation extends IsolationCases {}

  @Nested
  final class Refusals extends RefusalCases {}

  @Nested
  final class Monitoring extends MonitorCases {}

  @Nested
  final class Commands extends CommandCases {}

  @Nested
  final class Tools extends ToolCases {}

  @Nested
  final class GitIdentities extends GitIdentityCases {}

  @Nested
  final class Clients extends ClientCases {}

  @Nested
  final class Terminals extends TerminalCases {}

  @Nested
  final class Endings extends EndingCases {}

  @Nested
  final class Sessions extends SessionCommandCases {}

  @Nested
  final class SessionEndings extends SessionEndingCases {}

  @Nested
  final class SessionPorts extends SessionPortCases {}

  @Nested
  final class SessionHosts extends SessionHostCases {}

  @Nested
  final class Limits extends LimitCases {}

  @Nested
  final class CleanUp extends CleanUpCases {}
}
