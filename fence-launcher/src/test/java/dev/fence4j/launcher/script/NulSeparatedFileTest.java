package dev.fence4j.launcher.script;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.fence4j.spi.GeneratedFile;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

class NulSeparatedFileTest {
  @Test
  void wordsStayWordsAndSecretsStayOutOfThePreview() {
    NulSeparatedFile words =
        new NulSeparatedFile().add("exec", "a b", "", "\n").addHidden("env", "K=secret", "K=...");
    GeneratedFile file = words.toFile(Path.of("script"), UTF_8);
    assertThat(new String(file.content(), UTF_8)).isEqualTo("exec\0a b\0\0\n\0env\0K=secret\0");
    assertThat(file.preview()).isEqualTo("exec \"a b\" \"\" \"\\n\"\nenv K=...");
    assertThatIllegalArgumentException().isThrownBy(() -> words.add("env", "a\0exec"));
  }
}
