package org.example.agent;

import dev.fence4j.springai.SpringAiTools;
import dev.fence4j.tool.AgentTools;
import java.io.IOException;
import org.jspecify.annotations.NullMarked;
import org.springframework.ai.chat.client.ChatClient;
import org.springframework.ai.chat.client.advisor.ToolCallingAdvisor;
import org.springframework.ai.chat.model.ChatModel;
import org.springframework.ai.chat.prompt.ChatOptions;
import org.springframework.ai.model.tool.ToolCallingChatOptions;
import org.springframework.ai.model.tool.ToolCallingManager;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** The client for Spring AI 2, with its limits on calls raised. */
@NullMarked
@Configuration(proxyBeanMethods = false)
class Boot4 {
  @Bean
  ChatClient chat(AgentTools tools) throws IOException {
    ChatModel model =
        new ScriptedModel() {
          @Override
          public ChatOptions getOptions() {
            return ToolCallingChatOptions.builder().build();
          }
        };
    ToolCallingManager calls =
        ToolCallingManager.builder().maxCallsPerTool(1_000).maxTotalToolCalls(1_000).build();
    return ChatClient.builder(model)
        .defaultTools(SpringAiTools.of(tools))
        .defaultAdvisors(ToolCallingAdvisor.builder().toolCallingManager(calls).build())
        .build();
  }
}
