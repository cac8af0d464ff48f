package dev.fence4j.project;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.tools.DiagnosticCollector;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileObject;
import javax.tools.StandardJavaFileManager;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Compiles every block of Java in the manual, and runs its first program. */
class ManualCodeTest {
  private static final Pattern BLOCK = Pattern.compile("(?ms)^```java\n(.*?)^```");
  private static final Pattern TYPE =
      Pattern.compile("(?m)^(?:public |final )*(?:class|interface|record) (\\w+)");
  private static final Pattern MEMBER = Pattern.compile("\\A(@|(\\w+ )?[\\w<>]+ \\w+\\(.*\\{\\n)");

  /** On one line, so that a compiler's line numbers are the block's. */
  private static final String IMPORTS =
      Stream.of(
                  "dev.fence4j",
                  "dev.fence4j.agent",
                  "dev.fence4j.config",
                  "dev.fence4j.docker",
                  "dev.fence4j.kubernetes",
                  "dev.fence4j.langchain4j",
                  "dev.fence4j.linux",
                  "dev.fence4j.proxy",
                  "dev.fence4j.seatbelt",
                  "dev.fence4j.spi",
                  "dev.fence4j.srt",
                  "dev.fence4j.testkit",
                  "dev.fence4j.springai",
                  "dev.fence4j.tool",
                  "dev.fence4j.undo",
                  "java.io",
                  "java.nio.file",
                  "java.time",
                  "java.util",
                  "java.util.concurrent",
                  "static org.junit.jupiter.api.Assertions")
              .map(name -> "import " + name + ".*; ")
              .collect(joining())
          + "import dev.langchain4j.service.AiServices; import"
          + " org.springframework.ai.chat.client.ChatClient; ";

  /** What the text around a block has introduced. A block's own declarations hide these. */
  private static final String GIVEN =
      """
      abstract class Given {
        Path work, project, repository, worktree, file, token, socket, data, plugins, folder;
        Sandbox sandbox; Policy policy; Command command, build; Run run; Images images;
        String task; byte[] bytes; ProcessBuilder child; Queue<Event> queue; Semaphore buildSlots;
        Ui ui; AgentTools tools; String id; Path projects;
        dev.langchain4j.model.chat.ChatModel model; ChatClient chat;
        interface Assistant { String chat(String message); }
        interface Ui { CompletionStage<Boolean> confirm(String question); }
        record MyHost(Sandbox sandbox) { void runTests() {} }
      }
      class MyFence extends dev.fence4j.testkit.internal.ForwardingFence {
        MyFence() { super(null); }
      }
      """;

  @TempDir Path folder;

  @Test
  void everyBlockCompiles() throws IOException {
    List<Path> sources = new ArrayList<>();
    for (Path page : Checkout.pages()) {
      for (String block : blocks(page)) {
        String name = Checkout.name(page).replaceAll("\\W", "_") + sources.size();
        sources.add(write(name, block));
      }
    }
    assertThat(sources).hasSizeGreaterThan(20);
    assertThat(errors(sources)).isEmpty();
  }

  @Test
  void aBlockThatCallsAMissingMethodDoesNot() throws IOException {
    assertThat(errors(List.of(write("wrong", "sandbox.launch(policy, command);"))))
        .singleElement()
        .asString()
        .contains("launch");
  }

  @Test
  void theFirstProgramDoesWhatThePageSays() throws Exception {
    Path source = write("first", blocks(Checkout.ROOT.resolve("docs/getting-started.md")).get(0));
    Path work = Files.createDirectories(folder.resolve("home/work")).toRealPath();
    String output = NewJvm.run(List.of(source.toString(), work.toString()));

    assertThat(work.resolve("inside")).hasContent("a");
    assertThat(work.resolveSibling("outside")).doesNotExist();
    assertThat(output).contains("refused write " + work.resolveSibling("outside"));
  }

  private static List<String> blocks(Path page) {
    return BLOCK.matcher(Checkout.read(page)).results().map(ManualCodeTest::code).toList();
  }

  private static String code(MatchResult block) {
    return block.group(1);
  }

  /** Makes a block a source file, in a package of its own. One with imports must be complete. */
  private Path write(String name, String block) throws IOException {
    Matcher type = TYPE.matcher(block);
    String file = "Block";
    String text;
    if (type.find()) {
      file = type.group(1);
      text = block;
    } else if (MEMBER.matcher(block).find()) {
      text = "class Block extends Given { " + block + "}";
    } else {
      text = "class Block extends Given { void block() throws Exception { " + block + "} }";
    }
    boolean complete = block.startsWith("import ");
    String head = "package " + name + "; " + (complete ? "" : IMPORTS);
    Path source = Files.createDirectory(folder.resolve(name)).resolve(file + ".java");
    return Files.writeString(source, head + text + (complete ? "" : GIVEN));
  }

  private List<String> errors(List<Path> sources) throws IOException {
    JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
    DiagnosticCollector<JavaFileObject> found = new DiagnosticCollector<>();
    List<String> options = List.of("-proc:none", "-cp", NewJvm.CLASS_PATH, "-d", folder.toString());
    try (StandardJavaFileManager files = compiler.getStandardFileManager(found, null, UTF_8)) {
      Iterable<? extends JavaFileObject> units = files.getJavaFileObjectsFromPaths(sources);
      compiler.getTask(null, files, found, options, null, units).call();
    }
    return found.getDiagnostics().stream().map(Object::toString).toList();
  }
}
