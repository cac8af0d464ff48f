package dev.fence4j.tool;

import static dev.fence4j.tool.Project.call;
import static dev.fence4j.tool.Project.shell;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fence4j.agent.Lane;
import dev.fence4j.undo.Checkpoints;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CheckpointsTest {
  private final List<CallChanges> heard = new ArrayList<>();

  @ParameterizedTest
  @ValueSource(strings = {"bubblewrap", "landlock"})
  void theHostHearsWhatEachCallChangedAndCanUndoOne(String backend) throws Exception {
    try (Project project = new Project(backend)) {
      Files.writeString(project.work.resolve("draft"), "the person's");
      Checkpoints store = Checkpoints.builder().stateFolder(project.root).build();
      AgentTools tools = project.open(project.builder().checkpoints(store, heard::add));
      shell(tools, "ls");
      shell(tools, "rm draft; false");
      call(tools, "write_file", "path", "new", "content", "text");

      assertThat(heard)
          .map(Object::toString)
          .containsExactly("shell changed [removed draft]", "write_file changed [added new]");
      assertThat(heard.get(0).changes().undo().conflicts()).isEmpty();
      assertThat(shell(tools, "cat draft new")).isEqualTo("exit code 0\nthe person'stext");
    }
  }

  @Test
  void aLinkedWorktreesBranchComesBack() throws Exception {
    try (Project project = new Project("landlock")) {
      makeLinkedWorktree(project);
      Checkpoints store = Checkpoints.builder().stateFolder(project.root).build();
      AgentTools tools = project.open(project.builder().checkpoints(store, heard::add));
      assertThat(shell(tools, "git branch -D kept")).startsWith("exit code 0");
      assertThat(heard).hasSize(1);
      heard.get(0).changes().undo();
      assertThat(project.root.resolve("main/.git/refs/heads/kept")).exists();
    }
  }

  @Test
  void aLanesIndexIsNotTakenBackWithoutItsBranch() throws Exception {
    try (Project project = new Project("landlock")) {
      makeLinkedWorktree(project);
      Checkpoints store = Checkpoints.builder().stateFolder(project.root).build();
      AgentTools tools =
          project.open(
              project
                  .builder()
                  .parts(run -> List.of(Lane.open(run, project.work)))
                  .checkpoints(store, heard::add));
      String commit = "git -c user.name=T -c user.email=t@example.org commit -qm two";
      assertThat(shell(tools, "touch new && git add new && " + commit)).startsWith("exit code 0");

      assertThat(heard).map(Object::toString).containsExactly("shell changed [added new]");
      heard.get(0).changes().undo();
      assertThat(shell(tools, "git status --porcelain")).isEqualTo("exit code 0\n D new\n");
    }
  }

  private static void makeLinkedWorktree(Project project) throws Exception {
    Project.needProgram("git");
    String make =
        "git init -q main; cd main; git -c user.name=T -c user.email=t@example.org commit -q"
            + " --allow-empty -m one; git branch kept; git worktree add -q ../work -b lanes/own";
    ProcessBuilder git = new ProcessBuilder("sh", "-ec", make).directory(project.root.toFile());
    git.environment().put("HOME", project.home.toString());
    assertThat(git.start().waitFor()).isZero();
  }

  @Test
  void aModelCanRemoveTheHugeFileThatItMade() throws Exception {
    try (Project project = new Project("landlock")) {
      Checkpoints store = Checkpoints.builder().stateFolder(project.root).maxFolderSize(10).build();
      AgentTools tools = project.open(project.builder().checkpoints(store, heard::add));
      shell(tools, "seq 100 > big");
      assertThat(shell(tools, "rm big")).isEqualTo("exit code 0");
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {10, 11})
  void aCallRunsOnlyIfTheFilesWereSaved(int size) throws Exception {
    try (Project project = new Project("landlock")) {
      Files.write(project.work.resolve("draft"), new byte[size]);
      Checkpoints store = Checkpoints.builder().stateFolder(project.root).maxFolderSize(10).build();
      AgentTools tools = project.open(project.builder().checkpoints(store, heard::add));

      assertThat(shell(tools, "rm draft")).startsWith(size > 10 ? "Error: " : "exit code 0");
      assertThat(Files.exists(project.work.resolve("draft"))).isEqualTo(size > 10);
    }
  }
}
