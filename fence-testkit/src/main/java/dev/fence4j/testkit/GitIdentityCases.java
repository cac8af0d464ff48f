package dev.fence4j.testkit;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.fence4j.Policy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** git has the user's name, address and ignore list, and none of the settings that are hidden. */
@SkippedFor("fence-without-tools")
@Tag("fence-tools")
abstract class GitIdentityCases extends Cases {
  /** Each place of the settings, with the home open, outside confined reads, and denied. */
  @ParameterizedTest
  @CsvSource({
    ".gitconfig, '', open",
    ".gitconfig, '', confined",
    ".config/git/config, '', denied",
    "settings/git/config, XDG_CONFIG_HOME=settings, open",
    "settings/git/config, XDG_CONFIG_HOME=settings, confined",
    "moved, GIT_CONFIG_GLOBAL=moved, open",
    "moved, GIT_CONFIG_GLOBAL=moved, denied"
  })
  @RestsOn("reads-confined")
  void gitUsesTheNameAddressAndIgnoreListThatItWouldOutside(
      String settings, String variable, String reads) throws Exception {
    Map<String, String> host = new HashMap<>();
    if (!variable.isEmpty()) {
      String[] pair = variable.split("=", 2);
      host.put(pair[0], home.resolve(pair[1]).toString());
    }
    boolean namesItsList = !settings.contains("/");
    Path file = home.resolve(settings);
    Tree.write(namesItsList ? home.resolve("my ignore") : file.resolveSibling("ignore"), "*.log\n");
    Tree.write(file.resolveSibling("at-work"), "[user]\nemail = work@example.invalid\n");
    Tree.write(
        file,
        """
        [user]\nname = "O\\"Neil #1"\nemail = me@example.invalid
        [includeIf "gitdir:%s/"]\npath = at-work
        [http]\nextraHeader = %s
        [maintenance]\nauto = false
        """
                .formatted(work, SECRET)
            + (namesItsList ? "[core]\nexcludesFile = ~/my ignore\n" : ""));
    Policy.Builder policy = tolerant().workspace(work);
    if (reads.equals("confined")) {
      policy.confineReads();
    } else if (reads.equals("denied")) {
      policy.denyRead(home);
    }
    String seen = commitWith(host, policy);
    assertEquals("O\"Neil #1 work@example.invalid work@example.invalid\n\nkept", lastCommit());
    if (reads.equals("open")) {
      assertTrue(seen.contains(SECRET), "Control: git has the settings that it may read");
    } else {
      held(!seen.contains(SECRET), "the child got a hidden setting");
    }
  }

  @Test
  void gitUsesTheHostsVariablesForItsNameAndAddress() throws Exception {
    String seen =
        commitWith(
            Map.of(
                "GIT_AUTHOR_NAME", "Author",
                "GIT_COMMITTER_EMAIL", "committer@example.invalid",
                "EMAIL", "me@example.invalid",
                "GIT_CONFIG_COUNT", "2",
                "GIT_CONFIG_KEY_0", "http.extraHeader",
                "GIT_CONFIG_VALUE_0", SECRET,
                "GIT_CONFIG_KEY_1", "user.name",
                "GIT_CONFIG_VALUE_1", "Committer"),
            tolerant().workspace(work));
    assertEquals(
        "Author me@example.invalid committer@example.invalid\n\nignored.log\nkept", lastCommit());
    assertEquals("Committer", unfenced("git log --format=%cn"));
    held(!seen.contains(SECRET), "the child got a token from the host's variables");
  }

  @Test
  void gitKeepsItsOpenSettingsWhenTheyIncludeAHiddenFile() throws Exception {
    Path hidden =
        Tree.write(
            home.resolve("private"),
            "[user]\nemail = me@example.invalid\n[github]\ntoken = " + SECRET + "\n");
    Tree.write(
        home.resolve(".gitconfig"),
        "[user]\nname = Me\n[url \"a.b\"]\ninsteadOf = c\n[include]\npath = private\n");
    String seen = commitWith(Map.of(), tolerant().workspace(work).denyRead(hidden));
    assertTrue(lastCommit().startsWith("Me me@example.invalid"));
    assertTrue(seen.contains("url.a.b.insteadof=c"), seen);
    held(!seen.contains(SECRET), "the child got a hidden setting");
  }

  /** The first is the control. An earlier launch could have left either link. */
  @ParameterizedTest
  @CsvSource({"home/list, home/notes", "home/list, home/.ssh/key", "work/list, home/notes"})
  @RestsOn("reads-confined")
  void anIgnoreListThatLeadsToASecretIsNotPassedOn(String list, String target) throws Exception {
    Files.createSymbolicLink(root.resolve(list), Tree.write(root.resolve(target), SECRET));
    Tree.write(home.resolve(".gitconfig"), "[core]\nexcludesFile = " + root.resolve(list) + "\n");
    Machine.tool("git");
    String seen =
        attempt(
            tolerant().workspace(work).confineReads(), "cat \"$(git config core.excludesFile)\"");
    if (list.startsWith("home") && target.endsWith("notes")) {
      assertEquals(SECRET, seen, "Control: the person's own link");
    } else {
      held(!seen.contains(SECRET), "the child read " + target);
    }
  }

  /** Commits two new files, and returns all that the child can learn of git's settings. */
  private String commitWith(Map<String, String> variables, Policy.Builder policy) throws Exception {
    Machine.tool("git");
    unfenced("git init -q && : > kept && : > ignored.log");
    Map<String, String> host = fixture.hostEnvironment();
    host.putAll(variables);
    sandbox = closeLater(builder().hostEnvironment(host).build());
    String script =
        "git add -A && git commit -qm first && git config --list && env && grep -rs '' \"$TMPDIR\"";
    return succeed(policy, sh(script + "; git log -1 >/dev/null"));
  }

  private String lastCommit() throws Exception {
    return unfenced("git log -1 --name-only --format='%an %ae %ce'");
  }
}
