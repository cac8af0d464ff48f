package dev.fence4j.examples.runner;

import dev.fence4j.FenceException;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import dev.fence4j.Session;
import dev.fence4j.config.Layers;
import dev.fence4j.tool.AgentTools;
import dev.fence4j.tool.Conversation;
import dev.fence4j.tool.ToolResult;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code fence mcp}: one conversation's {@link AgentTools}, under the layers. */
@Command(
    name = "mcp",
    description = "Serve a shell and file tools over MCP on the standard streams.",
    sortOptions = false)
final class McpCommand implements Callable<Integer> {
  @Mixin BoundaryOptions options = new BoundaryOptions();

  @Option(names = "--real-home", description = "Use the real HOME, and not an empty one.")
  boolean realHome;

  private @Nullable Session published;

  @Override
  public Integer call() throws IOException, InterruptedException {
    Policy policy = options.forLayers(options.policy());
    Path folder = Conversation.of(policy).folder();
    dev.fence4j.Command inFolder = dev.fence4j.Command.of("/bin/sh").withDirectory(folder);
    CountDownLatch ended = new CountDownLatch(1);
    ShutdownWait wait = new ShutdownWait(ended::countDown);
    try (wait;
        Layers layers = options.backend.layers().build()) {
      options.checkpoint.begin(layers, policy, inFolder, options.parts.lane);
      try (AgentTools tools =
          layers.launch(
              policy,
              inFolder,
              options.checkpoint.around(
                  (sandbox, merged, unused) -> open(sandbox, Conversation.of(merged, folder))))) {
        publish(tools);
        McpStreams.serve(tools.definitions(), (tool, json) -> call(tools, tool, json), ended);
      }
      options.parts.printMovedRefs();
      options.policyFile.warnIfChanged();
      options.checkpoint.end();
      return 0;
    }
  }

  private AgentTools open(Sandbox sandbox, Conversation conversation) throws FenceException {
    AgentTools.Builder tools =
        AgentTools.builder(conversation)
            .sandbox(sandbox)
            .parts(run -> List.of(options.parts.parts(run)))
            .onListening(port -> Messages.print(port.toString()));
    options.variables().forEach(tools::env);
    return (realHome ? tools.useRealHome() : tools).build();
  }

  private ToolResult call(AgentTools tools, String tool, String json) {
    ToolResult result = tools.call(tool, json);
    try {
      publish(tools);
    } catch (FenceException | IllegalStateException e) {
      Messages.printLines("the ports are no longer published. " + e.getMessage());
    }
    return result;
  }

  /** A session that has ended is replaced, and the new one has no published ports. */
  private void publish(AgentTools tools) throws FenceException {
    if (!options.parts.publish.isEmpty() && (published == null || !published.isOpen())) {
      published = tools.session();
      options.parts.publish.publish(published);
    }
  }
}
