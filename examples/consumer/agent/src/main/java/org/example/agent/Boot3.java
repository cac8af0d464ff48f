package org.example.agent;

import dev.fence4j.springai.SpringAiTools;
import dev.fence4j.tool.AgentTools;
import java.io.IOException;
import org.jspecify.annotations.NullMarked;
import org.springframework.ai.chat.client.ChatClient;
import org.springframework.ai.chat.client.advisor.ToolCallAdvisor;
import org.springframework.ai.chat.model.ChatModel;
import org.springframework.ai.chat.prompt.ChatOptions;
import org.springframework.ai.model.tool.ToolCallingChatOptions;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** The client for Spring AI 1.1, which sets no limit on calls. */
@NullMarked
@Configuration(proxyBeanMethods = false)
class Boot3 {
  @Bean
  ChatClient chat(AgentTools tools) throws IOException {
    ChatModel model =
        new ScriptedModel() {
          @Override
          public ChatOptions getDefaultOptions() {
            return ToolCallingChatOptions.builder().build();
          }
        };
    // A provider's model runs the tool loop itself. This one leaves it to the advisor.
    return ChatClient.builder(model)
        .defaultToolCallbacks(SpringAiTools.of(tools))
        .defaultAdvisors(ToolCallAdvisor.builder().build())
        .build();
  }
}
