package dev.fence4j.docker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.fence4j.FenceException;
import dev.fence4j.Policy;
import dev.fence4j.docker.internal.container.Mount;
import dev.fence4j.launcher.container.User;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.Tuple;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class MountQuotingTest extends Rig {
  /** RFC 4180, as strict as the client's reader: a quote or line break only in a quoted field. */
  private static final Pattern FIELD =
      Pattern.compile("\\G(?:\"((?:[^\"]|\"\")*+)\"|([^\",\n]*+))(,|\\z)");

  private static final List<String> PIECES =
      List.of(
          ",",
          "\"",
          "\"\"",
          ":",
          "=",
          " ",
          "\n",
          "\t",
          "\\",
          "'",
          "$x",
          "*",
          "#",
          "%s",
          "a",
          "\u00e9",
          "\ud83d\ude00",
          ",readonly=false",
          ",target=x",
          "\",\"source=y");

  @Provide
  Arbitrary<String> names() {
    Arbitrary<String> any =
        Arbitraries.strings()
            .withCharRange('\u0001', '\u07ff')
            .excludeChars('/', '\r')
            .ofMaxLength(4);
    return Arbitraries.frequencyOf(Tuple.of(4, Arbitraries.of(PIECES)), Tuple.of(1, any))
        .list()
        .ofMinSize(1)
        .ofMaxSize(8)
        .map(pieces -> String.join("", pieces))
        .filter(name -> !name.matches("(?sU)\\.{0,2}|.*[\\s\\x1c-\\x1f]"));
  }

  @Property(seed = "7", tries = 2_000)
  void anyLegalPathSurvivesQuoting(
      @ForAll("names") String from, @ForAll("names") String to, @ForAll boolean writable)
      throws FenceException {
    String flag =
        Mount.bind(Path.of("/", from), Path.of("/", to), writable, "").flag(new User(1, 1));
    List<String> expected =
        new ArrayList<>(List.of("type=bind", "source=/" + from, "target=/" + to));
    if (!writable) {
      expected.add("readonly");
    }
    assertThat(fields(flag.substring("--mount=".length()))).isEqualTo(expected);
  }

  private static List<String> fields(String line) {
    List<String> fields = new ArrayList<>();
    Matcher field = FIELD.matcher(line);
    do {
      assertThat(field.find()).as("CSV: %s", line).isTrue();
      fields.add(field.group(1) != null ? field.group(1).replace("\"\"", "\"") : field.group(2));
    } while (!field.group(3).isEmpty());
    return fields;
  }

  /** Shows that the reader above agrees with the real one. */
  @Test
  void theEngineMountsSuchPaths() throws Exception {
    Random random = new Random(7);
    Policy.Builder policy = writing();
    List<Path> folders = new ArrayList<>();
    for (String piece : PIECES) {
      String name = piece + PIECES.get(random.nextInt(PIECES.size())) + folders.size();
      folders.add(Files.createDirectory(root.resolve(name)));
      policy.allowWrite(root.resolve(name));
    }
    succeed(open(busybox()), policy, sh("for f; do : > \"$f/new\"; done", folders.toArray()));
    assertThat(folders).allSatisfy(folder -> assertThat(folder.resolve("new")).exists());
  }

  @ParameterizedTest
  @ValueSource(strings = {"a\r\nb", "a ", "a\n", "a\u00a0"})
  void aPathThatTheClientWouldAlterIsRefused(String name) throws Exception {
    Path folder = Files.createDirectory(root.resolve(name));
    assertThatExceptionOfType(FenceException.class)
        .isThrownBy(() -> preview(Docker.builder(), writing().allowWrite(folder)))
        .withMessageContaining("cannot be told to mount");
  }
}
