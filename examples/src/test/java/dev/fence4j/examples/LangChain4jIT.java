package dev.fence4j.examples;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import dev.fence4j.examples.ScriptedTask.Step;
import dev.fence4j.langchain4j.LangChain4jTools;
import dev.fence4j.tool.AgentTools;
import dev.fence4j.tool.Conversation;
import dev.langchain4j.agent.tool.ToolExecutionRequest;
import dev.langchain4j.data.message.AiMessage;
import dev.langchain4j.data.message.ToolExecutionResultMessage;
import dev.langchain4j.memory.chat.MessageWindowChatMemory;
import dev.langchain4j.model.chat.ChatModel;
import dev.langchain4j.model.chat.request.ChatRequest;
import dev.langchain4j.model.chat.response.ChatResponse;
import dev.langchain4j.service.AiServices;
import dev.langchain4j.service.MemoryId;
import dev.langchain4j.service.UserMessage;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A scripted model in LangChain4j's own tool loop. */
class LangChain4jIT {
  interface Assistant {
    String chat(String message);
  }

  interface SharedAssistant {
    String chat(@MemoryId String conversation, @UserMessage String message);
  }

  /** Makes each call in turn, and then answers. */
  private static final class ScriptedModel implements ChatModel {
    private final List<Step> steps;
    private final List<String> results = new ArrayList<>();
    private String toldOfTools = "";

    ScriptedModel(List<Step> steps) {
      this.steps = steps;
    }

    @Override
    public ChatResponse doChat(ChatRequest request) {
      toldOfTools = request.toolSpecifications().toString();
      if (request.messages().get(request.messages().size() - 1)
          instanceof ToolExecutionResultMessage result) {
        results.add(result.text());
      }
      if (results.size() == steps.size()) {
        return ChatResponse.builder().aiMessage(AiMessage.from("done")).build();
      }
      Step next = steps.get(results.size());
      ToolExecutionRequest call =
          ToolExecutionRequest.builder()
              .id("call-" + results.size())
              .name(next.tool())
              .arguments(next.arguments())
              .build();
      return ChatResponse.builder().aiMessage(AiMessage.from(call)).build();
    }
  }

  @AutoClose private final Stage stage = new Stage();

  LangChain4jIT() throws IOException {}

  @ParameterizedTest
  @ValueSource(strings = {"bubblewrap", "landlock"})
  void aModelDoesAWholeTask(String backend) throws Exception {
    ScriptedModel model = new ScriptedModel(ScriptedTask.steps());
    try (Sandbox sandbox = stage.sandbox(backend);
        AgentTools tools =
            AgentTools.builder(Policy.builder().workspace(stage.work).build())
                .sandbox(sandbox)
                .build()) {
      Assistant assistant =
          AiServices.builder(Assistant.class)
              .chatModel(model)
              .toolProvider(LangChain4jTools.of(tools))
              .maxToolCallingRoundTrips(1_000)
              .build();
      assertThat(assistant.chat("Change the greeting")).isEqualTo("done");
    }
    ScriptedTask.check(model.results, stage.work);
    assertThat(model.toldOfTools).contains("Writable: " + stage.work);
  }

  @Test
  void theMemoryIdChoosesTheSessionAndAServiceWithoutOneIsRefused() throws Exception {
    List<Step> touch = List.of(new Step("shell", "{\"command\": \"touch mark\"}", ""));
    Files.createDirectory(stage.work.resolve("one"));
    try (Sandbox sandbox = stage.sandbox("bubblewrap");
        AgentTools tools =
            AgentTools.perConversation(
                    id ->
                        Conversation.of(Policy.builder().workspace(stage.work.resolve(id)).build()))
                .sandbox(sandbox)
                .build()) {
      ScriptedModel model = new ScriptedModel(touch);
      AiServices.builder(Assistant.class)
          .chatModel(model)
          .toolProvider(LangChain4jTools.of(tools))
          .build()
          .chat("Go");
      assertThat(model.results).singleElement().asString().contains("no conversation id");
      assertThat(sandbox.liveLaunches()).isEmpty();

      model = new ScriptedModel(touch);
      AiServices.builder(SharedAssistant.class)
          .chatModel(model)
          .chatMemoryProvider(id -> MessageWindowChatMemory.withMaxMessages(10))
          .toolProvider(LangChain4jTools.of(tools))
          .build()
          .chat("one", "Go");
      assertThat(model.toldOfTools).contains("Writable: " + stage.work.resolve("one"));
      assertThat(stage.work.resolve("one/mark")).exists();
    }
  }
}
