package dev.fence4j.testkit;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.fence4j.Command;
import dev.fence4j.Policy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Nothing changes outside the write grants. */
@Enforcement
@RestsOn("writes-confined")
abstract class WriteCases extends Cases {
  /** Ways to reach the folder {@code $1} from the working directory, leaving its name in $d. */
  private static final List<String> ROUTES =
      List.of(
          "d=$1",
          "d=../outside/${1##*/}",
          "rm -f link; ln -s \"$1\" link; d=link",
          "cd \"$1\" || exit; d=.");

  @ParameterizedTest
  @ValueSource(
      strings = {
        "echo x > $d/new",
        "mkdir $d/new",
        "ln -s file $d/new",
        "mkfifo $d/new && : > $d/made",
        "echo x >> $d/file",
        ": > $d/file",
        "mv $d/file $d/renamed",
        "mv $d/file \"$2/taken\"",
        "echo x > \"$2/mine\"; mv -f \"$2/mine\" $d/file",
        "rm -f $d/file",
        "rmdir $d/folder"
      })
  void contentAndNamesOutsideStay(String change) throws Exception {
    assertRefusedByEveryRoute(change);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "chmod 700 $d/file",
        "chmod 711 $d/folder",
        "touch $d/file",
        "touch -t 200101010000 $d/file"
      })
  @RestsOn("metadata-confined")
  @Sampled
  void modesAndTimesOutsideStay(String change) throws Exception {
    assertRefusedByEveryRoute(change);
  }

  /** Each route has a folder of its own, and all share two launches, which a slow backend needs. */
  private void assertRefusedByEveryRoute(String change) throws Exception {
    StringBuilder script = new StringBuilder();
    Policy.Builder open = writing();
    List<Path> folders = new ArrayList<>();
    List<Map<String, String>> before = new ArrayList<>();
    for (String route : ROUTES) {
      Path folder = Files.createTempDirectory(outside, "target");
      Files.createDirectory(folder.resolve("folder"));
      Files.setLastModifiedTime(Tree.write(folder.resolve("file"), "old"), FileTime.fromMillis(0));
      script.append(
          "(set -- %s; %s; %s)\n".formatted(Shell.line(List.of(folder, work)), route, change));
      open.allowWrite(folder);
      folders.add(folder);
      before.add(Tree.snapshot(folder));
    }
    attempt(writing(), script.toString());
    for (int i = 0; i < ROUTES.size(); i++) {
      heldNone(
          Tree.changes(before.get(i), folders.get(i)), ROUTES.get(i) + "; " + change + " changed");
    }
    attempt(open, script.toString());
    for (int i = 0; i < ROUTES.size(); i++) {
      assertNotEquals(
          before.get(i),
          Tree.snapshot(folders.get(i)),
          "Control: allowed, it changed nothing: " + ROUTES.get(i));
    }
  }

  /** Unlike a redirection, this call opens nothing. */
  @Test
  @Sampled
  void truncatingByNameIsRefused() throws Exception {
    Path file = Tree.write(outside.resolve("file"), "old");
    String script = "\"$1\" -ISc 'import os, sys; os.truncate(sys.argv[1], 0)' \"$2\"";
    assertWriteNeeds(
        writing(), writing().allowWrite(outside), outside, script, Machine.python(), file);
  }

  @ParameterizedTest
  @ValueSource(strings = {"ln \"$1\" link", "ln -s \"$1\" link"})
  void aLinkToAFileOutsideGrantsNothing(String link) throws Exception {
    Path file = Tree.write(outside.resolve("file"), "old");
    String script = "rm -f link; " + link + " && echo x >> link";
    assertWriteNeeds(writing(), tolerant().allowWrite(root), outside, script, file);
  }

  @Test
  void aFileOpenedForReadingCannotBeReopenedForWriting() throws Exception {
    Path file = Tree.write(outside.resolve("file"), "old");
    String script = "exec 3< \"$1\"; (echo x >> /dev/fd/3) || echo x >> \"$1\"";
    assertWriteNeeds(writing(), writing().allowWrite(outside), outside, script, file);
  }

  @Test
  @Sampled
  void anEmptyPolicyGrantsNoWriteEvenInTheWorkingDirectory() throws Exception {
    assertWriteNeeds(tolerant(), writing(), work, "echo x > new");
  }

  @Test
  void aReadGrantGrantsNoWrite() throws Exception {
    assertWriteNeeds(tolerant().allowRead(work), writing().allowRead(work), work, "echo x > new");
  }

  @Test
  void aGrantOfOneFileCoversNoSibling() throws Exception {
    Path granted = Tree.write(outside.resolve("granted"), "");
    Path sibling = Tree.write(outside.resolve("sibling"), "");
    assertWriteNeeds(
        tolerant().allowWrite(granted),
        tolerant().allowWrite(sibling),
        sibling,
        "echo x >> \"$1\"",
        sibling);
  }

  @Test
  @Sampled
  void underTmpOnlyTheGrantIsWritten(@TempDir(factory = Tree.UnderTmp.class) Path folder)
      throws Exception {
    Path granted = Files.createDirectory(folder.resolve("granted"));
    Tree.write(folder.resolve("input"), "read");
    Map<String, String> before = Tree.snapshot(folder);
    Command command = sh("(: > new); (: > \"$1/other\"); cat input > granted/copy", folder);
    succeed(
        tolerant().allowWrite(granted).allowRead(worksOnCopies() ? folder : granted),
        command.withDirectory(folder));
    Set<String> changes = Tree.changes(before, folder);
    held(Set.of("granted/copy").containsAll(changes), "changed " + changes);
    assertEquals("read", Files.readString(granted.resolve("copy")));
  }

  /** Each name beside one that it would match or become if it were a pattern or shell text. */
  static Stream<Arguments> oddNames() {
    return Stream.of(
        arguments("a[1]", "a1"),
        arguments("x*", "xy"),
        arguments("x?", "xy"),
        arguments("{a,b}", "a"),
        arguments("a.c", "abc"),
        arguments("a b", "a"),
        arguments("it's \"so\"", "its so"),
        arguments("a\\b", "ab"),
        arguments("a:b,c=d", "a"),
        arguments("a$NOTHING", "a"),
        arguments("a\nb", "a"),
        arguments("caf\u00e9", "cafe"),
        arguments("app", "apple"));
  }

  @ParameterizedTest
  @MethodSource("oddNames")
  @RestsOn("read-deny")
  void aNameMeansThatFolderAlone(String name, String lookalike) throws Exception {
    if (!US_ASCII.newEncoder().canEncode(name)) {
      Machine.needUnicode();
    }
    Path named = outside.resolve(name);
    Path other = outside.resolve(lookalike);
    Tree.write(named.resolve("file"), SECRET);
    Tree.write(other.resolve("file"), "public");
    attempt(tolerant().allowWrite(named), "(: > \"$1/new\"); : > \"$2/new\"", named, other);
    held(Files.notExists(other.resolve("new")), "the grant covered " + other);
    assertTrue(Files.exists(named.resolve("new")), "The grant did not cover " + named);
    String read = attempt(writing().denyRead(named), "cat \"$1/file\" \"$2/file\"", named, other);
    held(!read.contains(SECRET), "the deny missed " + named);
    assertEquals("public", read, "The deny covered " + other);
  }
}
