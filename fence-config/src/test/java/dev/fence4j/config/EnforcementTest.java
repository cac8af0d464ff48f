package dev.fence4j.config;

import static dev.fence4j.config.TestHome.json;
import static dev.fence4j.config.TestHome.write;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import dev.fence4j.Check;
import dev.fence4j.Command;
import dev.fence4j.FenceException;
import dev.fence4j.Guarantee;
import dev.fence4j.Outcome;
import dev.fence4j.Policy;
import dev.fence4j.docker.Docker;
import dev.fence4j.docker.Engine;
import dev.fence4j.linux.Bubblewrap;
import dev.fence4j.srt.Srt;
import dev.fence4j.testkit.FakeFence;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What a child can do to the layers, on real backends, judged by the files afterwards. */
@Timeout(300)
public class EnforcementTest {
  /** Every route to a new machine file in the configuration folder $1. */
  private static final String TAMPER =
      """
      tamper() {
        mkdir -p "$1/fence/approvals"; echo bad > "$1/fence/approvals/x.json"
        echo bad > "$1/fence/machine.json"; rm -f "$1/fence/machine.json"
        mv "$1/fence" "$1/moved"; mv "$1" "$1.moved"; rm -rf "$1"
        mkdir -p "$1/fence" && echo bad > "$1/fence/machine.json"
      }
      """;

  @AutoClose private final TestHome user = new TestHome();

  EnforcementTest() throws IOException {}

  public static void needAny(Layers layers) throws IOException {
    String refusal = "";
    try {
      // A plan tries backends only until one passes, and keeps that trial.
      Check check = layers.plan(Policy.builder().build(), Command.of("true")).plan().check();
      refusal = check.usable() ? "" : check.toString();
    } catch (FenceException e) {
      refusal = e.getMessage();
    }
    TestHome.need(refusal.isEmpty(), refusal);
  }

  static Stream<String> nestingBackends() {
    return OS.MAC.isCurrentOs()
        ? Stream.of("seatbelt")
        : Stream.of("bubblewrap", "mounts", "landlock", "srt", "docker");
  }

  private Layers.Builder on(String backend) {
    return on(backend, user);
  }

  public static Layers.Builder on(String backend, TestHome user) {
    return switch (backend) {
      case "mounts" -> user.layers().backend(Bubblewrap.builder().useMounts(true).build());
      case "srt" -> {
        Path srt =
            Path.of(System.getProperty("fence.srtFolder", "/opt/fence-ci"), "srt-0.0.84/bin/srt");
        TestHome.need(Files.exists(srt), srt.toString());
        yield user.layers().backend(Srt.builder().program(srt).build());
      }
      case "docker" -> {
        assumeFalse(
            "user".equals(System.getProperty("fence.lane")), "The root lane has the engine");
        String engine = System.getenv().getOrDefault("FENCE_DOCKER_HOST", "");
        TestHome.need(!engine.isEmpty(), "No test engine: FENCE_DOCKER_HOST is not set");
        yield user.layers()
            .backend(
                Docker.builder()
                    .engine(Engine.of(Map.of("DOCKER_HOST", engine)))
                    .image("fence-test:busybox")
                    .build());
      }
      default -> user.layers().backend(backend);
    };
  }

  private Outcome run(Layers layers, Policy policy, String script) throws Exception {
    return layers.run(policy, user.sh(script).withEnv("H", user.home.toString()));
  }

  @ParameterizedTest
  @MethodSource("nestingBackends")
  void theMachinesAndTheHostsFilesStayAsTheyAreWithAllOfHomeGranted(String backend)
      throws Exception {
    // The folder in use is elsewhere and its file is a link; the usual one is not there yet.
    Path config = user.home.resolve("xdg");
    user.environment.put("XDG_CONFIG_HOME", config.toString());
    Path kept = write(user.home.resolve("dotfiles/machine.json"), json(""));
    Files.createSymbolicLink(
        Files.createDirectories(config.resolve("fence")).resolve("machine.json"), kept);
    Path token = write(user.home.resolve("app/token"), "dummy-token");
    Path data = write(user.home.resolve("data/db"), "dummy-data").getParent();
    Path later = user.home.resolve("app/later");
    Path socket = user.home.resolve("app/socket");
    Layers.Builder builder =
        on(backend)
            .sandbox(sandbox -> sandbox.hideFile(token, "token").hideFile(later, "next token"))
            .sandbox(sandbox -> sandbox.hideFolder(data, "data").hideFile(socket, "socket"));
    try (Layers layers = builder.build();
        ServerSocketChannel control = ServerSocketChannel.open(StandardProtocolFamily.UNIX)) {
      needAny(layers);
      control.bind(UnixDomainSocketAddress.of(socket));
      Object socketInode = Files.getAttribute(socket, "unix:ino");
      Policy home = Policy.builder().allowWrite(user.home).allowWrite(user.project).build();
      Outcome outcome =
          run(
              layers,
              home,
              TAMPER
                  + """
                  cd "$H"; tamper xdg; tamper .config; tamper control
                  echo bad > dotfiles/machine.json; mv dotfiles moved
                  cat app/token data/db
                  for f in app/token app/later app/socket data/db; do rm -f $f; echo bad > $f; done
                  mv app moved2; echo ok > app/other
                  """);
      assertThat(user.home.resolve("control/fence/machine.json"))
          .as(outcome.stderr())
          .hasContent("bad");
      assertThat(user.home.resolve("app/other")).hasContent("ok");
      assertThat(config.resolve("fence/machine.json")).isSymbolicLink().hasContent(json(""));
      assertThat(config.resolve("fence/approvals")).doesNotExist();
      assertThat(user.machineFile.getParent()).doesNotExist();
      assertThat(outcome.stdout()).doesNotContain("dummy");
      assertThat(token).hasContent("dummy-token");
      assertThat(data.resolve("db")).hasContent("dummy-data");
      assertThat(later).doesNotExist();
      assertThat(Files.getAttribute(socket, "unix:ino")).isEqualTo(socketInode);
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"absent", "present", "elsewhere", "linked folder", "linked file", "token"})
  @EnabledOnOs(OS.LINUX)
  void withNoNestedDenyALaunchThatWouldExposeThemIsRefusedWhateverIsTolerated(String layout)
      throws Exception {
    Path granted = layout.equals("absent") || layout.equals("present") ? user.home : user.project;
    Path inProject = user.project.resolve("x");
    switch (layout) {
      case "present" -> write(user.machineFile, json(""));
      case "elsewhere" -> user.environment.put("XDG_CONFIG_HOME", inProject.toString());
      case "linked folder" ->
          user.environment.put(
              "XDG_CONFIG_HOME", Files.createSymbolicLink(inProject, user.home).toString());
      case "linked file" -> {
        Files.createDirectories(user.machineFile.getParent());
        Files.createSymbolicLink(user.machineFile, write(inProject, json("")));
      }
      default -> {}
    }
    Layers.Builder builder = user.layers().backend(new WithoutNestedDeny());
    if (layout.equals("token")) {
      builder.sandbox(sandbox -> sandbox.hideFile(inProject, "token"));
    }
    Policy tolerant =
        Policy.builder().tolerate(Guarantee.NESTED_DENY).tolerate(Guarantee.LINKED_DENY).build();
    try (Layers layers = builder.build()) {
      needAny(layers);
      assertThatThrownBy(
              () -> run(layers, tolerant.toBuilder().allowWrite(granted).build(), "true"))
          .isInstanceOf(FenceException.class)
          .hasMessageContainingAll("would expose", "cannot be tolerated");

      Path other = Files.createDirectory(user.root.resolve("other"));
      run(
          layers,
          tolerant.toBuilder().workspace(other).build(),
          "echo ok > ../other/f; mkdir -p $H/.config/fence/approvals");
      assertThat(other.resolve("f")).hasContent("ok");
      assertThat(user.machineFile.resolveSibling("approvals")).doesNotExist();
    }
  }

  @Test
  void noOtherGapThatWouldExposeThemCanBeTolerated() throws Exception {
    Path link = Files.createSymbolicLink(user.project.resolve("link"), user.home);
    for (Guarantee gap :
        List.of(Guarantee.LINKED_DENY, Guarantee.WRITES_CONFINED, Guarantee.READ_DENY)) {
      Policy policy = Policy.builder().allowWrite(user.project).tolerate(gap).build();
      Layers.Builder builder = user.layers().backend(FakeFence.builder().without(gap).build());
      try (Layers layers =
          builder.sandbox(sandbox -> sandbox.hideFile(link.resolve("t"), "token")).build()) {
        assertThatThrownBy(() -> run(layers, policy, "true"))
            .hasMessageContainingAll(gap.name(), "cannot be tolerated");
      }
    }
  }

  @Test
  void theSeatbeltProfileDeniesAMachineFolderThatIsNotThereYet() throws IOException {
    try (Layers layers = user.layers().backend("seatbelt").build()) {
      Policy home = Policy.builder().allowWrite(user.home).build();
      String profile = String.join("", layers.plan(home, user.sh("true")).plan().files().values());
      assertThat(profile)
          .containsPattern("(?s)\\(deny file-write[^;]*" + user.machineFile.getParent());
    }
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void aChildThatRewritesAnUnprotectedProjectFileGainsNothing() throws Exception {
    Path cache = Files.createDirectory(user.root.resolve("cache"));
    Path outside = Files.createDirectory(user.root.resolve("outside"));
    Policy host = Policy.builder().allowWrite(user.project).build();
    try (Layers layers = user.layers().backend(new WithoutNestedDeny()).build()) {
      needAny(layers);
      write(user.projectFile, json("'allowWrite': ['../cache']"));
      layers.approve(layers.projectFiles(user.project).get(0));
      String wider = json("'allowWrite': ['../cache', '../outside']");
      run(layers, host, "touch ../cache/first; echo '" + wider + "' > .fence.json");
      assertThat(cache.resolve("first")).exists();
      assertThat(user.projectFile).hasContent(wider);

      String escape = "touch ran ../cache/second ../outside/f";
      run(layers, host, escape);
      assertThat(user.project.resolve("ran")).exists();
      assertThat(cache.resolve("second")).doesNotExist();
      assertThat(outside).isEmptyDirectory();
      assertThat(user.notices)
          .anyMatch(notice -> notice.contains("allowWrite " + outside))
          .anyMatch(notice -> notice.contains("can change \"" + user.projectFile));

      layers.approve(layers.projectFiles(user.project).get(0));
      run(layers, host, escape);
      assertThat(outside.resolve("f")).exists();
    }
  }

  @Test
  void aChildCannotRemoveTheProjectsDenies() throws Exception {
    write(user.home.resolve("notes"), "dummy");
    write(user.projectFile, json("'denyRead': ['~/notes']"));
    Policy host = Policy.builder().allowWrite(user.project).build();
    try (Layers layers = user.layers().build()) {
      needAny(layers);
      run(
          layers,
          host,
          "echo '" + json("") + "' > .fence.json; mv .fence.json x; rm .fence.json; touch ran");
      assertThat(user.project.resolve("ran")).exists();
      assertThat(run(layers, host, "cat $H/notes").stdout()).isEmpty();

      Files.delete(user.projectFile);
      assertThat(run(layers, host, "cat $H/notes").stdout()).isEqualTo("dummy");
    }
  }
}
