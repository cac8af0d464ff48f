package dev.fence4j.tool;

import static dev.fence4j.tool.Project.json;
import static dev.fence4j.tool.Project.shell;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fence4j.Advice;
import dev.fence4j.Policy;
import dev.fence4j.internal.util.Waits;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

@Timeout(120)
@ParameterizedClass
@ValueSource(strings = {"bubblewrap", "landlock"})
class ConversationsTest {
  @AutoClose private final Project project;

  ConversationsTest(String backend) throws IOException {
    project = new Project(backend);
  }

  private AgentTools.Builder many() {
    return AgentTools.perConversation(
            id -> {
              if (!id.matches("\\w+")) {
                throw new IllegalArgumentException("internal detail");
              }
              Path folder = project.work.resolve(id);
              folder.toFile().mkdir();
              return Conversation.of(
                  Policy.builder().denyRead(project.work).workspace(folder).build(), folder);
            })
        .toolchains(List.of());
  }

  private static String shellOf(AgentTools tools, String id, String command) {
    return tools.call(id, "shell", json("command", command)).text();
  }

  @Test
  void eachIdHasASessionOfItsOwnAndACallWithNoneIsRefused() throws Exception {
    AgentTools tools = project.open(many());
    assertThat(shellOf(tools, "one", "export OWN=1; echo private | tee file > $TMPDIR/file"))
        .isEqualTo("exit code 0");
    assertThat(shellOf(tools, "two", "echo $OWN; cat ../one/file $TMPDIR/file"))
        .startsWith("exit code 1\n\n")
        .doesNotContain("\nprivate");
    assertThat(shellOf(tools, "one", "cat file $TMPDIR/file"))
        .isEqualTo("exit code 0\nprivate\nprivate\n");
    assertThat(shell(tools, "true")).startsWith("Error: ").contains("no conversation id");
    assertThat(shellOf(tools, " ", "true")).contains("no conversation id");
    assertThat(shellOf(tools, "../bad", "true"))
        .startsWith("Error: ")
        .doesNotContain("internal detail");
    assertThat(tools.definitions("two").get(0).description())
        .contains("Writable: " + project.work.resolve("two"));
    assertThat(project.sandbox.liveLaunches()).hasSize(2);
    tools.close("one");
    assertThat(project.sandbox.liveLaunches()).hasSize(1);
    assertThat(shellOf(tools, "one", "echo ${OWN-unset}")).isEqualTo("exit code 0\nunset\n");
  }

  @Test
  void anIdleSessionIsClosedAndNeverOneThatIsBusy() throws Exception {
    AgentTools tools = project.open(many().idleTimeout(Duration.ofMillis(100)));
    assertThat(shellOf(tools, "one", "mkdir sub; cd sub; sleep 0.5; echo whole"))
        .startsWith("exit code 0\nwhole\n");
    assertThat(Waits.poll(Duration.ofMinutes(1), () -> project.sandbox.liveLaunches().isEmpty()))
        .isTrue();
    assertThat(shellOf(tools, "one", "basename $PWD"))
        .startsWith("exit code 0\nsub\n")
        .contains("was idle");
  }

  @Test
  void oneConversationsTemporaryFilesAreNotAnothers() throws Exception {
    AgentTools tools =
        project.open(
            AgentTools.perConversation(id -> Conversation.of(project.policy().build()))
                .toolchains(List.of()));
    String name = project.root.getFileName().toString();
    assertThat(
            shellOf(
                tools,
                "one",
                "echo private | tee /tmp/"
                    + name
                    + " $TMPDIR/own >/dev/null 2>&1; cat $TMPDIR/own"))
        .contains("\nprivate\n");
    assertThat(shellOf(tools, "two", "cat /tmp/" + name))
        .startsWith("exit code 1")
        .doesNotContain("\nprivate\n");
  }

  @Test
  void oneConversationsSharedMemoryIsNotAnothers() throws Exception {
    AgentTools tools =
        project.open(
            AgentTools.perConversation(id -> Conversation.of(project.policy().build()))
                .toolchains(List.of()));
    String file = "/dev/shm/" + project.root.getFileName();
    assertThat(shellOf(tools, "one", "echo private > " + file)).isEqualTo("exit code 0");
    assertThat(
            shellOf(
                tools,
                "two",
                "cat " + file + "; ln " + file + " " + file + "2 && cat " + file + "2"))
        .startsWith("exit code 1")
        .doesNotContain("\nprivate\n");
    assertThat(shellOf(tools, "one", "cat " + file)).isEqualTo("exit code 0\nprivate\n");
  }

  @Test
  void changesToTheHostsOutliveASession() throws Exception {
    AgentTools tools = project.open(project.builder());
    tools.session().allowHost("*.example.test");
    tools.session().denyHost("closed.example.test");
    tools.session().close();
    assertThat(shell(tools, "true")).contains("started afresh");
    assertThat(tools.session().hostChanges())
        .map(Object::toString)
        .containsExactly("allow *.example.test", "deny closed.example.test");
  }

  @Test
  void onlyThePersonWidensThePolicy() throws Exception {
    Project.needProgram("curl");
    Path allowed = Files.createDirectory(project.root.resolve("allowed"));
    Path closed = Files.createDirectory(project.root.resolve("closed"));
    List<AccessRequest> asked = new CopyOnWriteArrayList<>();
    AgentTools tools =
        project.open(
            project
                .builder()
                .askBeforeRefusing(
                    request -> {
                      asked.add(request);
                      return CompletableFuture.completedFuture(
                          request.value().startsWith(allowed.toString()));
                    }));
    assertThat(shell(tools, "touch " + closed + "/file")).contains("did not allow");
    assertThat(shell(tools, "touch " + closed + "/file")).startsWith("exit code 1");
    assertThat(shell(tools, "touch " + allowed + "/file"))
        .contains("The user allowed", "run the command again");
    assertThat(shell(tools, "touch " + allowed + "/file")).isEqualTo("exit code 0");
    assertThat(shell(tools, "curl -sf http://unlisted.test/"))
        .startsWith("exit code 22")
        .contains("unlisted.test");
    assertThat(closed).isEmptyDirectory();
    assertThat(asked).map(AccessRequest::kind).hasSize(3).endsWith(Advice.Allowance.HOST);
    assertThat(asked.get(2).command()).isEqualTo("curl -sf http://unlisted.test/");
  }
}
