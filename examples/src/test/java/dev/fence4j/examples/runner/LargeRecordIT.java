package dev.fence4j.examples.runner;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence4j.config.RunRecord;
import dev.fence4j.examples.runner.Shell.Result;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.DisabledIfSystemProperty;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Records up to their limits, in a JVM with a small heap. */
@Timeout(600)
@DisabledIfSystemProperty(named = "fence.lane", matches = "user")
class LargeRecordIT {
  private static final String SMALL = Shell.java("-Xmx96m");

  @AutoClose private Shell shell;

  @BeforeEach
  void open() throws IOException {
    shell = new Shell();
  }

  /** A real record, with that many copies of an item in one of its lists. */
  private Path record(String list, String item, int count) throws Exception {
    Path file = shell.work.resolve("r.json");
    shell.run("\"$FENCE\" run --no-watch --record r.json -- true");
    String[] halves = Files.readString(file).split("(?<=\"" + list + "\": \\[)", -1);
    assertThat(halves[1]).startsWith("]");
    try (Writer out = Files.newBufferedWriter(file)) {
      out.write(halves[0]);
      for (int i = 0; i < count; i++) {
        out.write(i == 0 ? item : "," + item);
      }
      out.write(halves[1]);
    }
    return file;
  }

  /** The euro sign makes each character of a target take two bytes of the heap. */
  @ParameterizedTest
  @CsvSource({"285000, 115", "16000, 4070"})
  void reportShowsARecordAtTheLimitsOfValuesAndSize(int events, int length) throws Exception {
    String event =
        ("{'operation':'read','target':'/€%s','source':'kernel','verdict':'allowed',"
                + "'time':'2026-01-01T00:00:00Z','count':1}")
            .formatted("x".repeat(length))
            .replace('\'', '"');
    assertThat(Files.size(record("activity", event, events))).isBetween(62L << 20, 64L << 20);
    Result result = shell.run(SMALL + " report r.json > text && grep -c 'allowed read' text");
    assertThat(result).isEqualTo(new Result(0, events + "\n", ""));
  }

  @Test
  void whatWouldHaveToBeHeldAtOnceIsRefusedPastItsLimit() throws Exception {
    record("failures", "\"x\"", 249_000);
    assertThat(shell.run(SMALL + " report r.json | grep -cx '  x'").out()).isEqualTo("249000\n");
    record("failures", "\"x\"", 1_900_000);
    Result result = shell.run(SMALL + " report r.json");
    assertThat(result.status()).isEqualTo(2);
    assertThat(result.err()).contains("more than 250000 values beside its events");
    assertThat(result.out()).isEmpty();
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void monitorRecordsAsManyAccessesAsItKeeps() throws Exception {
    String name = "n".repeat(100);
    Files.writeString(
        shell.work.resolve("many.sh"),
        """
        i=0
        while [ $i -le 20000 ]; do i=$((i + 1)); : > in/%1$s$i; : > out/%1$s$i; done
        exit 7
        """
            .formatted(name));
    Result result =
        shell.run(
            "mkdir in out; " + SMALL + " run --monitor --write in --record r.json -- sh many.sh");
    assertThat(result.status()).as("%s", result).isEqualTo(7);
    assertThat(result.err()).contains("the list was cut", "kept only 40000 of");
    RunRecord record = RunRecord.read(shell.work.resolve("r.json"));
    assertThat(record.activity().size()).isEqualTo(40_000);
    assertThat(record.activityTruncated()).isTrue();
    assertThat(shell.run("cat r.json | " + SMALL + " report /dev/stdin | grep -c KERNEL").out())
        .isEqualTo("40000\n");
  }
}
