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
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintStream;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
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

  @Test
  void aPortIsPublishedAgainWhenTheSessionIsReplaced() throws Exception {
    shell.need("python3 -V");
    Files.writeString(shell.work.resolve("page"), "served");
    Path log = shell.root.resolve("log");
    Process server =
        shell
            .prepare("exec \"$FENCE\" mcp --backend bubblewrap --workspace . --publish 0:8000")
            .redirectError(log.toFile())
            .start();
    try (BufferedReader answers = server.inputReader(UTF_8);
        PrintStream calls = new PrintStream(server.getOutputStream(), true, UTF_8)) {
      calls.print(GREETING);
      answers.readLine();
      for (int round = 1; round <= 2; round++) {
        calls.println(call(2 * round, "python3 -m http.server -b 127.0.0.1 8000 &>/dev/null &"));
        assertThat(answers.readLine()).contains("exit code 0");
        List<String> ports =
            Files.readAllLines(log).stream()
                .filter(line -> line.contains("port 8000 is published at"))
                .map(line -> line.substring(line.lastIndexOf(':') + 1))
                .toList();
        assertThat(ports).hasSize(round);
        URI page = URI.create("http://127.0.0.1:" + ports.get(round - 1) + "/page");
        assertThat(Waits.poll(Duration.ofMinutes(1), () -> fetch(page).equals("served"))).isTrue();
        calls.println(call(2 * round + 1, "grep -q ^fence-launcher /proc/1/comm && kill -9 -1"));
        answers.readLine();
      }
    } finally {
      server.destroyForcibly();
    }
  }

  private static String fetch(URI page) {
    try (InputStream in = page.toURL().openStream()) {
      return new String(in.readAllBytes(), UTF_8);
    } catch (IOException notUpYet) {
      return "";
    }
  }

  private static String call(int id, String command) {
    return "{\"jsonrpc\":\"2.0\",\"id\":%d,\"method\":\"tools/call\",\"params\":{\"name\":\"shell\",\"arguments\":{\"command\":\"%s\"}}}"
        .formatted(id, command);
  }
}
