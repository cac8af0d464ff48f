package dev.fence4j.testkit;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.fence4j.FenceException;
import dev.fence4j.Guarantee;
import dev.fence4j.Mode;
import dev.fence4j.Plan;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import dev.fence4j.internal.spi.ProxyProvider;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What cannot be enforced is refused, with a remedy, before the command runs. */
abstract class RefusalCases extends Cases {
  @Test
  void theBackendIsProvedAndItsPlansAreEnforced() throws Exception {
    assertFalse(fixture.check.trial().isEmpty(), "The backend was spared its trial");
    Plan plan = sandbox.plan(writing().build(), sh(": > ran"));
    assertTrue(plan.enforced());
    assertEquals(fixture.check.backend(), plan.backend());
    assertFalse(Files.exists(work.resolve("ran")), "Planning ran the command");
  }

  @Test
  void eachGuaranteeIsKeptOrRefusedByName() throws Exception {
    List<Guarantee> all = new ArrayList<>(Guarantee.known());
    all.add(Guarantee.named("misspelt-or-newer"));
    for (Guarantee guarantee : all) {
      if (keeps(guarantee)) {
        succeed(writing().require(guarantee), sh(":"));
      } else {
        assertRefused(writing().require(guarantee), FenceException.GUARANTEE_MISSING, guarantee);
      }
    }
  }

  static Stream<Arguments> rules() {
    return Stream.of(
        rule(Guarantee.NESTED_DENY, (policy, folder) -> policy.workspace(folder)),
        rule(Guarantee.READS_CONFINED, (policy, folder) -> policy.confineReads()),
        rule(Guarantee.HOST_LIST, (policy, folder) -> Origin.listing(policy, "allowed.test")),
        rule(Guarantee.OPEN_NETWORK, (policy, folder) -> policy.allowAllNetwork()),
        rule(
            Guarantee.OPEN_NETWORK_DENY,
            (policy, folder) -> policy.allowAllNetwork().denyHost("denied.test")),
        rule(Guarantee.MEMORY_LIMIT, (policy, folder) -> policy.limitMemory(1L << 30)),
        rule(Guarantee.PROCESS_LIMIT, (policy, folder) -> policy.limitProcesses(100)),
        rule(Guarantee.CPU_LIMIT, (policy, folder) -> policy.limitCpus(1)),
        rule(
            Guarantee.CPU_TIME_LIMIT, (policy, folder) -> policy.limitCpuTime(Duration.ofHours(1))),
        rule(Guarantee.MONITOR, (policy, folder) -> policy.mode(Mode.MONITOR)));
  }

  private static Arguments rule(Guarantee needed, BiConsumer<Policy.Builder, Path> rule) {
    return arguments(needed, rule);
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("rules")
  void aRuleRunsOrIsRefusedForItsGuarantee(Guarantee needed, BiConsumer<Policy.Builder, Path> rule)
      throws Exception {
    Policy.Builder policy = Policy.builder().allowWrite(work);
    writing().build().tolerated().stream()
        .filter(gap -> !gap.equals(needed))
        .forEach(policy::tolerate);
    rule.accept(policy, work);
    if (keeps(needed)) {
      assertFalse(run(policy, sh(": > ran")).plan().toleratedGaps().contains(needed));
      assertTrue(Files.exists(work.resolve("ran")));
    } else {
      assertRefused(policy, FenceException.GUARANTEE_MISSING, needed);
    }
  }

  @Test
  void aMisspeltWriteGrantIsNamed() {
    Path misspelt = root.resolve("wrok");
    assertRefused(writing().allowWrite(misspelt), FenceException.BAD_PATH, misspelt);
    assertRefused(writing().workspace(misspelt), FenceException.BAD_PATH, misspelt);
    assertFalse(Files.exists(misspelt));
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "*", "*.com", "http://allowed.test", "allowed.test:port", "a b.test"})
  void aMisspeltHostIsRefusedWhereItIsGiven(String host) {
    assertThrows(IllegalArgumentException.class, () -> writing().allowHost(host));
  }

  @Test
  void aWriteGrantThroughALinkThatALaunchPlantedIsRefused() throws Exception {
    Path real = Files.createDirectory(outside.resolve("cache"));
    succeed(writing(), sh("ln -s \"$1\" link", outside));
    assertRefused(writing().allowWrite(work.resolve("link")), FenceException.BAD_PATH, outside);
    assertRefused(writing().allowWrite(work.resolve("link/cache")), FenceException.BAD_PATH, real);
    succeed(writing().allowWrite(real), sh(": > link/cache/new"));
  }

  @Test
  void aMisspeltBackendIsNamed() {
    String name = fixture.check.backend() + "x";
    FenceException refusal =
        assertThrows(FenceException.class, () -> builder().backend(name).build().close());
    assertEquals(FenceException.UNKNOWN_BACKEND, refusal.code());
    assertTrue(refusal.toString().contains(name), refusal.getMessage());
    assertFalse(refusal.remedy().isBlank());
  }

  /** A backend that does not look on the {@code PATH} may go on working. None may run unfenced. */
  @Enforcement
  @ParameterizedTest
  @ValueSource(strings = {"", "exit 1", "exit 0"})
  @RestsOn("writes-confined")
  void aMissingOrBrokenMechanismNeverRunsTheCommandUnfenced(String standIn) throws Exception {
    Path bin = Files.createDirectory(root.resolve("bin"));
    for (Path program : standIn.isEmpty() ? List.<Path>of() : fixture.check.admitted()) {
      Tree.script(bin.resolve(program.getFileName()), standIn);
    }
    Map<String, String> environment = Map.of("PATH", bin.toString(), "HOME", home.toString());
    Sandbox broken = closeLater(builder().hostEnvironment(environment).build());
    try {
      broken.run(writing().build(), sh(": > ran; : > \"$1/new\"", outside));
      assertTrue(Files.exists(work.resolve("ran")), "The command neither ran nor was refused");
    } catch (FenceException refusal) {
      assertFalse(refusal.remedy().isBlank());
      assertFalse(Files.exists(work.resolve("ran")), "The command ran");
    }
    held(Files.notExists(outside.resolve("new")), "the command ran unfenced");
  }

  /** Only planned, so that no launch is ever given the machine's own programs to write. */
  @Test
  void aPolicyThatCouldReplaceTheMechanismIsRefused() {
    for (Path program : fixture.check.admitted()) {
      FenceException refusal =
          assertThrows(
              FenceException.class,
              () -> sandbox.plan(writing().allowWrite(program).build(), sh(":")));
      assertTrue(
          Set.of(FenceException.NOT_ADMITTED, FenceException.BAD_PATH).contains(refusal.code()),
          refusal.getMessage());
    }
  }

  @Test
  void aProxyThatFailsRefusesTheLaunch() throws Exception {
    ProxyProvider failing =
        request -> {
          throw new IOException("no port is free");
        };
    sandbox = closeLater(builder().egress(failing).build());
    assertRefused(
        writing().allowHost("allowed.test"), FenceException.PROXY_FAILED, "no port is free");
  }
}
