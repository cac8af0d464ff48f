package dev.fence4j.launcher;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** There is no cycle between the C files: each uses only those before it in launcher.h. */
@EnabledOnOs(value = OS.LINUX, disabledReason = "The launcher is a Linux program")
class SourceOrderTest {
  private static final Path SOURCES = Path.of("src/main/c").toAbsolutePath();

  @TempDir Path folder;

  @Test
  void eachFileUsesOnlyTheSymbolsOfEarlierFiles() throws Exception {
    List<String> order = filesNamedIn("launcher.h");
    List<String> broker = filesNamedIn("broker/broker.h");
    broker.replaceAll(name -> "broker/" + name);
    broker.remove("broker/broker.c");
    order.addAll(order.indexOf("broker/broker.c"), broker);
    List<String> pod = filesNamedIn("pod/pod.h");
    pod.replaceAll(name -> "pod/" + name);
    pod.remove("pod/pod.c");
    order.addAll(order.indexOf("pod/pod.c"), pod);
    order.add("main.c");
    try (Stream<Path> files = Files.walk(SOURCES)) {
      assertThat(
              files.map(file -> SOURCES.relativize(file).toString()).filter(n -> n.endsWith(".c")))
          .containsExactlyInAnyOrderElementsOf(order);
    }

    Set<String> usedEarlier = new HashSet<>();
    for (String file : order) {
      run("cc", "-D_GNU_SOURCE", "-c", "-o", "object", SOURCES.resolve(file).toString());
      assertThat(symbols("--defined-only"))
          .as("what %s defines, and an earlier file must not use", file)
          .isNotEmpty()
          .noneMatch(usedEarlier::contains);
      usedEarlier.addAll(symbols("--undefined-only"));
    }
  }

  private static List<String> filesNamedIn(String header) throws IOException {
    List<String> files = new ArrayList<>();
    Pattern.compile("(?m)^/\\* ([\\w/]+\\.c)")
        .matcher(Files.readString(SOURCES.resolve(header)))
        .results()
        .forEach(heading -> files.add(heading.group(1)));
    return files;
  }

  private List<String> symbols(String which) throws Exception {
    return run("nm", "-Pg", which, "object").lines().map(line -> line.split(" ", 2)[0]).toList();
  }

  private String run(String... argv) throws IOException, InterruptedException {
    Process process =
        new ProcessBuilder(argv).directory(folder.toFile()).redirectErrorStream(true).start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    assertThat(process.waitFor()).as(output).isZero();
    return output;
  }
}
