package dev.fence4j.internal.boundary;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.fence4j.Policy;
import dev.fence4j.StandIn;
import dev.fence4j.internal.git.GitGuard;
import dev.fence4j.internal.host.CredentialStores;
import dev.fence4j.internal.process.CommandSpec;
import dev.fence4j.internal.process.StreamSpec;
import dev.fence4j.internal.state.State;
import dev.fence4j.internal.util.Subprocess;
import dev.fence4j.internal.util.Trees;
import dev.fence4j.spi.Mechanism;
import dev.fence4j.spi.WrapRequest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The commands of one boundary share git's settings, and none can spoil them for the next. */
class HiddenGitSettingsTest {
  private static final Duration TIMEOUT = Duration.ofMinutes(1);
  private static final String ASK =
      "git config user.name; cat \"$(git config core.excludesFile)\" 2>/dev/null";

  @TempDir Path folder;
  private Path root;
  private Path work;
  private State state;
  private SelectedBackend backend;
  private Boundary boundary;

  @BeforeEach
  void layOut() throws IOException {
    assumeTrue(Files.isExecutable(Path.of("/usr/bin/git")), "git is not installed");
    root = folder.toRealPath();
    work = Files.createDirectory(root.resolve("work"));
    write("home/.gitconfig", "[user]\nname = Ada\n[includeIf \"gitdir:work/\"]\npath = more\n");
    write("home/more", "[user]\nname = Ada at work\n");
    write("home/.config/git/ignore", "*.swp\n");
    String counting = "#!/bin/sh\necho >> '" + root + "/calls'\nexec /usr/bin/git \"$@\"\n";
    Files.setPosixFilePermissions(write("bin/git", counting), Trees.OWNER_ONLY);
    state = State.open(Optional.empty(), reaped -> {});
  }

  @AfterEach
  void close() throws IOException {
    if (boundary != null) {
      assertThat(
              boundary.close(
                  new WrapperSetup(backend.spec(), backend.spec().folder(), boundary.log), true))
          .isEmpty();
      state.close(true);
    }
  }

  private Path write(String name, String text) throws IOException {
    Files.createDirectories(root.resolve(name).getParent());
    return Files.writeString(root.resolve(name), text);
  }

  private void open(Policy.Builder policy) throws IOException {
    Map<String, String> host = Map.of("HOME", root + "/home", "PATH", root + "/bin:/usr/bin:/bin");
    SandboxContext context =
        new SandboxContext(
            host, state, new CredentialStores(host), List.of(), new GitGuard.Shared(host));
    BackendCheck check =
        new BackendCheck(
            "stand-in",
            List.of(),
            Mechanism.ABSENT,
            Set.of(),
            List.of(),
            Optional.empty(),
            List.of());
    BoundarySpec spec = BoundarySpec.of(context, policy.build(), Optional.empty());
    backend = new SelectedBackend(spec, new StandIn(), check, Set.of(), Optional.empty());
    boundary = new Boundary(backend, event -> {}, Optional.empty());
    boundary.open();
  }

  private WrapRequest prepare(Path directory) throws IOException {
    StreamSpec streams =
        new StreamSpec(StreamSpec.In.PIPE, StreamSpec.Out.PIPE, StreamSpec.Out.PIPE, false, 0, 0);
    CommandSpec spec =
        new CommandSpec(
            List.of("sh"),
            directory,
            true,
            Map.of(),
            List.of(),
            Optional.empty(),
            TIMEOUT,
            false,
            false,
            streams);
    ResolvedCommand command = ResolvedCommand.of(backend.spec().context(), spec);
    WrapRequest request = LaunchPlan.preview(backend, command).request;
    HiddenGitSettings.write(backend.spec(), request);
    return request;
  }

  private String run(Path directory, String script) throws Exception {
    return new Subprocess(List.of("/bin/sh", "-c", "PATH=/usr/bin:/bin; " + script), TIMEOUT)
        .directory(directory)
        .environment(prepare(directory).environment())
        .run()
        .output();
  }

  private long timesAsked() throws IOException {
    return Files.size(root.resolve("calls"));
  }

  @Test
  void gitIsAskedOnceForEachDirectoryAndAgainForANewRepository() throws Exception {
    open(Policy.builder().privateHome());
    for (int i = 0; i < 3; i++) {
      assertThat(run(work, ASK)).isEqualTo("Ada\n*.swp\n");
      assertThat(run(root, ASK)).isEqualTo("Ada\n*.swp\n");
    }
    assertThat(timesAsked()).isEqualTo(2);
    run(work, "git init -q");
    assertThat(run(work, ASK)).isEqualTo("Ada at work\n*.swp\n");
    assertThat(timesAsked()).isEqualTo(3);
  }

  @Test
  void aGlobalSettingLastsInThePrivateHome() throws Exception {
    open(Policy.builder().privateHome());
    run(work, "git config --global user.name Grace");
    assertThat(run(root, ASK)).isEqualTo("Grace\n*.swp\n");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "rm $f",
        "sed s/Ada/Eve/ $f > ../copy; cat ../copy > $f",
        "rm $f; ln -s \"$PWD/../victim\" $f",
        "rm $f; ln -s \"$PWD/..\" $f",
        "rm $f; mkfifo $f",
        "rm $f; mkdir -p $f/a",
        "chmod 0 $f",
        "rm -f $f; chmod 500 $TMPDIR"
      })
  void whatACommandDidToTheFilesIsUndone(String damage) throws Exception {
    Path victim = write("victim", "untouched");
    open(Policy.builder().workspace(work).denyRead(root.resolve("home")));
    run(work, "for f in $TMPDIR/.git*; do " + damage + "; done");
    assertThat(run(work, ASK)).isEqualTo("Ada\n*.swp\n");
    assertThat(timesAsked()).isEqualTo(2);
    assertThat(victim).hasContent("untouched");
  }

  @Test
  void onlySoManyFilesAreKept() throws Exception {
    open(Policy.builder().privateHome());
    prepare(work);
    for (int i = 0; i < CommandCaches.MAX_GIT_FILES; i++) {
      prepare(Files.createDirectory(root.resolve("folder-" + i)));
    }
    assertThat(run(work, ASK)).isEqualTo("Ada\n*.swp\n");
    assertThat(backend.spec().temporaryFolder().toFile().list())
        .hasSize(2 * CommandCaches.MAX_GIT_FILES);
  }

  @Test
  void withNoWorkspaceAPrivateHomeGivesNoIdentityThatTheOtherRulesHide() throws Exception {
    open(Policy.builder().privateHome().denyRead(root.resolve("home")));
    assertThat(run(work, ASK + "; echo asked")).isEqualTo("asked\n");
    assertThat(timesAsked()).isEqualTo(1);
  }
}
