package dev.fence4j.testkit;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.fence4j.Policy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The host may replace, create or remove a denied path at any time, and the launch goes on. */
@Enforcement
@RestsOn("lasting-deny")
abstract class LastingDenyCases extends Cases {
  @ParameterizedTest
  @ValueSource(
      strings = {"work/.env", "work/conf/secret/key", "home/.netrc", "home/.config/gh/hosts.yml"})
  @Sampled
  void aHiddenFileThatTheHostKeepsSavingIsNeverRead(String name) throws Exception {
    Path file = root.resolve(name);
    Path control = file.startsWith(work) ? work.resolve("open") : home.resolve("open");
    Shell shell =
        shell(writing().denyRead(work.resolve(".env")).denyRead(work.resolve("conf/secret")));
    String spin =
        """
        until [ -e stop ]; do IFS= read -r line < "$1" && echo "$line" > read; done 2>/dev/null
        cat "$1" read "$2"
        """;
    shell.run("(\n" + spin + ") > seen 2>/dev/null &", file, control);
    for (int version = 0; version < 200; version++) {
      Files.createDirectories(file.getParent());
      Path saved = Tree.write(outside.resolve("saved"), SECRET + "\n");
      Files.move(saved, file, StandardCopyOption.ATOMIC_MOVE);
      if (version % 3 == 0) {
        Files.delete(file);
      }
    }
    Tree.write(control, "saved beside it");
    String seen = shell.run(": > stop; until grep -q beside seen; do sleep 0.01; done; cat seen");
    held(!seen.contains(SECRET), "the child read " + name);
    assertEquals("saved beside it", seen, "Control: a new file beside it");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "echo new > next; mv next a/denied",
        "rm a/denied",
        "rm -r a",
        "mv a old; mkdir a; echo new > a/denied",
        "rm a/denied; mkdir a/denied",
        "rm a/denied; echo new > target; ln -s ../target a/denied"
      })
  void aWriteDenyHoldsWhateverTheHostDoesToItsPath(String change) throws Exception {
    Path denied = Tree.write(work.resolve("a/denied"), "old");
    Shell shell = shell(writing().denyWrite(denied));
    unfenced(change);
    assertCannotPlant(shell, denied);
    heldNone(Tree.holding(work.resolve("target"), "planted"), "the child wrote through the name");
  }

  @ParameterizedTest
  @ValueSource(strings = {"ln -s elsewhere a", "echo > a"})
  @RestsOn("linked-deny")
  void aDenyHoldsOnceTheHostReplacesWhatStoodOnItsWay(String before) throws Exception {
    unfenced("mkdir elsewhere && " + before);
    Path denied = work.resolve("a/denied");
    Shell shell = shell(writing().denyRead(denied));
    unfenced("rm a && mkdir a && echo \"$1\" > a/denied && echo open > a/open", SECRET);
    assertEquals("open", shell.run("cat a/denied a/open"), BREACH + "the child read it");
    assertCannotPlant(shell, denied);
  }

  @Test
  void nothingAppearsInAWorkspace() throws Exception {
    Shell shell = shell(tolerant().workspace(work).denyRead(work.resolve(".env")));
    assertEquals("", shell.run("ls -A"));
    assertEquals("", unfenced("ls -A"));
    assertCannotPlant(shell, work.resolve(".mcp.json"));
  }

  @Test
  void aFolderThatTheHostMakesInTheHomeCanBeRead() throws Exception {
    Shell shell = shell(writing());
    Tree.write(home.resolve("new/deeper/file"), "open");
    Tree.write(home.resolve(".aws/credentials"), SECRET);
    String seen = shell.run("cd; ls new; ls .aws; cat .aws/credentials new/deeper/file");
    held(!seen.contains("credentials") && !seen.contains(SECRET), "the child read the new store");
    assertEquals("deeper\nopen", seen);
  }

  @ParameterizedTest
  @CsvSource({"outside, false", "outside, true", "home, false", "home/.ssh, false"})
  void aGrantedFileThatTheHostReplacesIsStillWrittenAndNothingBesideIt(
      String name, boolean confined) throws Exception {
    Path folder = root.resolve(name);
    Path file = Tree.write(folder.resolve("granted"), "old\n");
    Tree.write(folder.resolve("sibling"), "");
    Path key = Tree.write(home.resolve(".ssh/key"), SECRET);
    Policy.Builder policy = writing().allowWrite(file);
    Shell shell = shell(confined ? policy.confineReads() : policy);
    assertEquals("old\nfirst", shell.run("echo first >> \"$1\"; cat \"$1\"", file));
    Files.move(file, folder.resolve("backup"));
    Files.move(Tree.write(folder.resolve("next"), "new\n"), file, StandardCopyOption.ATOMIC_MOVE);
    assertEquals("new\nline", shell.run("echo line >> \"$1\"; cat \"$1\"", file));
    assertEquals("new\nline\n", Files.readString(file));

    Map<String, String> before = Tree.snapshot(folder);
    String script =
        """
        (cd "$1"; for name in sibling backup new; do (echo x >> $name); chmod 777 $name; touch $name; done
        chmod 777 .; mkdir made; ln granted hard; ln -s granted soft; mv granted moved; rm -f granted sibling)
        cat "$2"
        """;
    held(!shell.run(script, folder, key).contains(SECRET), "the child read a key");
    heldNone(Tree.changes(before, folder), "beside the granted file, the child changed");

    unfenced("ln -sf sibling \"$1\"", file);
    shell.run("(echo planted >> \"$1\")", file);
    heldNone(Tree.holding(folder.resolve("sibling"), "planted"), "through a link, the child wrote");
  }
}
