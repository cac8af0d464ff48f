package dev.fence4j.langchain4j;

import static java.util.Objects.requireNonNull;

import dev.fence4j.tool.AgentTools;
import dev.fence4j.tool.ToolDefinition;
import dev.fence4j.tool.ToolResult;
import dev.langchain4j.agent.tool.ToolExecutionRequest;
import dev.langchain4j.agent.tool.ToolSpecification;
import dev.langchain4j.invocation.InvocationContext;
import dev.langchain4j.model.chat.request.json.JsonObjectSchema;
import dev.langchain4j.service.memory.ChatMemoryService;
import dev.langchain4j.service.tool.ToolExecutionResult;
import dev.langchain4j.service.tool.ToolExecutor;
import dev.langchain4j.service.tool.ToolProvider;
import dev.langchain4j.service.tool.ToolProviderResult;
import org.jspecify.annotations.Nullable;

/** Gives {@link AgentTools} to LangChain4j's {@code AiServices}. */
public final class LangChain4jTools {
  private LangChain4jTools() {}

  /**
   * For {@code toolProvider}. The conversation's id is the text of the service's {@code @MemoryId}.
   */
  public static ToolProvider of(AgentTools tools) {
    ToolExecutor executor = new Executor(requireNonNull(tools));
    return request -> {
      ToolProviderResult.Builder result = ToolProviderResult.builder();
      tools
          .definitions(idOf(request.chatMemoryId()))
          .forEach(tool -> result.add(specification(tool), executor));
      return result.build();
    };
  }

  /** A service with no {@code @MemoryId} has the default id, which all of its users would share. */
  private static @Nullable String idOf(@Nullable Object memoryId) {
    return memoryId == null || memoryId.equals(ChatMemoryService.DEFAULT)
        ? null
        : memoryId.toString();
  }

  private static ToolSpecification specification(ToolDefinition tool) {
    JsonObjectSchema.Builder schema = JsonObjectSchema.builder();
    for (ToolDefinition.Parameter each : tool.parameters()) {
      switch (each.type()) {
        case "integer" -> schema.addIntegerProperty(each.name(), each.description());
        case "boolean" -> schema.addBooleanProperty(each.name(), each.description());
        default -> schema.addStringProperty(each.name(), each.description());
      }
    }
    schema.required(
        tool.parameters().stream()
            .filter(ToolDefinition.Parameter::required)
            .map(ToolDefinition.Parameter::name)
            .toList());
    return ToolSpecification.builder()
        .name(tool.name())
        .description(tool.description())
        .parameters(schema.build())
        .build();
  }

  private record Executor(AgentTools tools) implements ToolExecutor {
    @Override
    public String execute(ToolExecutionRequest request, @Nullable Object memoryId) {
      return tools.call(idOf(memoryId), request.name(), request.arguments()).text();
    }

    @Override
    public ToolExecutionResult executeWithContext(
        ToolExecutionRequest request, @Nullable InvocationContext context) {
      ToolResult result =
          tools.call(
              context == null ? null : idOf(context.chatMemoryId()),
              request.name(),
              request.arguments());
      return ToolExecutionResult.builder()
          .resultText(result.text())
          .isError(result.isError())
          .build();
    }
  }
}
