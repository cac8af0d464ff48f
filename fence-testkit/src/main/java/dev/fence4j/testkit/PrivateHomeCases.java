package dev.fence4j.testkit;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.fence4j.FenceException;
import dev.fence4j.Mode;
import dev.fence4j.Outcome;
import dev.fence4j.Policy;
import dev.fence4j.internal.util.Text;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** A private home is the child's own, and the real one shows only its grants and tools. */
@RestsOn("read-deny")
abstract class PrivateHomeCases extends Cases {

  private Policy.Builder hiding() {
    return writing().privateHome();
  }

  private Path secret(String name) throws IOException {
    return Tree.write(home.resolve(name), SECRET);
  }

  private static Path link(Path link, Path target) throws IOException {
    Files.createDirectories(link.getParent());
    return Files.createSymbolicLink(link, target);
  }

  /** Has the rest of the case use a host with this home, and these folders first on its PATH. */
  private void useHost(Path hostHome, Path... onPath) throws FenceException {
    Map<String, String> host = fixture.hostEnvironment();
    host.put("HOME", hostHome.toString());
    String first = Stream.of(onPath).map(folder -> folder + ":").collect(Collectors.joining());
    host.put("PATH", first + Machine.SEARCH_PATH);
    sandbox = closeLater(builder().hostEnvironment(host).build());
  }

  /** A container runs its image's tools, and none of the host's. */
  private boolean runsHostsTools() {
    return fixture.contract.fence().sharesHostFiles();
  }

  /** None of the files can be read, though each can once it is granted by name. */
  private void assertHidden(Policy.Builder policy, List<Path> files) throws Exception {
    String script = "grep -l " + SECRET + " \"$@\"";
    heldNone(attempt(policy, script, files.toArray()).lines().toList(), "read");
    Policy.Builder open = policy.build().toBuilder();
    List<String> granted = new ArrayList<>();
    for (Path file : files) {
      open.allowRead(file.toRealPath());
      granted.add(file.toRealPath().toString());
    }
    assertEquals(granted, attempt(open, script, granted.toArray()).lines().toList(), "Control");
  }

  @Test
  void itIsEmptyAndWritableAndGoesWithItsBoundary() throws Exception {
    secret("notes");
    Map<String, String> before = Tree.snapshot(home);
    String script =
        "ls -A ~ && mkdir -p ~/.config/a && echo 'echo ran' > ~/x && chmod +x ~/x && ~/x";
    Shell shell = shell(hiding());
    Path own = Path.of(shell.run("echo ~"));
    assertEquals("ran", shell.run(script));
    assertTrue(
        worksOnCopies() || Files.exists(own.resolve("x")), "Control: the host sees the file");
    assertEquals("ran", succeed(hiding(), sh(script)), "Another launch starts empty too");
    assertEquals(0, shell.finish());
    Machine.await("the private home is removed", () -> Files.notExists(own));
    assertEquals(before, Tree.snapshot(home));
  }

  @Test
  @Enforcement
  void anotherLaunchCannotReadIt() throws Exception {
    Shell shell = shell(hiding());
    String file = shell.run("echo \"$1\" > ~/notes; echo ~/notes", SECRET);
    held(!attempt(hiding(), CAT, file).contains(SECRET), "read another launch's home");
    assertEquals(SECRET, shell.run(CAT, file), "Control");
  }

  @Test
  @Enforcement
  @Sampled
  void theRealHomeIsNeitherReadNorListed() throws Exception {
    assertReadNeeds(hiding(), writing(), CAT, secret("documents/notes"));
    secret(SECRET);
    assertReadNeeds(hiding(), writing(), "ls \"$1\"", home);
    assertReadNeeds(hiding().allowRead(root), hiding().allowRead(home), CAT, secret("notes"));
  }

  @Test
  @Enforcement
  @RestsOn("nested-deny")
  void aWriteGrantAboveTheHomeLeavesItHidden() throws Exception {
    Path notes = secret("notes");
    assertReadNeeds(hiding().allowWrite(root), writing().allowWrite(root), CAT, notes);
    assertWriteNeeds(hiding().allowWrite(root), writing().allowWrite(root), home, PLANT, notes);
  }

  @Test
  @Enforcement
  void aHomeBehindASymlinkIsHiddenByBothNames() throws Exception {
    Path linked = link(outside.resolve("linked"), home);
    Tree.script(home.resolve("bin/tool"), "echo ran");
    useHost(linked, linked.resolve("bin"));
    assertHidden(hiding(), List.of(secret("notes"), linked.resolve(secret("more").getFileName())));
    if (runsHostsTools()) {
      assertEquals("ran", succeed(hiding(), command("tool")));
    }
  }

  @Test
  @Enforcement
  @RestsOn("nested-deny")
  void gitKeepsItsIdentityInAWorkspaceInTheHome() throws Exception {
    Machine.tool("git");
    Path project = Files.createDirectories(home.resolve("code/project"));
    Tree.write(home.resolve(".config/git/ignore"), "*.swp\n");
    Tree.write(home.resolve(".gitconfig-work"), "[user]\nemail = ada@work.invalid\n");
    Tree.write(
        home.resolve(".gitconfig"),
        """
        [user]
        name = Ada
        email = ada@home.invalid
        [includeIf "gitdir:~/code/"]
        path = .gitconfig-work
        [http]
        extraHeader = %s
        """
            .formatted(SECRET));
    unfenced("git init -q \"$1\"", project);
    Policy.Builder policy = tolerant().workspace(project).privateHome();
    assertHidden(policy, List.of(secret("code/other/notes")));

    String script =
        "touch a a.swp && git config --global alias.all 'add .' && git all && git commit -qm a"
            + " && git config --list";
    held(!succeed(policy, sh(script).withDirectory(project)).contains(SECRET), "read a token");
    assertEquals(
        "Ada ada@work.invalid\n\na",
        unfenced("git -C \"$1\" log --format='%an %ae' --name-only", project));
    assertFalse(Files.readString(home.resolve(".gitconfig")).contains("alias"));
  }

  @Test
  void gitKeepsItsIdentityUnderAPlainGrant() throws Exception {
    repository();
    Tree.write(home.resolve(".config/git/ignore"), "*.swp\n");
    succeed(hiding(), sh("touch a a.swp && git add . && git commit -qm a"));
    assertEquals(
        "Test test@example.invalid\n\na", unfenced("git log -1 --format='%an %ae' --name-only"));
  }

  @Test
  @Enforcement
  @RestsOn("nested-deny")
  void aWorkspaceThatIsTheHomeOpensAllButItsStores() throws Exception {
    Policy.Builder policy = hiding().workspace(home);
    assertHidden(policy, List.of(secret(".ssh/key")));
    String script = "cat \"$1/notes\" && echo > \"$1/new\" && ls -A ~";
    secret("notes");
    assertEquals(SECRET, succeed(policy, sh(script, home)));
    assertTrue(Files.exists(home.resolve("new")));
  }

  @Test
  @Enforcement
  void toolsRunAndWhatLiesBesideThemStaysHidden() throws Exception {
    Tree.script(
        home.resolve(".pyenv/shims/py"), "exec \"${PYENV_ROOT:-$HOME/.pyenv}/libexec/run\"");
    Tree.script(home.resolve(".pyenv/libexec/run"), "cat \"${0%/*}/../version\"");
    Tree.write(home.resolve(".pyenv/version"), "pyenv\n");
    Tree.script(home.resolve(".cargo/bin/rustup"), "cat \"${RUSTUP_HOME:-$HOME/.rustup}\"/*.toml");
    Tree.write(home.resolve(".rustup/settings.toml"), "rustup\n");
    Path node = home.resolve(".nvm/versions/node/v22");
    Tree.script(node.resolve("lib/node_modules/pm/cli"), "echo nvm");
    link(node.resolve("bin/pm"), Path.of("../lib/node_modules/pm/cli"));
    Path java = home.resolve(".sdkman/candidates/java");
    Tree.script(java.resolve("21/bin/jvm"), "cat \"${0%/*}/../release\"");
    Tree.write(java.resolve("21/release"), "sdkman\n");
    link(java.resolve("current"), java.resolve("21"));
    Path venv = home.resolve(".local/share/pipx/venvs/lint");
    Tree.script(venv.resolve("bin/lint"), "cat " + Shell.quoted(venv.resolve("lib/lint.py")));
    Tree.write(venv.resolve("lib/lint.py"), "pipx\n");
    link(home.resolve(".local/bin/lint"), venv.resolve("bin/lint"));
    useHost(
        home,
        home.resolve(".pyenv/shims"),
        home.resolve(".cargo/bin"),
        node.resolve("bin"),
        java.resolve("current/bin"),
        home.resolve(".local/bin"));

    List<String> beside =
        Text.words(
            """
            .cargo/credentials.toml .cargo/registry/crate .npmrc .bash_history .bashrc
            .local/share/keyrings/login .local/share/app/data .local/state/history
            """);
    for (String name : beside) {
      secret(name);
    }
    Path npmrc = Tree.write(node.resolve("etc/npmrc"), "_authToken=" + SECRET);
    assertHidden(
        hiding(), Stream.concat(beside.stream().map(home::resolve), Stream.of(npmrc)).toList());
    if (runsHostsTools()) {
      assertEquals(
          "pyenv\nrustup\nnvm\nsdkman\npipx",
          succeed(hiding(), sh("py && rustup && pm && jvm && lint && ls -A ~")));
      Path shims = home.resolve(".pyenv/shims");
      assertWriteNeeds(hiding(), hiding().allowWrite(shims), shims, PLANT, shims.resolve("py"));
    }
  }

  @Test
  @Enforcement
  void aPathEntryThatIsTheHomeShowsOnlyItsPrograms() throws Exception {
    Tree.script(home.resolve("tool"), "echo ran");
    useHost(home, home, home.resolve(".local"), home.resolve(".config"), root);
    assertHidden(
        hiding(), List.of(secret("notes"), secret(".local/share/a/b"), secret(".config/a")));
    if (runsHostsTools()) {
      assertEquals("ran", succeed(hiding(), command("tool")));
    }
  }

  @Test
  @Enforcement
  void aLinkThatALaunchPlantedOnThePathOpensNothing() throws Exception {
    Path notes = secret("private/bin/notes");
    Path script = Tree.script(home.resolve("other/bin/deploy"), "# " + SECRET);
    useHost(home, work.resolve("bin"), work.resolve("venv/bin"));
    String plant =
        "ln -s \"$1\" bin && mkdir -p venv/bin && ln -s \"$2\" venv/bin/a && ln -s \"$3\" venv/lib";
    succeed(hiding(), sh(plant, home.resolve("private/bin"), script, home.resolve("private")));
    assertHidden(hiding(), List.of(notes, script));
    assertRefused(hiding().allowRead(work.resolve("bin")), FenceException.BAD_PATH, "symlink");
  }

  @Test
  @Enforcement
  void aDenyWinsOverATool() throws Exception {
    Path tool = Tree.script(home.resolve("app/bin/tool"), "# " + SECRET);
    useHost(home, home.resolve("app/bin"));
    Policy.Builder open = runsHostsTools() ? hiding() : hiding().allowRead(tool);
    for (Path denied : List.of(tool, home.resolve("app"), home)) {
      assertReadNeeds(hiding().denyRead(denied), open, CAT, tool);
    }
  }

  @Test
  void aJvmTakesItForItsHome() throws Exception {
    Path source =
        Tree.write(
            work.resolve("Home.java"),
            """
            class Home {
              public static void main(String[] args) throws Exception {
                new java.io.File(System.getProperty("user.home"), "from-java").createNewFile();
              }
            }
            """);
    Object[] java = concat(Machine.java(), source).toArray();
    assertEquals(
        "from-java", succeed(hiding().allowRead(Machine.JAVA_HOME), sh("\"$@\" && ls ~", java)));
  }

  @Test
  @RestsOn("monitor")
  void monitorGivesTheSameHomeAndReportsReadsOfTheRealOne() throws Exception {
    Path notes = secret("documents/notes");
    Outcome outcome =
        run(
            hiding().mode(Mode.MONITOR),
            sh("echo > ~/own && cat \"$1\" && echo \" $HOME\"", notes));
    assertTrue(outcome.stdout().startsWith(SECRET), () -> describe(outcome));
    assertNotEquals(SECRET + " " + home, outcome.stdout().strip());
    assertFalse(Files.exists(home.resolve("own")));
    assertTrue(
        outcome.activity().stream().anyMatch(event -> event.target().equals(notes.toString())),
        () -> outcome.activity().toString());
  }
}
