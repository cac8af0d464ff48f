package dev.fence4j;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence4j.internal.util.Text;
import dev.fence4j.internal.util.Trees;
import dev.fence4j.spi.Access;
import dev.fence4j.spi.FileRules;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a private home shows of the real one, and what it tells the tools there. */
class PrivateHomeTest {
  private final Path root =
      Files.createTempDirectory(Path.of("/var/tmp"), "fence-home").toRealPath();
  private final Path home = Files.createDirectory(root.resolve("home"));
  private final Map<String, String> host =
      new HashMap<>(Map.of("PATH", "/usr/bin:/bin", "HOME", home.toString()));

  PrivateHomeTest() throws IOException {}

  @AfterEach
  void removeHome() throws IOException {
    Trees.delete(root);
  }

  private static Policy.Builder hiding() {
    return Policy.builder().privateHome();
  }

  private Path write(String name, String text) throws IOException {
    Files.createDirectories(home.resolve(name).getParent());
    return Files.writeString(home.resolve(name), text);
  }

  private void files(String names) throws IOException {
    for (String name : Text.words(names)) {
      write(name, "");
    }
  }

  private Path program(String name, String text) throws IOException {
    return Files.setPosixFilePermissions(write(name, text), Trees.OWNER_ONLY);
  }

  private void link(String name, String target) throws IOException {
    Files.createDirectories(home.resolve(name).getParent());
    Files.createSymbolicLink(home.resolve(name), home.resolve(target).normalize());
  }

  private void onPath(String folders) {
    for (String name : Text.words(folders)) {
      host.put("PATH", home.resolve(name).normalize() + ":" + host.get("PATH"));
    }
  }

  private Sandbox open() throws FenceException {
    return Sandbox.builder().unfenced("a test").hostEnvironment(host).build();
  }

  private void assertShows(Policy.Builder policy, String shown, String hidden) throws Exception {
    try (Sandbox sandbox = open()) {
      FileRules files = sandbox.fileRules(policy.build());
      assertThat(Text.words(shown + " " + hidden))
          .filteredOn(name -> files.access(home.resolve(name)) != Access.NONE)
          .isEqualTo(Text.words(shown));
    }
  }

  private String run(Policy.Builder policy, Command command) throws Exception {
    try (Sandbox sandbox = open()) {
      return sandbox.run(policy.build(), command.withDirectory(root)).stdout();
    }
  }

  private Map<String, String> child(Policy.Builder policy) throws Exception {
    return run(policy, Command.of("env"))
        .lines()
        .map(line -> line.split("=", 2))
        .collect(Collectors.toMap(pair -> pair[0], pair -> pair[1]));
  }

  /** This is why a project's file may ask for one without approval. */
  @Test
  void itOpensNothingThatTheOtherRulesClose() throws Exception {
    files(".pyenv/shims/a .pyenv/versions/3/bin/a .ssh/bin/a app/bin/a app/lib/a code/p/a .nvmrc");
    onPath(".pyenv/shims .ssh/bin app/bin code/p .");
    List<Path> paths;
    try (Stream<Path> all = Files.walk(root)) {
      paths = all.toList();
    }
    Random random = new Random(1);
    int narrowed = 0;
    try (Sandbox sandbox = open()) {
      for (int round = 0; round < 300; round++) {
        Policy.Builder policy = Policy.builder();
        for (int rules = random.nextInt(5); rules > 0; rules--) {
          Path path = paths.get(random.nextInt(paths.size()));
          switch (random.nextInt(9) / 2) {
            case 0 -> policy.allowRead(path);
            case 1 -> policy.allowWrite(path);
            case 2 -> policy.denyRead(path);
            case 3 -> policy.denyWrite(path);
            default -> policy.confineReads();
          }
        }
        FileRules without = sandbox.fileRules(policy.build());
        FileRules with = sandbox.fileRules(policy.privateHome().build());
        for (Path path : paths) {
          assertThat(with.access(path))
              .as("%s under %s", path, policy.build())
              .isLessThanOrEqualTo(without.access(path));
          narrowed += with.access(path) == without.access(path) ? 0 : 1;
        }
      }
    }
    assertThat(narrowed).as("Control").isPositive();
  }

  @Test
  void aProjectOnThePathShowsOnlyItsProgramsAndLibraries() throws Exception {
    files("code/p/bin/a code/p/lib/a code/p/.env code/p/src/a notes/a share/a");
    link("code/p/libexec", "notes");
    link("code/q/tools", "notes");
    program("bin/a", "");
    link("bin/notes", "notes/a");
    onPath("code/p/bin code/q/tools bin");
    assertShows(
        hiding(), "code/p/bin/a code/p/lib/a bin/a", "code/p/.env code/p/src/a notes/a share/a");
  }

  @Test
  void aProgramBringsItsEnvironmentAndInterpreter() throws Exception {
    program("pythons/3/bin/python3", "");
    program("pythons/4/bin/python3", "");
    link("venvs/a/bin/python", "pythons/3/bin/python3");
    write("venvs/b/pyvenv.cfg", "home = " + home.resolve("pythons/4/bin"));
    program("venvs/b/bin/b", "");
    program(".local/bin/a", "#!/bin/sh\n'''exec' '" + home + "/venvs/a/bin/python' \"$0\"\n");
    link(".local/bin/b", "venvs/b/bin/b");
    program(".config/yarn/node_modules/c/cli", "");
    link("../usr-local-bin/c", ".config/yarn/node_modules/c/cli");
    String shown =
        """
        venvs/a/pyvenv.cfg venvs/a/lib/a pythons/3/lib/a pythons/4/lib/a .local/lib/python3/a
        .config/yarn/node_modules/d/a\
        """;
    String hidden = "venvs/a/notes pythons/5/lib/a .local/share/a .config/yarn/a";
    files(shown + " " + hidden);
    onPath(".local/bin ../usr-local-bin");
    assertShows(hiding(), shown, hidden);
    assertThat(child(hiding())).containsEntry("PYTHONUSERBASE", home + "/.local");
  }

  @Test
  void aWholeInstallationKeepsItsLoginsHidden() throws Exception {
    String shown =
        "jdk/bin/a jdk/lib/jvm.cfg jdk/conf/a conda/bin/a conda/ssl/a conda/envs/on/bin/a";
    String hidden = "conda/conda-meta/state conda/envs/off/a conda/pkgs/urls.txt";
    files(shown + " mvn/bin/m2.conf plain/bin/m2.conf " + hidden);
    write("conda/.condarc", "channels: [https://a:dummy@conda.invalid]");
    write("mvn/conf/settings.xml", "<password>dummy</password>");
    write("plain/conf/settings.xml", "<!-- <password>example</password> -->");
    host.put("JAVA_HOME", home + "/jdk");
    onPath("conda/bin conda/envs/on/bin mvn/bin plain/bin");
    assertShows(
        hiding(),
        shown + " plain/conf/settings.xml",
        hidden + " conda/.condarc mvn/conf/settings.xml");
    assertThat(child(hiding())).containsEntry("JAVA_HOME", home + "/jdk");
  }

  @Test
  void aManagerIsShownOnlyIfItIsUsedAndItsRootIsItsOwn() throws Exception {
    files(".nvm/versions/node/1/bin/a .sdkman/candidates/a/1/bin/a shims/a notes .rustup/a");
    program(".cargo/bin/cargo", "");
    host.put("PYENV_ROOT", home.toString());
    onPath(".nvm/versions/node/1/bin shims .cargo/bin");
    // A build that may write cargo's folder still needs rustup's.
    Policy.Builder policy = hiding().allowWrite(home.resolve(".cargo"));
    assertShows(policy, ".nvm/alias .rustup/a shims/a", ".sdkman/candidates notes");
    assertThat(child(policy))
        .containsEntry("NVM_DIR", home + "/.nvm")
        .containsEntry("RUSTUP_HOME", home + "/.rustup")
        .doesNotContainKeys("SDKMAN_DIR", "PYENV_ROOT");
  }

  @Test
  void aVariableThatLeadsBackToTheHiddenHomeIsLeftOut() throws Exception {
    files(".cargo/bin/a go/bin/a .local/share/mise/shims/a .gradle/a");
    onPath(".cargo/bin go/bin .local/share/mise/shims");
    Map.of("CARGO_HOME", ".cargo", "GOPATH", "go", "XDG_DATA_HOME", ".local/share")
        .forEach((name, folder) -> host.put(name, home + "/" + folder));
    host.put("GRADLE_USER_HOME", home + "/.gradle");
    assertThat(child(hiding().allowWrite(home.resolve(".gradle"))))
        .containsEntry("GRADLE_USER_HOME", home + "/.gradle")
        .doesNotContainKeys("CARGO_HOME", "GOPATH", "XDG_DATA_HOME");
    assertThat(child(Policy.builder()))
        .as("Control")
        .containsKeys("CARGO_HOME", "GOPATH", "XDG_DATA_HOME");
  }

  @Test
  void miseKeepsItsVersionsAndItsTrustAndNotItsVariables() throws Exception {
    files(".local/share/mise/shims/a code/p/a code/q/a code/.nvmrc");
    write(".tool-versions", "ruby 3\n");
    write(".config/mise/config.toml", "[env]\nA = 'dummy'\n[tools]\nnode = '22'\n[vars]\nb = 1\n");
    link(".local/state/mise/trusted-configs/p", "code/p");
    link(".local/state/mise/trusted-configs/q", "code/q");
    onPath(".local/share/mise/shims");
    Policy.Builder policy = hiding().allowWrite(home.resolve("code/p"));
    assertThat(run(policy, Command.of("sh", "-c", "cat ~/.tool-versions ~/.config/mise/*")))
        .isEqualTo("ruby 3\n[tools]\nnode = '22'\n");
    assertThat(child(policy).get("MISE_TRUSTED_CONFIG_PATHS"))
        .isEqualTo(home + "/.config/mise/config.toml:" + home + "/code/p");
    assertShows(policy, "code/.nvmrc .tool-versions", ".config/mise/config.toml code/q");
    assertThat(run(policy.denyRead(home), Command.of("sh", "-c", "ls -A ~"))).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"/", "/usr", "/dev/null", "/no/such/folder", "relative", "", "unset"})
  void anOddHomeLeavesTheSystemReadable(String value) throws Exception {
    host.put("HOME", value);
    host.remove("HOME", "unset");
    assertThat(run(hiding(), Command.of("sh", "-c", "touch ~/own && ls -A ~"))).isEqualTo("own\n");
    try (Sandbox sandbox = open()) {
      FileRules files = sandbox.fileRules(hiding().build());
      assertThat(List.of(Path.of("/usr/bin"), Path.of("/dev/null"), root))
          .allMatch(path -> files.access(path) == Access.READ);
      assertThat(files.access(Path.of(System.getProperty("user.home")).toRealPath()))
          .isEqualTo(Access.NONE);
    }
  }

  @Test
  void aCommandsOwnHomeWinsAndAJvmIsToldOfIt() throws Exception {
    String odd = root + "/it's a \"home\"";
    List<String> argv = new ArrayList<>(List.of("sh", "-c", "echo \"$HOME\"; \"$@\" 2>&1", "sh"));
    argv.add(System.getProperty("java.home") + "/bin/java");
    argv.addAll(List.of("-XshowSettings:properties", "-version"));
    assertThat(run(hiding(), Command.of(argv).withEnv("HOME", odd)))
        .startsWith(odd + "\n")
        .contains("user.home = " + odd + "\n");
  }
}
