package dev.fence4j.examples.runner;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fence4j.examples.ScriptedTask;
import dev.fence4j.internal.util.Waits;
import io.modelcontextprotocol.client.McpClient;
import io.modelcontextprotocol.client.McpSyncClient;
import io.modelcontextprotocol.client.transport.ServerParameters;
import io.modelcontextprotocol.client.transport.StdioClientTransport;
import io.modelcontextprotocol.json.McpJsonDefaults;
import io.modelcontextprotocol.json.McpJsonMapper;
import io.modelcontextprotocol.spec.McpSchema.CallToolRequest;
import io.modelcontextprotocol.spec.McpSchema.CallToolResult;
import io.modelcontextprotocol.spec.McpSchema.TextContent;
import io.modelcontextprotocol.spec.McpSchema.Tool;
import java.io.BufferedReader;
import java.io.PrintStream;
import java.nio.file.Files;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** {@code fence mcp}, through the real script. */
@Timeout(180)
class McpIT {
  private static final McpJsonMapper JSON = McpJsonDefaults.getMapper();
  private static final String GREETING =
      """
      {"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}
      {"jsonrpc":"2.0","method":"notifications/initialized"}
      """;

  private Shell shell;

  @BeforeEach
  void open() throws Exception {
    shell = new Shell();
  }

  @AfterEach
  void close() throws Exception {
    if (shell != null) {
      shell.close();
    }
  }

  @Test
  void theOfficialClientDoesAWholeTask() throws Exception {
    List<ScriptedTask.Step> steps = ScriptedTask.steps();
    ServerParameters server =
        ServerParameters.builder(Shell.SCRIPT.toString())
            .args("mcp", "--workspace", shell.work.toString())
            .env(shell.prepare("").environment())
            .build();
    List<String> results = new ArrayList<>();
    try (McpSyncClient client =
        McpClient.sync(new StdioClientTransport(server, JSON))
            .initializationTimeout(Duration.ofMinutes(2))
            .requestTimeout(Duration.ofMinutes(2))
            .build()) {
      client.initialize();
      assertThat(client.listTools().tools())
          .map(Tool::name)
          .containsExactly("shell", "job", "read_file", "write_file", "edit_file");
      for (ScriptedTask.Step step : steps) {
        CallToolResult result =
            client.callTool(
                CallToolRequest.builder(step.tool()).arguments(JSON, step.arguments()).build());
        String text = ((TextContent) result.content().get(0)).text();
        assertThat(result.isError())
            .as(text)
            .isEqualTo(text.startsWith("Error") || text.startsWith("exit code 1"));
        results.add(text);
      }
    }
    ScriptedTask.check(results, shell.work);
  }

  @Test
  void callsKeepTheirOrderAndTheEndOfInputEndsEverything() throws Exception {
    Process server =
        shell
            .prepare(
                "FENCE_STATE_FOLDER="
                    + shell.root
                    + " exec \"$FENCE\" mcp --workspace . --checkpoint")
            .redirectError(shell.root.resolve("log").toFile())
            .start();
    try (BufferedReader answers = server.inputReader(UTF_8)) {
      List<ProcessHandle> inside;
      try (PrintStream calls = new PrintStream(server.getOutputStream(), true, UTF_8)) {
        calls.print(GREETING);
        calls.println(call(1, "sleep 0.3; echo 1 >> order; sleep 600 &"));
        IntStream.rangeClosed(2, 30)
            .forEach(id -> calls.println(call(id, "echo " + id + " >> order")));
        assertThat(answers.lines().limit(31).skip(1))
            .hasSize(30)
            .allMatch(line -> line.contains("exit code 0"));
        inside = server.descendants().toList();
      }
      assertThat(server.waitFor()).isZero();
      assertThat(inside).isNotEmpty().noneMatch(ProcessHandle::isAlive);
    } finally {
      server.destroyForcibly();
    }
    assertThat(Files.readAllLines(shell.work.resolve("order")))
        .isEqualTo(IntStream.rangeClosed(1, 30).mapToObj(String::valueOf).toList());
    assertThat(shell.run("FENCE_STATE_FOLDER=" + shell.root + " \"$FENCE\" undo").status())
        .isZero();
    assertThat(shell.work).isEmptyDirectory();
  }

  @Test
  void aCancelledCallIsStoppedAndTermLeavesWhatCanBeUndone() throws Exception {
    Process server =
        shell
            .prepare(
                "FENCE_STATE_FOLDER="
                    + shell.root
                    + " exec \"$FENCE\" mcp --workspace . --checkpoint")
            .redirectError(shell.root.resolve("log").toFile())
            .start();
    try (BufferedReader answers = server.inputReader(UTF_8);
        PrintStream calls = new PrintStream(server.getOutputStream(), true, UTF_8)) {
      calls.print(GREETING);
      calls.println(call(1, "touch began; sleep 600"));
      assertThat(Waits.poll(Duration.ofMinutes(2), () -> Files.exists(shell.work.resolve("began"))))
          .isTrue();
      calls.println(
          "{\"jsonrpc\":\"2.0\",\"method\":\"notifications/cancelled\",\"params\":{\"requestId\":1}}");
      calls.println(call(2, "echo next"));
      assertThat(answers.lines().skip(1).findFirst().orElseThrow()).contains("\"id\":2", "next");
      server.toHandle().destroy();
      server.waitFor();
    } finally {
      server.destroyForcibly();
    }
    assertThat(shell.run("FENCE_STATE_FOLDER=" + shell.root + " \"$FENCE\" undo").status())
        .isZero();
    assertThat(shell.work).isEmptyDirectory();
  }

  private static String call(int id, String command) {
    return "{\"jsonrpc\":\"2.0\",\"id\":%d,\"method\":\"tools/call\",\"params\":{\"name\":\"shell\",\"arguments\":{\"command\":\"%s\"}}}"
        .formatted(id, command);
  }
}
