package dev.fence4j.examples.runner;

import dev.fence4j.tool.ToolDefinition;
import dev.fence4j.tool.ToolResult;
import io.modelcontextprotocol.json.McpJsonDefaults;
import io.modelcontextprotocol.json.McpJsonMapper;
import io.modelcontextprotocol.server.McpAsyncServer;
import io.modelcontextprotocol.server.McpServer;
import io.modelcontextprotocol.server.transport.StdioServerTransportProvider;
import io.modelcontextprotocol.spec.McpSchema.CallToolResult;
import io.modelcontextprotocol.spec.McpSchema.ServerCapabilities;
import io.modelcontextprotocol.spec.McpSchema.Tool;
import io.modelcontextprotocol.spec.McpServerSession;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executors;
import java.util.function.BiFunction;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;

/** Serves tools over MCP on the standard streams, through the official SDK. */
final class McpStreams {
  private McpStreams() {}

  /**
   * Returns once {@code ended} is counted down, as it is when the client closes the input. {@code
   * call} takes a tool's name and its JSON.
   */
  static void serve(
      List<ToolDefinition> tools, BiFunction<String, String, ToolResult> call, CountDownLatch ended)
      throws InterruptedException {
    McpJsonMapper json = McpJsonDefaults.getMapper();
    // The SDK's synchronous server would let calls overtake each other.
    Scheduler inOrder = Schedulers.fromExecutorService(Executors.newSingleThreadExecutor());
    StdioServerTransportProvider streams =
        new StdioServerTransportProvider(json, input(ended), System.out) {
          @Override
          public void setSessionFactory(McpServerSession.Factory sessions) {
            super.setSessionFactory(
                transport -> new McpCancellation(sessions.create(transport), transport));
          }
        };
    McpServer.AsyncSpecification<?> specification =
        McpServer.async(streams)
            .serverInfo("fence", "1")
            .capabilities(ServerCapabilities.builder().tools(false).build())
            // The tools word a bad argument for a model, and accept a number that is in quotes.
            .validateToolInputs(false);
    for (ToolDefinition tool : tools) {
      specification.toolCall(
          Tool.builder(tool.name(), json, tool.inputSchema())
              .description(tool.description())
              .build(),
          (exchange, request) ->
              Mono.fromCallable(
                      () ->
                          json.writeValueAsString(
                              Objects.requireNonNullElse(request.arguments(), Map.of())))
                  .map(arguments -> call.apply(tool.name(), arguments))
                  .map(
                      result ->
                          CallToolResult.builder()
                              .addTextContent(result.text())
                              .isError(result.isError())
                              .build())
                  .subscribeOn(inOrder));
    }
    McpAsyncServer server = specification.build();
    try {
      ended.await();
    } finally {
      server.close();
      inOrder.dispose();
    }
  }

  /** The SDK does not say when its input has ended. */
  private static InputStream input(CountDownLatch ended) {
    return new FilterInputStream(System.in) {
      @Override
      public int read(byte[] bytes, int offset, int length) throws IOException {
        int count = -1;
        try {
          count = super.read(bytes, offset, length);
          return count;
        } finally {
          if (count < 0) {
            ended.countDown();
          }
        }
      }
    };
  }
}
