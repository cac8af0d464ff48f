package org.example.agent;

import dev.fence4j.FenceException;
import dev.fence4j.Policy;
import dev.fence4j.springai.SpringAiTools;
import dev.fence4j.tool.AgentTools;
import dev.fence4j.tool.Conversation;
import java.nio.file.Path;
import java.util.Map;
import org.jspecify.annotations.NullMarked;
import org.springframework.ai.chat.client.ChatClient;
import org.springframework.boot.CommandLineRunner;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.SpringBootVersion;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Bean;

/** Has a scripted model work in the folder {@code work}, which is its conversation's id. */
@NullMarked
@SpringBootApplication(proxyBeanMethods = false)
public class Application {
  public static void main(String[] args) {
    SpringApplication.run(Application.class, args).close();
  }

  /** Spring closes it, and so ends every session. */
  @Bean
  AgentTools tools() throws FenceException {
    return AgentTools.perConversation(
            id -> Conversation.of(Policy.builder().workspace(Path.of(id)).build()))
        .build();
  }

  @Bean
  CommandLineRunner task(ChatClient chat) {
    return args -> {
      String answer =
          chat.prompt("Change the greeting")
              .toolContext(Map.of(SpringAiTools.CONVERSATION_ID, "work"))
              .call()
              .content();
      System.out.println("Boot " + SpringBootVersion.getVersion() + ": " + answer);
    };
  }
}
