package dev.fence4j.linux;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence4j.Guarantee;
import dev.fence4j.Sandbox;
import dev.fence4j.spi.Mechanism;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The contract passes a backend that declares less, so what each declares is pinned here. */
class KeptTest {
  @ParameterizedTest
  @CsvSource({
    "bubblewrap, 4",
    "bubblewrap 3, 4",
    "bubblewrap 4, 4",
    "bubblewrap 6, 4",
    "landlock, 5",
    "landlock 2, 5",
    "landlock 3, 5",
    "landlock 4, 5",
    "landlock 6, 5"
  })
  void thisMachineKeepsWhatTheManualSays(String backend, int column) throws IOException {
    List<Guarantee> promised = new ArrayList<>();
    for (String row : Files.readAllLines(Path.of("../docs/policy.md"))) {
      String[] cells = row.split("\\|", -1);
      if (cells.length > column && cells[column].equals(" yes ")) {
        Pattern.compile("`(.+?)`")
            .matcher(cells[1])
            .results()
            .forEach(name -> promised.add(Guarantee.named(name.group(1))));
      }
    }
    try (Rig rig = new Rig(backend)) {
      // These two depend on whether this user can make a cgroup.
      List<Guarantee> optional = List.of(Guarantee.CPU_LIMIT, Guarantee.KERNEL_LIMITS);
      assertThat(rig.sandbox.check().get(0).guarantees())
          .filteredOn(kept -> !optional.contains(kept))
          .containsExactlyInAnyOrderElementsOf(promised);
    }
  }

  @ParameterizedTest
  @CsvSource({
    "5, signals-confined tree-ends own-unix-sockets host-list own-servers own-udp monitor"
        + " published-ports memory-limit process-limit cpu-time-limit",
    "6, own-unix-sockets host-list own-servers own-udp monitor published-ports",
    "9, host-list own-servers own-udp monitor published-ports"
  })
  void withNoSupervisorLandlockKeepsLess(String abi, String lost) {
    Mechanism whole = Mechanism.ABSENT.withFact("landlock", abi);
    Mechanism alone = whole.withFact("cannot-guard", "no reason");
    assertThat(new Landlock().guarantees(whole))
        .filteredOn(kept -> !new Landlock().guarantees(alone).contains(kept))
        .map(Guarantee::name)
        .containsExactlyInAnyOrder(lost.split(" ", -1));
  }

  @Test
  void withTooOldALandlockTheRemedyIsGiven() throws IOException {
    try (Rig rig = new Rig("landlock");
        Sandbox old = Sandbox.builder().backend(Rig.fence("landlock 1")).build()) {
      assertThat(old.check().get(0).failure().orElseThrow().remedy()).contains("Linux 5.19");
    }
  }
}
