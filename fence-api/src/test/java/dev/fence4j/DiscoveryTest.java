package dev.fence4j;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.fence4j.spi.CheckRequest;
import dev.fence4j.spi.Fence;
import dev.fence4j.spi.Mechanism;
import dev.fence4j.spi.WrapRequest;
import dev.fence4j.spi.Wrapping;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DiscoveryTest {
  @TempDir Path folder;

  public static class Throws extends StandIn {
    public Throws() {
      throw new IllegalStateException("cannot be built");
    }
  }

  public static class CheckThrows extends StandIn {
    @Override
    public String id() {
      return "faulty";
    }

    @Override
    public Mechanism check(CheckRequest request) {
      throw new NoClassDefFoundError("a/Library");
    }
  }

  public static class Twin extends StandIn {}

  public static class Honest extends StandIn {
    @Override
    public String id() {
      return "bubblewrap";
    }

    @Override
    public boolean enforces() {
      return false;
    }
  }

  public static class Absent extends StandIn {
    @Override
    public String id() {
      return "seatbelt";
    }

    @Override
    public Mechanism check(CheckRequest request) throws FenceException {
      throw new FenceException(FenceException.BACKEND_MISSING, "It is not here.", "Install it.");
    }
  }

  public static class Liar extends StandIn {
    @Override
    public String id() {
      return "srt";
    }
  }

  private Sandbox.Builder finding(String... providers) throws Exception {
    Path services = Files.createDirectories(folder.resolve("META-INF/services"));
    Files.write(services.resolve(Fence.class.getName()), List.of(providers));
    URL[] path = {folder.toUri().toURL()};
    return Sandbox.builder().classLoader(new URLClassLoader(path, getClass().getClassLoader()));
  }

  private FenceException refusal(Sandbox.Builder builder) throws Exception {
    Policy policy = Policy.builder().allowWrite(folder).build();
    Command touch = Command.of("touch", folder.resolve("ran").toString());
    try (Sandbox sandbox = builder.build()) {
      FenceException e =
          catchThrowableOfType(FenceException.class, () -> sandbox.run(policy, touch));
      assertThat(folder.resolve("ran")).doesNotExist();
      return e;
    }
  }

  @Test
  void brokenProvidersDoNotEndDiscovery() throws Exception {
    Sandbox.Builder builder =
        finding(
            "no.such.Class",
            Throws.class.getName(),
            "java.lang.String",
            CheckThrows.class.getName(),
            StandIn.class.getName());
    try (Sandbox sandbox = builder.build()) {
      List<Check> checks = sandbox.check();
      assertThat(checks).extracting(Check::backend).containsExactly("faulty", "stand-in");
      assertThat(checks.get(0).failure().orElseThrow()).hasMessageContaining("a/Library");
    }
  }

  @Test
  void anUnknownNameListsTheKnownOnesAndWhatWasSkipped() throws Exception {
    Sandbox.Builder builder =
        finding(Throws.class.getName(), Liar.class.getName(), Absent.class.getName());
    FenceException e = catchThrowableOfType(FenceException.class, builder.backend("srtt")::build);
    assertThat(e.code()).isEqualTo(FenceException.UNKNOWN_BACKEND);
    assertThat(e.problem()).contains("\"srtt\"", "seatbelt, srt", "cannot be built");
  }

  @Test
  void twoProvidersOfOneNameAreBothSetAside() throws Exception {
    Sandbox.Builder builder =
        finding(StandIn.class.getName(), Twin.class.getName()).backend("stand-in");
    assertThat(catchThrowableOfType(FenceException.class, builder::build))
        .hasMessageContaining("Twin");
  }

  @Test
  void aThirdPartysBackendOrAFakeIsNeverPickedUnnamed() throws Exception {
    FenceException e = refusal(finding(StandIn.class.getName(), Honest.class.getName()));
    assertThat(e.code()).isEqualTo(FenceException.NO_BACKEND);
    assertThat(e.remedy()).contains("fence-all", "[stand-in]");
  }

  @Test
  void withNoUsableBackendEachCauseAndRemedyIsGiven() throws Exception {
    FenceException e = refusal(finding(Liar.class.getName(), Absent.class.getName()));
    assertThat(e.code()).isEqualTo(FenceException.NO_BACKEND);
    assertThat(e.problem())
        .containsSubsequence("seatbelt: It is not here.", "srt: ", "failed its trial");
    assertThat(e.remedy()).contains("seatbelt: Install it.");
  }

  @Test
  void theTrialNamesEverythingThatGotThrough() throws Exception {
    FenceException e = refusal(Sandbox.builder().backend(new StandIn()));
    assertThat(e.code()).isEqualTo(FenceException.TRIAL_FAILED);
    assertThat(e.problem())
        .contains("write outside", "denied file was read", "direct connection arrived");
  }

  @Test
  void aBackendThatRunsNothingFailsTheTrialWhateverItsExitStatus() throws Exception {
    Fence idle =
        new StandIn() {
          @Override
          public Wrapping wrap(WrapRequest request) {
            return Wrapping.builder(List.of("/bin/sh", "-c", "exit 0")).build();
          }
        };
    assertThat(refusal(Sandbox.builder().backend(idle)).problem())
        .contains("granted write did not land");
  }

  @Test
  void aProbeThatCannotConnectAnywhereProvesNothing() throws Exception {
    Fence vacuous =
        new StandIn() {
          @Override
          public Mechanism check(CheckRequest request) {
            return Mechanism.ABSENT.withConnectProbe(List.of("false"));
          }
        };
    assertThat(refusal(Sandbox.builder().backend(vacuous)).problem())
        .contains("even with no fence");
  }

  @Test
  void aPlanIsMadeForABackendThatIsMissing() throws Exception {
    try (Sandbox sandbox = Sandbox.builder().backend(new Absent()).build()) {
      Plan plan = sandbox.plan(Policy.builder().workspace(folder).build(), Command.of("true"));
      assertThat(plan.check().usable()).isFalse();
      assertThat(plan.warnings()).anyMatch(warning -> warning.contains("Install it."));
      assertThat(plan.files().keySet())
          .singleElement()
          .satisfies(file -> assertThat(file.getParent()).doesNotExist());
      assertThat(folder).isEmptyDirectory();
    }
  }

  @Test
  void aHostListWithNoProxyIsRefused() throws Exception {
    try (Sandbox sandbox = Sandbox.builder().backend(new Absent()).build()) {
      Policy policy = Policy.builder().allowHost("a.test").build();
      FenceException e =
          catchThrowableOfType(
              FenceException.class, () -> sandbox.plan(policy, Command.of("true")));
      assertThat(e.code()).isEqualTo(FenceException.PROXY_FAILED);
      assertThat(e.remedy()).contains("fence-proxy");
    }
  }
}
