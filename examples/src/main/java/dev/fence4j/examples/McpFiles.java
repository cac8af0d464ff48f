package dev.fence4j.examples;

import dev.fence4j.Command;
import dev.fence4j.Launch;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import io.modelcontextprotocol.client.McpClient;
import io.modelcontextprotocol.client.McpSyncClient;
import io.modelcontextprotocol.client.transport.ServerParameters;
import io.modelcontextprotocol.client.transport.StdioClientTransport;
import io.modelcontextprotocol.json.McpJsonDefaults;
import io.modelcontextprotocol.spec.McpSchema.CallToolRequest;
import io.modelcontextprotocol.spec.McpSchema.TextContent;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** Has the reference MCP file server write files, fenced to the current folder. */
public final class McpFiles {
  private McpFiles() {}

  public static void main(String[] args) throws IOException {
    if (args.length < 2) {
      System.err.println("Usage: McpFiles SERVER FILE...");
      System.exit(2);
    }
    try (Sandbox sandbox = Sandbox.open();
        Launch launch = fence(sandbox, args[0], Path.of("."));
        McpSyncClient client = connect(launch.argv())) {
      for (String file : List.of(args).subList(1, args.length)) {
        System.out.println(write(client, Path.of(file).toAbsolutePath()));
      }
    }
  }

  /** The server is told that it may write anywhere, so whatever refuses a write is the fence. */
  static Launch fence(Sandbox sandbox, String server, Path folder) throws IOException {
    Policy policy = Policy.builder().allowWrite(folder).build();
    return sandbox.wrap(policy, Command.of(server, "/").withDirectory(folder));
  }

  /** The SDK passes on all of the host's variables. A launch's argv drops them. */
  static McpSyncClient connect(List<String> argv) {
    ServerParameters server =
        ServerParameters.builder(argv.get(0)).args(argv.subList(1, argv.size())).build();
    McpSyncClient client =
        McpClient.sync(new StdioClientTransport(server, McpJsonDefaults.getMapper())).build();
    client.initialize();
    return client;
  }

  static String write(McpSyncClient client, Path file) {
    Map<String, Object> arguments = Map.of("path", file.toString(), "content", "hello\n");
    CallToolRequest call = CallToolRequest.builder("write_file").arguments(arguments).build();
    return ((TextContent) client.callTool(call).content().get(0)).text();
  }
}
