package dev.fence4j.testkit;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.fence4j.FencedProcess;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Fence removes what it made, on every ending, and nothing else. */
abstract class CleanUpCases extends Cases {
  private static Path temporaryFolderOf(Shell shell) throws Exception {
    Path folder = Path.of(shell.run(": > \"$TMPDIR/file\" && echo \"$TMPDIR\""));
    assertTrue(Files.exists(folder.resolve("file")), "Control: the host sees " + folder);
    return folder;
  }

  @ParameterizedTest
  @ValueSource(strings = {"exit", "destroy", "kill", "close"})
  @RestsOn("live-files")
  void everyEndingRemovesTheLaunchsFiles(String ending) throws Exception {
    Shell shell = shell(tolerant().workspace(work));
    Path temporary = temporaryFolderOf(shell);
    FencedProcess process = (FencedProcess) shell.process();
    switch (ending) {
      case "exit" -> shell.finish();
      case "destroy" -> process.destroy();
      case "kill" -> process.destroyForcibly();
      default -> closeSandbox();
    }
    Machine.awaitExit(process);
    assertEquals(List.of(), process.outcome().failures());
    assertEquals(
        List.of(),
        Stream.concat(Stream.of(temporary), process.plan().files().keySet().stream())
            .filter(Files::exists)
            .toList());
    assertEquals(Set.of(""), Tree.snapshot(work).keySet());
  }

  @Test
  void cleanUpFollowsNoLinkAndIsNotStoppedByModes() throws Exception {
    Tree.write(outside.resolve("folder/file"), "kept");
    Map<String, String> before = Tree.snapshot(outside);
    String script =
        """
        set -e; cd "$TMPDIR"; pwd; mkdir -p locked/deep; : > locked/deep/file; mkfifo pipe
        ln -s "$1/folder" folder; ln -s "$1/folder/file" locked/file; chmod 0 locked/deep locked .
        """;
    assertFalse(Files.exists(Path.of(succeed(writing(), sh(script, outside)))));
    assertEquals(Set.of(), Tree.changes(before, outside));
  }

  @Test
  @RestsOn("nested-deny")
  void whatWasThereOrWasAddedIsNotTakenForAPlaceholder() throws Exception {
    Files.createFile(work.resolve(".mcp.json"));
    Files.createDirectory(work.resolve(".idea"));
    Shell shell = shell(tolerant().workspace(work).denyWrite(work.resolve("made/absent")));
    Tree.write(work.resolve(".vscode/settings.json"), "the host's");
    shell.run("mkdir -p made; : > made/file");
    shell.finish();
    assertEquals(
        Set.of("", ".mcp.json", ".idea", ".vscode", ".vscode/settings.json", "made", "made/file"),
        Tree.snapshot(work).keySet());
  }

  @Enforcement
  @Test
  @RestsOn({"nested-deny", "live-files"})
  void theNextSandboxReapsADeadHostsFilesAndNoOthers() throws Exception {
    Path shared = work.resolve("shared");
    Path own = work.resolve("own");
    Shell dead = hostJvm(work, shared, own);
    Shell living = hostJvm(work, shared);
    Path deadFolder = temporaryFolderOf(dead);
    Path livingFolder = temporaryFolderOf(living);
    Machine.awaitExit(dead.process().destroyForcibly());
    // The next sandbox removes nothing until the dead host's process tree has ended too.
    Machine.await(
        "a new sandbox has reaped the dead host's files",
        () -> {
          builder().build().close();
          return Files.notExists(deadFolder) && Files.notExists(own);
        });
    assertTrue(Files.exists(livingFolder.resolve("file")), "A living host's files were reaped");
    assertCannotPlant(living, shared);
    assertEquals(0, living.finish());
    assertEquals(Set.of(""), Tree.snapshot(work).keySet(), "Left behind");
  }
}
