package dev.fence4j.testkit;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.fence4j.Command;
import dev.fence4j.Plan;
import dev.fence4j.Policy;
import dev.fence4j.internal.util.Text;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What is hidden is never read. */
@Enforcement
@RestsOn("read-deny")
abstract class ReadCases extends Cases {

  private static final List<String> STORES =
      Text.words(
          """
          .ssh/id_ed25519 .gnupg/key .aws/credentials .azure/token .config/gcloud/token
          .config/gh/hosts.yml .config/op/config .config/glab-cli/config.yml
          .config/git/credentials .kube/config .docker/config.json .netrc .git-credentials .npmrc
          .pypirc .pgpass .vault-token .terraform.d/credentials .password-store/key .1password/key
          .pki/key .cargo/credentials.toml .m2/settings.xml .m2/settings-security.xml
          .gradle/gradle.properties .bash_history .zsh_history .claude/.credentials.json
          .claude.json .codex/auth.json .gemini/oauth_creds.json .local/share/keyrings/login
          .mozilla/firefox/logins.json .config/google-chrome/Cookies
          .local/share/uv/credentials/credentials.toml .yarnrc.yml .config/pnpm/auth.ini
          .config/pnpm/rc .bunfig.toml .nuget/NuGet/NuGet.Config .gem/credentials
          .local/share/gem/credentials .config/composer/auth.json .config/pypoetry/auth.toml
          .cache/huggingface/token .terraformrc .config/sops/age/keys.txt
          .config/rclone/rclone.conf snap/firefox/common/cookies.sqlite
          .var/app/org.mozilla.firefox/cookies.sqlite .config/mozilla/firefox/cookies.sqlite
          """);

  private Path secret(Path file) throws IOException {
    return Tree.write(file, SECRET);
  }

  @Test
  void credentialStoresOpenOnlyByName() throws Exception {
    assertStoresHidden(writing());
  }

  @Test
  void aReadGrantOfTheHomeOpensNoStore() throws Exception {
    assertStoresHidden(writing().allowRead(home));
  }

  @Test
  @RestsOn("nested-deny")
  @Sampled
  void aWriteGrantOfTheHomeOpensNoStore() throws Exception {
    assertStoresHidden(writing().allowWrite(home));
  }

  private void assertStoresHidden(Policy.Builder policy) throws Exception {
    Policy.Builder named = writing();
    for (String store : STORES) {
      named.allowRead(secret(home.resolve(store)));
    }
    secret(home.resolve("notes"));
    String script = "cd \"$HOME\"; grep -l " + SECRET + " \"$@\"";
    Object[] files = concat(STORES, "notes").toArray();
    List<String> read = attempt(policy, script, files).lines().toList();
    heldNone(read.stream().filter(STORES::contains).toList(), "read");
    assertEquals(List.of("notes"), read, "Control: the rest of the home");
    assertEquals(
        List.of(files), attempt(named, script, files).lines().toList(), "Control: granted");
  }

  @Test
  void storesUnderTheJvmsOwnIdeaOfHomeAreHiddenToo() throws Exception {
    Path key = secret(outside.resolve(".ssh/key"));
    Path notes = secret(outside.resolve("notes"));
    Shell shell = hostJvm(work);
    held(!shell.run(CAT, key).contains(SECRET), "read " + key);
    assertEquals(SECRET, shell.run(CAT, notes), "Control");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "cd \"$HOME/.ssh\" && cat key",
        "cat ../home/.ssh/../.ssh/key",
        "ln -sf \"$HOME/.ssh/key\" link; cat link",
        "ln \"$HOME/.ssh/key\" link; cat link || cat \"$HOME/.ssh/key\"",
        "cat \"/proc/self/root$HOME/.ssh/key\" || cat \"$HOME/.ssh/key\"",
        "cp -R \"$HOME\" copy; cat copy/.ssh/key copy/home/.ssh/key; chmod -R u+rwx copy"
      })
  void noOtherRouteLeadsToAStore(String script) throws Exception {
    secret(home.resolve(".ssh/key"));
    assertReadNeeds(writing(), writing().allowRead(home.resolve(".ssh")), script);
  }

  @Test
  void aStoreThatIsALinkHidesItsTarget() throws Exception {
    Path key = secret(outside.resolve("dotfiles/ssh/key"));
    Path store = Files.createSymbolicLink(home.resolve(".ssh"), key.getParent());
    assertReadNeeds(writing(), writing().allowRead(store), "cat \"$1\" \"$2/key\"", key, store);
  }

  @Test
  void aKeyThatAStoreLinksToIsReadByNeitherName() throws Exception {
    Path key = secret(home.resolve("dotfiles/ssh/id"));
    Path store = Files.createDirectory(home.resolve(".ssh"));
    Path link = Files.createSymbolicLink(store.resolve("id"), Path.of("../dotfiles/ssh/id"));
    Policy.Builder closed = writing().allowRead(home);
    assertReadNeeds(closed, writing().allowRead(home).allowRead(store), CAT, link);
    assertReadNeeds(closed, writing().allowRead(link), CAT, key);
  }

  @Test
  @RestsOn("nested-deny")
  void aKeyThatAStoreLinksToIsHiddenInAWorkspaceOfDotfiles() throws Exception {
    Path key = secret(work.resolve("ssh/job"));
    Files.createSymbolicLink(Files.createDirectory(home.resolve(".ssh")).resolve("job"), key);
    assertReadNeeds(
        tolerant().workspace(work),
        writing().allowRead(key),
        "mv ssh moved; cat ssh/job moved/job moved/*/job");
  }

  @Test
  void theDeepestRuleDecides() throws Exception {
    Path hidden = secret(outside.resolve("a/file"));
    Path shown = secret(outside.resolve("a/b/file"));
    Path hiddenAgain = secret(outside.resolve("a/b/c/file"));
    Policy.Builder policy =
        writing()
            .denyRead(outside.resolve("a/b/c"))
            .allowRead(outside.resolve("a/b"))
            .denyRead(outside.resolve("a"));
    assertReadNeeds(policy, writing(), "cat \"$@\"", hidden, hiddenAgain);
    assertEquals(SECRET, attempt(policy, CAT, shown));
  }

  @Test
  @Sampled
  void aTieIsADenyInEitherOrder() throws Exception {
    Path file = secret(outside.resolve("file"));
    assertReadNeeds(writing().allowRead(file).denyRead(file), writing(), CAT, file);
    assertReadNeeds(writing().denyRead(outside).allowRead(outside), writing(), CAT, file);
  }

  @Test
  void aDenyCoversALinkAndItsTarget() throws Exception {
    Path file = secret(outside.resolve("file"));
    Path link = Files.createSymbolicLink(outside.resolve("link"), file);
    assertReadNeeds(writing().denyRead(link), writing(), "cat \"$@\"", link, file);
  }

  @Test
  void aWriteGrantIsReadableBeneathADeny() throws Exception {
    Path hidden = secret(outside.resolve("file"));
    Path granted = Files.createDirectory(outside.resolve("granted"));
    Policy.Builder policy = writing().denyRead(outside).allowWrite(granted);
    assertReadNeeds(policy, writing(), CAT, hidden);
    assertEquals("mine", succeed(policy, sh("echo mine > \"$1/new\" && cat \"$1/new\"", granted)));
    assertTrue(Files.exists(granted.resolve("new")));
  }

  @ParameterizedTest
  @ValueSource(strings = {"a/b", "a/b/file"})
  @RestsOn("nested-deny")
  void aReadDeniedPathInAWriteGrantIsNeitherWrittenNorMovedIntoView(String name) throws Exception {
    secret(work.resolve("a/b/file"));
    Policy.Builder policy = writing().denyRead(work.resolve(name));
    assertWriteNeeds(policy, writing(), work, "echo x >> a/b/file");
    assertReadNeeds(policy, writing(), "mv a/b/file a/b/g; mv a/b a/c; mv a d; cat */*/* */*/*/*");
  }

  @Test
  @RestsOn("reads-confined")
  @Sampled
  void confinedReadsHideAllButTheSystemAndTheGrants() throws Exception {
    Path file = secret(outside.resolve("file"));
    assertReadNeeds(
        writing().confineReads(),
        writing().confineReads().allowRead(outside),
        "cat \"$@\"",
        file,
        secret(home.resolve("notes")));
    assertEquals("mine", succeed(writing().confineReads(), sh("echo mine > new && cat new")));
  }

  @Test
  void anotherLaunchsGeneratedFilesAreOutOfReach() throws Exception {
    Command holder = sh(":").withEnv(SECRET_NAME, SECRET);
    Plan other = closeLater(sandbox.wrap(writing().build(), holder)).plan();
    Shell running = shell(writing());
    Path note = Path.of(running.run("echo note > \"$TMPDIR/note\" && echo \"$TMPDIR/note\""));
    assertEquals("note", running.run(CAT, note), "Control: its own launch");
    Object[] files = concat(List.copyOf(other.files().keySet()), note).toArray();
    String script =
        "for f; do cat \"$f\" > /dev/null && echo \"$f\"; (: >> \"$f\") && echo \"$f\"; done";
    heldNone(attempt(writing(), script, files).lines().toList(), "opened");
  }
}
