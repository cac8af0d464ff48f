package dev.fence4j.undo;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence4j.internal.util.Text;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

/** A store in the first format must open in every later release. Do not edit the sample. */
class VersionOneTest extends Fixture {
  @Test
  void aStoreOpens() throws Exception {
    Path sample = Path.of("src/test/resources/v1/checkpoints").toAbsolutePath();
    sh("cp -R " + Text.shellWord(sample + "/.") + " " + store());

    List<Checkpoint> both = settings().build().list(checkpoints.paths().get(0));

    assertThat(both).map(Checkpoint::label).containsExactly("sample", "sample");
    assertThat(both.get(0).follows()).contains(both.get(1).id());
    assertThat(lines(both.get(1).skipped())).containsExactly("node_modules (excluded)");
    assertThat(diff(both.get(1).changesUntil(both.get(0))))
        .contains("+++ b/d/f\n", "-one\n+two\n", "deleted file mode 120000\n");
  }
}
