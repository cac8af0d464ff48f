package dev.fence4j.srt;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.fence4j.Check;
import dev.fence4j.FenceException;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import dev.fence4j.internal.util.OperatingSystem;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.logging.Handler;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledIfSystemProperty;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Finding, admitting and proving srt, on a PATH of stand-ins. */
@EnabledOnOs(OS.LINUX)
@DisabledIfSystemProperty(
    named = "fence.lane",
    matches = "root",
    disabledReason = "The user lane runs it")
class InstallationTest {
  private static final String ENFORCES_NOTHING =
      """
      import {spawnSync} from 'node:child_process';
      const [program, ...rest] = process.argv.slice(process.argv.indexOf('--') + 1);
      process.exit(spawnSync(program, rest, {stdio: 'inherit'}).status);
      """;

  @AutoClose private final Rig rig = new Rig();
  private final Path bin = rig.root.resolve("bin");
  private Path script;
  private Path folder;
  private Path node;

  InstallationTest() throws IOException {}

  @BeforeEach
  void layOut() throws IOException {
    Releases.needRealBackend();
    script = rig.standIn("0.0.84", ENFORCES_NOTHING);
    folder = script.getParent().getParent();
    node = node("v22.12.0");
    for (String tool : List.of("bwrap", "socat", "rg", "bash")) {
      Files.createSymbolicLink(bin.resolve(tool), Path.of("/usr/bin", tool));
    }
    Files.createSymbolicLink(bin.resolve("srt"), script);
  }

  private Path node(String version) throws IOException {
    return Rig.program(
        bin.resolve("node"),
        "#!/bin/sh\n[ \"$1\" != --version ] || exec echo %s\nexec '%s' \"$@\"\n"
            .formatted(version, Releases.node()));
  }

  private Sandbox open(Srt srt) throws IOException {
    return rig.open(rig.builder(srt, bin.toString()));
  }

  private Check check() throws IOException {
    return open(new Srt()).check().get(0);
  }

  private FenceException refusal(Srt srt, Policy.Builder policy) throws IOException {
    Sandbox sandbox = open(srt);
    FenceException refusal =
        catchThrowableOfType(
            FenceException.class, () -> sandbox.run(policy.build(), rig.sh(": > ran")));
    assertThat(refusal).as("The launch was refused").isNotNull();
    assertThat(rig.work).isEmptyDirectory();
    return refusal;
  }

  /** Has the stand-in change the settings, and then become the real srt. */
  private void delegate(String version, String change) throws IOException {
    rig.standIn(
        version,
        """
        import fs from 'node:fs';
        const file = process.argv[3], settings = JSON.parse(fs.readFileSync(file));
        delete settings.seccomp;
        %s
        fs.writeFileSync(file, JSON.stringify(settings));
        await import('%s/dist/cli.js');
        """
            .formatted(change, Releases.packageOf(Releases.newestInThisLane())));
  }

  /** Also the control of the tables below: untouched, this lay-out is admitted and tried. */
  @Test
  void anSrtThatEnforcesNothingFailsTheTrial() throws Exception {
    Check check = check();
    assertThat(check.admitted())
        .contains(
            bin.resolve("srt"),
            node,
            folder,
            bin.resolve("bwrap"),
            bin.resolve("socat"),
            bin.resolve("rg"));
    assertThat(check.failure().orElseThrow().code()).isEqualTo(FenceException.TRIAL_FAILED);
  }

  @Test
  void anSrtThatLeavesTheNetworkOpenFailsTheTrial() throws Exception {
    Files.delete(bin.resolve("bwrap"));
    Rig.program(
        bin.resolve("bwrap"),
        """
        #!/bin/sh
        for word; do shift; [ "$word" = --unshare-net ] || set -- "$@" "$word"; done
        exec /usr/bin/bwrap "$@"
        """);
    Files.delete(bin.resolve("socat"));
    // The real one would now listen on the host's ports.
    Rig.program(
        bin.resolve("socat"), "#!/bin/sh\ncase $1 in UNIX*) exec /usr/bin/socat \"$@\"; esac\n");
    delegate("0.0.84", "");
    assertThat(refusal(new Srt(), rig.policy()))
        .hasMessageContainingAll(FenceException.TRIAL_FAILED, "a direct connection arrived");
  }

  @Test
  void anSrtThatDropsAGrantIsCaught() throws Exception {
    delegate("0.0.84", "settings.filesystem.allowWrite = [];");
    assertThat(refusal(new Srt(), rig.policy())).hasMessageContaining("/inside");
  }

  @ParameterizedTest
  @CsvSource({
    "script, absent, not-admitted, does not exist",
    "script, relative, not-admitted, relative path",
    "script, group-writable, not-admitted, its group or other users can write it",
    "script, granted, not-admitted, the launch could write",
    "interpreter, absent, backend-missing, no node on PATH",
    "interpreter, relative, not-admitted, relative path",
    "interpreter, group-writable, not-admitted, its group or other users can write it",
    "interpreter, granted, not-admitted, the launch could write",
    "package, absent, not-admitted, not the Node script of the package",
    "package, relative, not-admitted, relative path",
    "package, group-writable, not-admitted, its group or other users can write it",
    "package, granted, not-admitted, the launch could write"
  })
  void whatCouldBeReplacedIsNotAdmitted(String part, String fault, String code, String cause)
      throws Exception {
    Path path = part.equals("script") ? script : part.equals("package") ? folder : node;
    Path program = script;
    Policy.Builder policy = rig.policy();
    switch (fault) {
      case "absent" -> Files.delete(part.equals("package") ? folder.resolve("package.json") : path);
      case "group-writable" -> Rig.chmod(path, "rwxrwxr-x");
      case "granted" -> policy.allowWrite(part.equals("package") ? folder.resolve("vendor") : path);
      default -> {
        if (part.equals("interpreter")) {
          Rig.program(script, "#!bin/node\n");
        } else {
          program =
              (part.equals("script") ? script.getParent() : Path.of("").toAbsolutePath())
                  .relativize(script);
        }
      }
    }
    FenceException refusal = refusal(Srt.builder().program(program).build(), policy);
    assertThat(refusal.code()).isEqualTo(code);
    assertThat(refusal.problem()).contains(cause);
    if (fault.equals("granted") || fault.equals("group-writable")) {
      assertThat(refusal.problem()).contains(path + "\"");
    }
  }

  @Test
  void allThatNodeWouldLoadIsAdmitted() throws Exception {
    Path module = Rig.chmod(Rig.write(folder.resolve("dist/module.js"), ""), "rw-rw-r--");
    assertThat(refusal(new Srt(), rig.policy()))
        .hasMessageContainingAll(module.toString(), "chmod -R go-w");
    Files.delete(module);

    Path manifest = folder.resolve("package.json");
    Files.writeString(
        manifest, Files.readString(manifest).replace("}", ", \"dependencies\": {\"zod\": \"4\"}}"));
    assertThat(refusal(new Srt(), rig.policy())).hasMessageContaining("lacks its dependency zod");
    Path beside =
        Rig.write(folder.resolveSibling("node_modules/zod/package.json"), "{\"version\": \"4\"}")
            .getParent();
    assertThat(refusal(new Srt(), rig.policy().allowWrite(beside)))
        .hasMessageContaining(beside + "\" is not admitted");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"", "{", "[]", "{\"name\": \"other\", \"version\": \"1\"}", "{\"version\": {}}"})
  void aManifestThatIsNotSrtsIsRefusedWithItsPlace(String text) throws Exception {
    Files.writeString(folder.resolve("package.json"), text);
    assertThat(refusal(new Srt(), rig.policy()).problem()).contains(folder.toString());
  }

  @Test
  void aShimIsNotRunAndAPackageWithoutItsFilterIsRefused() throws Exception {
    Path shim = Rig.program(bin.resolve("shim"), "#!/bin/sh\n: > '" + rig.work + "/ran'\n");
    assertThat(refusal(Srt.builder().program(shim).build(), rig.policy()).remedy())
        .contains("dist/cli.js");
    rig.outside("rm", "-r", folder.resolve("vendor"));
    assertThat(refusal(new Srt(), rig.policy())).hasMessageContaining("apply-seccomp");
  }

  @ParameterizedTest
  @ValueSource(strings = {"v22.11.0", "v20.20.2", "v9.99.0"})
  void anOldNodeIsNamed(String version) throws Exception {
    node(version);
    assertThat(check().failure().orElseThrow().problem())
        .contains("Node 22.12", node + " is " + version);
  }

  @ParameterizedTest
  @CsvSource({"bwrap, bubblewrap", "socat, socat", "rg, ripgrep"})
  void aMissingToolIsNamedWithTheCommandThatInstallsIt(String tool, String name) throws Exception {
    Files.delete(bin.resolve(tool));
    assertThat(check().failure().orElseThrow().remedy())
        .isEqualTo("Install these packages: " + name + ".");
    Rig.program(bin.resolve("dnf"), "");
    Check check = check();
    assertThat(check.failure().orElseThrow().problem())
        .isEqualTo("Not found on PATH: " + name + ".");
    assertThat(check.installCommands())
        .singleElement()
        .satisfies(argv -> assertThat(argv).endsWith("dnf", "install", name));
  }

  @Test
  void aMissingSrtComesWithCommandsThatAreNotRun() throws Exception {
    Files.delete(bin.resolve("srt"));
    Files.delete(bin.resolve("socat"));
    node("v20.0.0");
    for (String installer : List.of("apt-get", "npm", "sudo")) {
      Rig.program(bin.resolve(installer), "#!/bin/sh\n: > '" + rig.work + "/ran'\n");
    }
    List<String> npm =
        List.of(
            "npm",
            "install",
            "--global",
            "--ignore-scripts",
            "@anthropic-ai/sandbox-runtime@0.0.84");
    String sudo = System.getProperty("user.name").equals("root") ? "" : "sudo ";
    assertThat(check().installCommands())
        .containsExactly(List.of((sudo + "apt-get install socat").split(" ")), npm);
    assertThat(refusal(new Srt(), rig.policy()))
        .hasMessageContainingAll("srt, socat", "v20.0.0", "Run: " + String.join(" ", npm));
    assertThat(
            open(new Srt(Optional.empty(), OperatingSystem.MACOS)).check().get(0).installCommands())
        .containsExactly(npm);
    assertThat(
            open(new Srt(Optional.empty(), OperatingSystem.OTHER)).check().get(0).installCommands())
        .isEmpty();
  }

  @Test
  void refusedUserNamespacesAreNamed() throws Exception {
    Files.delete(bin.resolve("bwrap"));
    // The real one, inside a namespace that may have no children.
    Rig.program(
        bin.resolve("bwrap"),
        "#!/bin/sh\n"
            + "exec /usr/bin/bwrap --unshare-user --disable-userns --dev-bind / / /usr/bin/bwrap"
            + " \"$@\"\n");
    delegate("0.0.84", "");
    assertThat(check().failure().orElseThrow().problem()).startsWith("srt needs user namespaces");
  }

  @ParameterizedTest
  @CsvSource({
    "kernel.apparmor_restrict_unprivileged_userns, 1, 0",
    "kernel.unprivileged_userns_clone, 0, 1",
    "user.max_user_namespaces, 0, 15000"
  })
  void theSettingThatForbidsNamespacesIsNamed(String setting, String off, String on) {
    String said = "bwrap: setting up uid map: Permission denied";
    assertThat(Diagnosis.of(said, name -> name.equals(setting) ? off : "").remedy())
        .endsWith("sysctl -w " + setting + "=" + on);
    assertThat(Diagnosis.of(said, name -> "").remedy()).contains("container");
  }

  @Test
  void anUntestedVersionWarnsOnceAndSrtsOwnFailureIsNoExitStatus() throws Exception {
    Path fault = rig.root.resolve("fault");
    delegate("0.0.99", "if (fs.existsSync('" + fault + "')) delete settings.network;");
    List<String> logged = new ArrayList<>();
    Handler handler =
        new Handler() {
          @Override
          public void publish(LogRecord record) {
            logged.add(record.getMessage());
          }

          @Override
          public void flush() {}

          @Override
          public void close() {}
        };
    Logger.getLogger("").addHandler(handler);
    try {
      Sandbox sandbox = open(new Srt());
      assertThat(
              sandbox.run(rig.policy().build(), rig.sh("echo Error: mine >&2; exit 1")).exitCode())
          .isOne();
      Files.createFile(fault);
      assertThat(
              catchThrowableOfType(
                  FenceException.class, () -> sandbox.run(rig.policy().build(), rig.sh(":"))))
          .hasMessageContainingAll(
              "srt did not start the command", "network", FenceException.BACKEND_FAILED);
    } finally {
      Logger.getLogger("").removeHandler(handler);
    }
    assertThat(logged)
        .containsOnlyOnce("Fence was not tested with srt 0.0.99, only with 0.0.79 and 0.0.84.");
  }

  @Test
  void srtsOwnTemporaryFolderIsNotGranted() throws Exception {
    Path claude = Files.createDirectories(rig.root.resolve("tmp/claude"));
    Rig.write(claude.resolve("note"), "seen");
    // srt runs where /tmp is the rig's, so that the machine's is not touched.
    Rig.program(
        node,
        """
        #!/bin/sh
        [ "$1" != --version ] || exec echo v22.12.0
        exec /usr/bin/bwrap --dev-bind / / --bind '%s' /tmp '%s' "$@"
        """
            .formatted(claude.getParent(), Releases.node()));
    Path real = Releases.bin(Releases.newestInThisLane()).resolve("srt");
    Sandbox sandbox = open(Srt.builder().program(real).build());
    String use = "/bin/cat /tmp/claude/note; /bin/mkdir /tmp/claude/made";
    assertThat(sandbox.run(rig.policy().build(), rig.sh(use)).stdout()).isEqualTo("seen");
    assertThat(sandbox.run(rig.policy().confineReads().build(), rig.sh(use)).stdout()).isEmpty();
    assertThat(claude.resolve("made")).doesNotExist();
    rig.outside(node, real, "-c", use);
    assertThat(claude.resolve("made")).as("Control: srt alone").exists();
  }

  @ParameterizedTest
  @ValueSource(strings = {"a b", "a,b", "long-enough-for-fence-alone"})
  void aStateFolderThatSrtCannotUseIsRefused(String name) throws Exception {
    Path parent = Files.createTempDirectory(Path.of("/var/tmp"), "");
    Path state = parent.resolveSibling(parent.getFileName().toString().substring(0, 6) + name);
    Files.move(parent, state);
    try (Sandbox sandbox = rig.builder(new Srt(), "").stateFolder(state).build()) {
      assertThat(
              catchThrowableOfType(
                  FenceException.class, () -> sandbox.plan(rig.policy().build(), rig.sh(":"))))
          .hasMessageContainingAll(
              "srt cannot keep its sockets in " + state, FenceException.STATE_FOLDER);
    } finally {
      rig.outside("rm", "-rf", state);
    }
  }
}
