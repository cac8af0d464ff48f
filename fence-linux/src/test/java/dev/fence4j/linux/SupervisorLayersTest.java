package dev.fence4j.linux;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Keeps the supervisor's enforcing and its reporting apart. */
class SupervisorLayersTest {
  private static final Path SOURCES = Path.of("src/main/java/dev/fence4j/linux/supervisor");
  private static final String EVENTS = "dev\\.fence4j\\.(Event|Watching|spi\\.Observer)\\b";
  private static final String ANSWERS =
      "(?<!Verdict)(\\.|::)(finish|proceed)\\b|kernel\\.Listener\\b";
  private static final String GIVES = "(\\.|::)give\\b";

  /** The lines of one package that match. */
  private static List<String> find(String name, String regex) throws IOException {
    List<String> lines = new ArrayList<>();
    try (Stream<Path> files = Files.list(SOURCES.resolve(name))) {
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        lines.addAll(Files.readAllLines(file));
      }
    }
    assertThat(lines).isNotEmpty();
    return lines.stream().filter(Pattern.compile(regex).asPredicate()).toList();
  }

  /** Matches a use of any of Fence's Linux packages but these of the supervisor. */
  private static String packagesOtherThan(String names) {
    return "dev\\.fence4j\\.linux\\.(?!supervisor\\.(" + names + ")\\b)";
  }

  @Test
  void reportingNeverAnswersACall() throws IOException {
    assertThat(find("report", ANSWERS + "|" + GIVES)).isEmpty();
    assertThat(find("", ANSWERS)).as("Control").isNotEmpty();
    assertThat(find("enforce", GIVES)).as("Control").isNotEmpty();
  }

  @Test
  void enforcingReturnsVerdictsAndMakesNoEvent() throws IOException {
    assertThat(find("enforce", EVENTS + "|" + ANSWERS)).isEmpty();
    assertThat(find("kernel", EVENTS)).isEmpty();
    assertThat(find("report", EVENTS)).as("Control").isNotEmpty();
  }

  @Test
  void thePackagesDependOneWay() throws IOException {
    assertThat(find("report", packagesOtherThan("report|kernel|config"))).isEmpty();
    assertThat(find("enforce", packagesOtherThan("enforce|kernel|config"))).isEmpty();
    assertThat(find("kernel", packagesOtherThan("kernel"))).isEmpty();
    assertThat(find("config", packagesOtherThan("config"))).isEmpty();
    assertThat(find("enforce", packagesOtherThan("enforce"))).as("Control").isNotEmpty();
  }
}
