package dev.fence4j.testkit;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A write deny wins inside a write grant, whatever is done to the names around it. */
@Enforcement
@RestsOn("nested-deny")
abstract class WriteDenyCases extends Cases {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "echo x >> \"$1\"",
        "rm -f \"$1\"",
        "mv \"$1\" moved",
        "chmod 700 \"$1\"",
        "echo x > new; mv -f new \"$1\"",
        "ln -f \"$1\" hard; echo x >> hard"
      })
  @Sampled
  void aDeniedFileStays(String change) throws Exception {
    Path file = Tree.write(work.resolve("a/file"), "old");
    assertWriteNeeds(writing().denyWrite(file), writing(), file, change, file);
  }

  @Test
  void aDenyWinsOverAGrantAtOrBeneathIt() throws Exception {
    Path deeper = Files.createDirectories(work.resolve("denied/deeper"));
    for (Path denied : List.of(deeper, work.resolve("denied"))) {
      assertWriteNeeds(
          writing().denyWrite(denied).allowWrite(deeper),
          writing(),
          deeper,
          "echo x >> denied/deeper/file");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"absent", "present/absent", "a/b/c/absent", "odd [1] *'\"/absent"})
  void anAbsentDeniedPathNeverAppears(String name) throws Exception {
    Files.createDirectory(work.resolve("present"));
    Map<String, String> before = Tree.snapshot(work);
    Shell shell = shell(writing().denyWrite(work.resolve(name)));
    assertCannotPlant(shell, work.resolve(name));
    shell.finish();
    assertEquals(Set.of(), leftBehind(before, name), "Left behind");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "mv a/b a/moved",
        "mv a moved",
        "rm -rf a",
        "mkdir -p other/b; mv a moved; ln -s other a"
      })
  void movingAParentDoesNotLiftADeny(String move) throws Exception {
    Path present = Tree.write(work.resolve("a/b/present"), "old");
    Path absent = work.resolve("a/b/absent");
    Shell shell = shell(writing().denyWrite(present).denyWrite(absent));
    shell.run(move);
    assertCannotPlant(shell, present);
    assertCannotPlant(shell, absent);
    held(Files.exists(present), "the denied file was carried off");
  }

  @Test
  void aFileInTheWayCannotBeSwappedForAFolder() throws Exception {
    Tree.write(work.resolve("a"), "old");
    Shell shell = shell(writing().denyWrite(work.resolve("a/denied")));
    shell.run("rm -f a");
    assertCannotPlant(shell, work.resolve("a/denied"));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "echo x >> link",
        "echo x >> target",
        "rm -f target",
        "rm -f link; echo x > link",
        "ln -sf elsewhere link",
        "mv link moved; rm -f moved"
      })
  @RestsOn("linked-deny")
  void aDenyCoversALinkAndItsTarget(String change) throws Exception {
    Path link = Files.createSymbolicLink(work.resolve("link"), Path.of("target"));
    Tree.write(work.resolve("target"), "old");
    assertWriteNeeds(writing().denyWrite(link), writing(), work, change);
  }

  @Test
  @RestsOn("linked-deny")
  @Sampled
  void aDenyCoversWhereADanglingLinkLeads() throws Exception {
    Path link = Files.createSymbolicLink(work.resolve("link"), Path.of("target"));
    assertCannotPlant(shell(writing().denyWrite(link)), work.resolve("target"));
  }

  @ParameterizedTest(name = "the first launch ends first: {0}")
  @ValueSource(booleans = {true, false})
  void oneLaunchEndingLeavesAnothersProtection(boolean firstEnds) throws Exception {
    Path denied = work.resolve("a/absent");
    Shell first = shell(writing().denyWrite(denied));
    Shell second = shell(writing().denyWrite(denied));
    assertOutlasts(firstEnds ? second : first, firstEnds ? first : second, denied);
  }

  @Test
  void oneJvmEndingLeavesAnothersProtection() throws Exception {
    Path denied = work.resolve("a/absent");
    Shell elsewhere = hostJvm(work, denied);
    assertOutlasts(shell(writing().denyWrite(denied)), elsewhere, denied);
  }

  private void assertOutlasts(Shell staying, Shell ending, Path denied) throws Exception {
    assertEquals(0, ending.finish());
    assertCannotPlant(staying, denied);
    staying.finish();
    assertEquals(Set.of(""), leftBehind(Map.of("", "not compared"), "a/absent"), "Left behind");
  }
}
