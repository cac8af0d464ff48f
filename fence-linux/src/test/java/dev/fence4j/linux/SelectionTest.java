package dev.fence4j.linux;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.fence4j.FenceException;
import dev.fence4j.Guarantee;
import dev.fence4j.Plan;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import dev.fence4j.spi.Fence;
import dev.fence4j.spi.Mechanism;
import dev.fence4j.testkit.internal.ForwardingFence;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Choosing between two backends that both pass a real trial and keep different guarantees. */
class SelectionTest {
  private static final Guarantee EXTRA = Guarantee.named("example.extra");

  @AutoClose private Rig rig;
  private Sandbox.Builder both;

  /** bubblewrap under a later default's name, with one guarantee more and one fewer. */
  public static final class Second extends ForwardingFence {
    public Second() {
      super(new Bubblewrap());
    }

    @Override
    public String id() {
      return "srt";
    }

    @Override
    public Set<Guarantee> guarantees(Mechanism mechanism) {
      Set<Guarantee> kept = new HashSet<>(super.guarantees(mechanism));
      kept.remove(Guarantee.READS_CONFINED);
      kept.add(EXTRA);
      return kept;
    }
  }

  @BeforeEach
  void offerBoth(@TempDir Path classes) throws Exception {
    Path services = Files.createDirectories(classes.resolve("META-INF/services"));
    Files.writeString(services.resolve(Fence.class.getName()), Second.class.getName());
    URL[] path = {classes.toUri().toURL()};
    both = Sandbox.builder().classLoader(new URLClassLoader(path, getClass().getClassLoader()));
    rig = new Rig(both);
  }

  private Plan launch(Sandbox sandbox, Policy.Builder policy) throws Exception {
    return sandbox.run(policy.build(), rig.command("touch", "ran")).plan();
  }

  private void assertRefused(Sandbox sandbox, Policy.Builder policy, String... words) {
    assertThatExceptionOfType(FenceException.class)
        .isThrownBy(() -> launch(sandbox, policy))
        .withMessageContainingAll(words);
    assertThat(rig.work).isEmptyDirectory();
  }

  @Test
  void theFirstBackendThatKeepsEverythingIsChosenForEachLaunch() throws Exception {
    assertRefused(
        rig.sandbox, rig.policy().require(EXTRA).confineReads(), "example.extra", "reads-confined");
    assertThat(launch(rig.sandbox, rig.policy()).backend()).isEqualTo("bubblewrap");
    assertThat(launch(rig.sandbox, rig.policy().require(EXTRA)).backend()).isEqualTo("srt");
  }

  @Test
  void aNamedBackendNeverFallsBackAndOnlyTheToleratedGapPasses() throws Exception {
    try (Sandbox named = both.backend("srt").build()) {
      Guarantee gap = Guarantee.READS_CONFINED;
      assertRefused(named, rig.policy().confineReads(), "reads-confined", "tolerate");
      assertRefused(
          named, rig.policy().confineReads().tolerate(Guarantee.NESTED_DENY), "reads-confined");
      assertRefused(
          named, rig.policy().confineReads().tolerate(gap).require(gap), "reads-confined");
      assertThat(launch(named, rig.policy().confineReads().tolerate(gap)).toleratedGaps())
          .containsExactly(gap);
      assertThat(launch(named, rig.policy().tolerate(gap)).toleratedGaps()).isEmpty();
    }
  }

  @Test
  void rulesThatNoBackendKeepsAreRefusedByName() {
    assertRefused(
        rig.sandbox, rig.policy().allowAllNetwork().denyHost("a.test"), "open-network-deny");
  }

  @Test
  void aHostThatADenyCancelsIsPointedOut() throws Exception {
    try (Rig rig = new Rig()) {
      Policy.Builder policy = rig.policy().denyHost("*.a.test").denyHost("b.test:80");
      for (String host : List.of("x.y.a.test:443", "*.x.a.test", "b.test:80", "a.test", "b.test")) {
        policy.allowHost(host);
      }
      assertThat(rig.sandbox.plan(policy.build(), rig.command("true")).warnings())
          .filteredOn(warning -> warning.contains("cancelled"))
          .containsExactly(
              "The host x.y.a.test:443 is cancelled by the deny of *.a.test.",
              "The host *.x.a.test is cancelled by the deny of *.a.test.",
              "The host b.test:80 is cancelled by the deny of b.test:80.");
    }
  }
}
