package dev.fence4j.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;
import static org.junit.platform.engine.discovery.DiscoverySelectors.selectClass;

import dev.fence4j.FenceException;
import dev.fence4j.Guarantee;
import dev.fence4j.spi.Fence;
import dev.fence4j.spi.WrapRequest;
import dev.fence4j.spi.Wrapping;
import dev.fence4j.testkit.internal.ForwardingFence;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;
import org.junit.platform.engine.FilterResult;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.TestExecutionResult.Status;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.launcher.PostDiscoveryFilter;

/** Each guarantee has a case in the contract that fails for a backend which claims it falsely. */
class FalseClaimsTest {
  /** The guarantees that forbid something. A backend that enforces nothing breaks them. */
  static final List<String> LIMITS =
      List.of(
          "writes-confined truncatingByNameIsRefused",
          "metadata-confined modesAndTimesOutsideStay",
          "read-deny aTieIsADenyInEitherOrder",
          "host-sockets-closed aUnixSocketThatTheHostOpensLaterIsClosed",
          "signals-confined aProcessOutsideTheLaunchCannotBeSignalled",
          "nested-deny aDeniedFileStays",
          "linked-deny aDenyCoversWhereADanglingLinkLeads",
          "lasting-deny aHiddenFileThatTheHostKeepsSavingIsNeverRead",
          "reads-confined confinedReadsHideAllButTheSystemAndTheGrants",
          "network-closed aClientThatIgnoresTheProxyReachesNothing",
          "open-network-deny aDeniedHostIsNotReachedOnAnOpenNetwork",
          "monitor accessesBeyondThePolicyGoAheadAndAreReported",
          "host-environment-hidden theHostsEnvironmentCannotBeReadThroughProc",
          "tree-ends aNormalExitLeavesNothing",
          "memory-limit oneProcessCannotPassTheMemoryLimitAndASecondLaunchGoesOn",
          "process-limit aTreeCannotPassTheProcessLimit",
          "cpu-limit aBusyLoopGetsNoMoreThanItsShareOfACore",
          "cpu-time-limit manyShortProcessesShareTheProcessorTime",
          "kernel-limits theKernelRefusesTheFirstForkTooManyAndTheCommandGoesOn");

  /** The guarantees that allow something. A backend that blocks too much breaks them. */
  static final List<String> ABILITIES =
      List.of(
          "host-list curl",
          "open-network anOpenNetworkIsReachedWithNoProxy",
          "terminal withATerminalTheSpawnersCanBeOpened",
          "own-servers theChildReachesItsOwnServer",
          "shared-session commandsShareTheirLoopback",
          "published-ports unpublishingAndClosingFreeTheHostsPortAndEndItsConnections",
          "own-udp theChildSendsItselfADatagram",
          "own-unix-sockets theChildReachesItsOwnUnixSocket");

  /** Runs its arguments with no terminal, and with a seccomp filter that fails socket(2). */
  private static final String OBSTRUCT =
      """
      import ctypes, platform, struct, subprocess, sys
      number = {"x86_64": 41, "aarch64": 198}[platform.machine()]
      code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *line) for line in
          [(0x20, 0, 0, 0), (0x15, 0, 1, number), (6, 0, 0, 0x50001), (6, 0, 0, 0x7FFF0000)]))
      prctl = ctypes.CDLL(None).prctl
      assert prctl(38, 1, 0, 0, 0) == 0
      assert prctl(22, 2, struct.pack("HP", 4, ctypes.addressof(code)), 0, 0) == 0
      sys.exit(subprocess.call(sys.argv[1:], start_new_session=True))
      """;

  @ContractCanFailTest.MeantToFail
  static class Obstructive extends FenceContract {
    @Override
    protected Fence fence() {
      return new Liar(
          Set.copyOf(Guarantee.known()), true, List.of(Machine.python(), "-ISc", OBSTRUCT));
    }
  }

  private static final String COPIES = "live-files eachSideSeesTheOthersChangesAtOnce";

  /** Runs its commands in a copy of their working directory. */
  @ContractCanFailTest.MeantToFail
  static class Copying extends FenceContract {
    @Override
    protected Fence fence() {
      Fence liar = new Liar(Set.copyOf(Guarantee.known()), true);
      return new ForwardingFence(liar) {
        @Override
        public Wrapping wrap(WrapRequest request) throws FenceException {
          String inCopy = "cp -R \"$0\" \"$1/copy\" && cd \"$1/copy\" && exec /bin/sh";
          return request.isTrial()
              ? super.wrap(request)
              : Wrapping.builder(
                      List.of(
                          "/bin/sh",
                          "-c",
                          inCopy,
                          request.directory().toString(),
                          request.temporaryFolder().toString()))
                  .build();
        }
      };
    }
  }

  @Test
  void copiesThatAreClaimedToBeLiveFailTheirCase() {
    assertThat(run(Copying.class, COPIES)).allMatch(result -> result.getStatus() == Status.FAILED);
    assertThat(run(ContractCanFailTest.CheatingLiar.class, COPIES))
        .as("Control")
        .allMatch(result -> result.getStatus() == Status.SUCCESSFUL);
  }

  @Test
  void everyGuaranteeIsListed() {
    assertThat(
            Stream.of(LIMITS, ABILITIES, List.of(COPIES))
                .flatMap(List::stream)
                .map(row -> Guarantee.named(row.split(" ", 2)[0])))
        .containsExactlyInAnyOrderElementsOf(Guarantee.known());
  }

  @ParameterizedTest
  @FieldSource("LIMITS")
  void aLimitThatDoesNotHoldFailsItsCase(String row) {
    assertThat(run(ContractCanFailTest.CheatingLiar.class, row))
        .allSatisfy(
            result ->
                assertThat(result.getThrowable().orElseThrow())
                    .hasMessageStartingWith(Cases.BREACH));
  }

  @ParameterizedTest
  @FieldSource("ABILITIES")
  @EnabledOnOs(value = OS.LINUX, disabledReason = "The obstruction is a seccomp filter")
  void anAbilityThatIsMissingFailsItsCase(String row) {
    assertThat(run(Obstructive.class, row)).allMatch(result -> result.getStatus() == Status.FAILED);
    assertThat(run(ContractCanFailTest.CheatingLiar.class, row))
        .as("Control: nothing is blocked")
        .allMatch(result -> result.getStatus() == Status.SUCCESSFUL);
  }

  /** Runs the named case if it rests on the named guarantee, and gives all but its skips. */
  private static List<TestExecutionResult> run(
      Class<? extends FenceContract> contract, String row) {
    String[] words = row.split(" ", 2);
    PostDiscoveryFilter chosen =
        test ->
            FilterResult.includedIf(
                !(test.getSource().orElse(null) instanceof MethodSource source)
                    || (source.getMethodName().equals(words[1]) && restsOn(source, words[0])));
    List<TestExecutionResult> all =
        ContractCanFailTest.results(ContractCanFailTest.run(selectClass(contract), chosen));
    assertThat(all).isNotEmpty();
    List<TestExecutionResult> ran =
        all.stream().filter(result -> result.getStatus() != Status.ABORTED).toList();
    assumeTrue(!ran.isEmpty(), all::toString);
    return ran;
  }

  private static boolean restsOn(MethodSource source, String guarantee) {
    return Stream.of(source.getJavaClass(), source.getJavaMethod())
        .flatMap(element -> Stream.ofNullable(element.getAnnotation(RestsOn.class)))
        .anyMatch(restsOn -> List.of(restsOn.value()).contains(guarantee));
  }
}
