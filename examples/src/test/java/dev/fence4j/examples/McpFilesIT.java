package dev.fence4j.examples;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fence4j.Command;
import dev.fence4j.Launch;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import dev.fence4j.Session;
import io.modelcontextprotocol.client.McpSyncClient;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Timeout(120)
class McpFilesIT {
  private static final String SERVER = System.getenv().getOrDefault("FENCE_MCP_SERVER", "");

  /** The pom puts this in the real environment of the tests' JVM. */
  private static final String SECRET = "DUMMY_API_KEY=dummy-secret";

  @AutoClose private final Stage stage = new Stage();
  private final Path inside = stage.work.resolve("inside");
  private final Path outside = stage.root.resolve("outside");

  McpFilesIT() throws IOException {}

  @BeforeEach
  void needTheServer() {
    Stage.need(!SERVER.isEmpty(), "FENCE_MCP_SERVER, as .ci/setup.d/mcp sets it");
  }

  @ParameterizedTest
  @ValueSource(strings = {"bubblewrap", "landlock"})
  void theServerWritesOnlyInsideAndGetsNoHostVariable(String backend) throws Exception {
    ProcessHandle server;
    try (Sandbox sandbox = stage.sandbox(backend);
        Launch launch = McpFiles.fence(sandbox, SERVER, stage.work);
        McpSyncClient client = McpFiles.connect(launch.argv())) {
      McpFiles.write(client, inside);
      assertThat(McpFiles.write(client, outside)).containsAnyOf("EROFS", "EACCES");
      assertThat(launch.refusals()).anyMatch(event -> event.target().equals(outside.toString()));
      server = server();
      assertThat(environmentOf(server)).contains("HOME=" + stage.root + "/home");
      assertThat(environmentOf(server).contains(SECRET)).as("The server has the key").isFalse();
    }
    assertThat(inside).hasContent("hello");
    assertThat(outside).doesNotExist();
    assertThat(server.isAlive()).isFalse();
  }

  @ParameterizedTest
  @ValueSource(strings = {"bubblewrap", "landlock"})
  void theSdkSpawnsAndEndsAServerInASession(String backend) throws Exception {
    try (Sandbox sandbox = stage.sandbox(backend);
        Session session = sandbox.openSession(Policy.builder().allowWrite(stage.work).build())) {
      ProcessHandle server;
      try (McpSyncClient client = McpFiles.connect(session.wrap(Command.of(SERVER, "/")).argv())) {
        McpFiles.write(client, inside);
        assertThat(McpFiles.write(client, outside)).containsAnyOf("EROFS", "EACCES");
        server = server();
      }
      server.onExit().get();
      assertThat(session.run(Command.of("cat", inside.toString())).stdout()).isEqualTo("hello\n");
    }
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void withNoFenceTheSameServerWritesOutsideAndGetsTheVariable() throws Exception {
    ProcessHandle server;
    try (McpSyncClient client = McpFiles.connect(List.of(SERVER, "/"))) {
      McpFiles.write(client, outside);
      server = server();
      assertThat(environmentOf(server).contains(SECRET)).as("The server has the key").isTrue();
    }
    server.onExit().get();
    assertThat(outside).hasContent("hello");
  }

  @Test
  void theProgramReportsEachWrite() throws Exception {
    assertThat(stage.main(McpFiles.class, Map.of(), "", SERVER, "inside", "../outside"))
        .contains("Successfully wrote to " + inside, "EROFS");
    assertThat(inside).hasContent("hello");
    assertThat(outside).doesNotExist();
  }

  private static ProcessHandle server() {
    List<ProcessHandle> nodes =
        ProcessHandle.current()
            .descendants()
            .filter(process -> process.info().command().orElse("").endsWith("/node"))
            .toList();
    assertThat(nodes).hasSize(1);
    return nodes.get(0);
  }

  /** As the kernel shows it to the host. */
  private static List<String> environmentOf(ProcessHandle process) throws IOException {
    Path file = Path.of("/proc/" + process.pid() + "/environ");
    return List.of(Files.readString(file, ISO_8859_1).split("\0"));
  }
}
