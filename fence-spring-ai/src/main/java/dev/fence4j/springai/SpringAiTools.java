package dev.fence4j.springai;

import static java.util.Objects.requireNonNull;

import dev.fence4j.tool.AgentTools;
import org.jspecify.annotations.Nullable;
import org.springframework.ai.chat.model.ToolContext;
import org.springframework.ai.tool.ToolCallback;
import org.springframework.ai.tool.ToolCallbackProvider;
import org.springframework.ai.tool.definition.ToolDefinition;

/** Gives {@link AgentTools} to Spring AI's {@code ChatClient}, in version 1.1 or 2. */
public final class SpringAiTools {
  /**
   * The key under which to put a conversation's id in the {@code toolContext}. It is also that of
   * Spring AI's chat memory, whose advisor does not pass its id to tools.
   */
  public static final String CONVERSATION_ID = "chat_memory_conversation_id";

  private SpringAiTools() {}

  /**
   * For {@code toolCallbacks}, or in version 2 {@code tools}. Each call takes its conversation from
   * {@link #CONVERSATION_ID}.
   */
  public static ToolCallbackProvider of(AgentTools tools) {
    return provider(tools, null);
  }

  /** For one request of that conversation. The model is then also told what its policy allows. */
  public static ToolCallbackProvider of(AgentTools tools, String conversation) {
    return provider(tools, requireNonNull(conversation));
  }

  private static ToolCallbackProvider provider(AgentTools tools, @Nullable String conversation) {
    return ToolCallbackProvider.from(
        tools.definitions(conversation).stream()
            .map(
                tool ->
                    ToolDefinition.builder()
                        .name(tool.name())
                        .description(tool.description())
                        .inputSchema(tool.inputSchema())
                        .build())
            .map(definition -> new Callback(tools, definition, conversation))
            .toList());
  }

  private record Callback(
      AgentTools tools, ToolDefinition definition, @Nullable String conversation)
      implements ToolCallback {
    @Override
    public ToolDefinition getToolDefinition() {
      return definition;
    }

    @Override
    public String call(String arguments) {
      return call(arguments, null);
    }

    @Override
    public String call(String arguments, @Nullable ToolContext context) {
      Object id =
          conversation != null || context == null
              ? conversation
              : context.getContext().get(CONVERSATION_ID);
      return tools.call(id == null ? null : id.toString(), definition.name(), arguments).text();
    }
  }
}
