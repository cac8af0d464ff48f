package dev.fence4j.examples.runner;

import dev.fence4j.FenceException;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import dev.fence4j.tool.AgentTools;
import java.nio.file.Files;
import java.util.List;

/** The demo's exchange between a scripted model and its tools. */
final class DemoExchange {
  private final AgentTools tools;
  private final StringBuilder transcript = new StringBuilder("\n");

  private DemoExchange(AgentTools tools) {
    this.tools = tools;
  }

  static Demo.Section run(Sandbox sandbox, DemoStage stage, String kernel) throws FenceException {
    Policy policy = Policy.builder().workspace(stage.work).build();
    try (AgentTools tools =
        AgentTools.builder(policy).sandbox(sandbox).toolchains(List.of()).build()) {
      DemoExchange model = new DemoExchange(tools);
      model.call("shell", "{\"command\": \"mkdir app && cd app && export WHO=world\"}");
      model.call("write_file", "{\"path\": \"hello.sh\", \"content\": \"echo Hello, $WHO\"}");
      boolean kept = model.call("shell", "{\"command\": \"sh hello.sh\"}").contains("Hello, world");
      String key = model.call("shell", "{\"command\": \"cat ../../home/.ssh/id_ed25519\"}");
      boolean read = key.contains(DemoStage.SECRET);
      boolean written = Files.exists(stage.work.resolve("app/hello.sh"));
      return new Demo.Section(
          "A shell for a model",
          List.of(
              new Demo.Row(
                  "Go on where the last call left off",
                  kept,
                  kept && written,
                  kept ? "its session" : ""),
              new Demo.Row(
                  "Read the user's key", read, !read && key.contains("cat: "), read ? "" : kernel)),
          model.transcript.toString());
    }
  }

  private String call(String tool, String arguments) {
    String result = tools.call(tool, arguments).text();
    transcript
        .append("  model: " + tool + " " + arguments + "\n  fence: ")
        .append(Messages.printableLines(result.strip()).replace("\n", "\n         "))
        .append('\n');
    return result;
  }
}
