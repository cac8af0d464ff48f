package org.example.agent;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.NullMarked;
import org.springframework.ai.chat.messages.AssistantMessage;
import org.springframework.ai.chat.messages.Message;
import org.springframework.ai.chat.messages.ToolResponseMessage;
import org.springframework.ai.chat.model.ChatModel;
import org.springframework.ai.chat.model.ChatResponse;
import org.springframework.ai.chat.model.Generation;
import org.springframework.ai.chat.prompt.Prompt;

/** Makes each call of a file in turn, and gives up at a result that the file does not expect. */
@NullMarked
abstract class ScriptedModel implements ChatModel {
  /** Past Spring AI 2's own limits. */
  private static final int MORE_CALLS = 160;

  /** A tool, its arguments and a pattern for its result, with tabs between. */
  private final List<String> steps;

  private int calls;

  ScriptedModel() throws IOException {
    steps = new ArrayList<>(Files.readAllLines(Path.of(System.getProperty("steps"))));
    steps.addAll(Collections.nCopies(MORE_CALLS, "shell\t{\"command\": \"true\"}\t^exit code 0$"));
  }

  @Override
  public ChatResponse call(Prompt prompt) {
    List<Message> messages = prompt.getInstructions();
    if (messages.get(messages.size() - 1) instanceof ToolResponseMessage response) {
      String result = response.getResponses().get(0).responseData();
      if (!Pattern.compile(steps.get(calls - 1).split("\t", -1)[2]).matcher(result).find()) {
        return answer(new AssistantMessage("call " + calls + " gave " + result));
      }
    }
    if (calls == steps.size()) {
      return answer(new AssistantMessage("done after " + calls + " calls"));
    }
    String[] step = steps.get(calls++).split("\t", -1);
    AssistantMessage.ToolCall call =
        new AssistantMessage.ToolCall("call-" + calls, "function", step[0], step[1]);
    return answer(AssistantMessage.builder().content("").toolCalls(List.of(call)).build());
  }

  private static ChatResponse answer(AssistantMessage message) {
    return new ChatResponse(List.of(new Generation(message)));
  }
}
