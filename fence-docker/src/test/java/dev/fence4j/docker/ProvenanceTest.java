package dev.fence4j.docker;

import static java.nio.charset.StandardCharsets.UTF_16;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.fence4j.FenceException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The Dockerfile's upgrades and the refresh dates, which need no engine. */
class ProvenanceTest {
  @TempDir Path folder;

  private Images release(String base, int generation) {
    return Images.in(folder, Engine.of(Map.of()))
        .withDefault("FROM " + base + "\nRUN true\n", generation);
  }

  @Test
  void theDefaultHasTheAgentsTheForgeToolsAndTheirHelpers() throws Exception {
    assertThat(Files.readString(Images.in(folder, Engine.of(Map.of())).dockerfile()))
        .contains(
            "claude-code",
            "codex",
            "gemini-cli",
            " gh git glab ",
            "!gh auth git-credential",
            "!glab auth git-credential");
  }

  @Test
  void savingItWithOtherLineEndingsIsNoEdit() throws Exception {
    Files.writeString(release("old", 1).dockerfile(), "\uFEFFFROM old\r\nRUN true\r\n\r\n");
    assertThat(release("new", 1).dockerfile()).content().startsWith("FROM new");
    assertThat(folder.resolve("Dockerfile.backup-1")).doesNotExist();
  }

  @Test
  void anOriginThatAnEditorHasSavedStillCounts() throws Exception {
    Path origin = release("old", 1).dockerfile().resolveSibling("Dockerfile.origin");
    Files.writeString(origin, Files.readString(origin).replace("\n", " \t\r\n"));
    assertThat(release("new", 1).dockerfile()).content().startsWith("FROM new");
  }

  @Test
  void noBackupIsOverwritten() throws Exception {
    release("old", 1).save("FROM first");
    release("old", 2).save("FROM second");
    release("old", 2).reset();
    assertThat(folder.resolve("Dockerfile.backup-1")).hasContent("FROM first");
    assertThat(folder.resolve("Dockerfile.backup-2")).hasContent("FROM second");
    assertThat(folder.resolve("Dockerfile")).content().startsWith("FROM old");
  }

  @ParameterizedTest
  @ValueSource(strings = {"absent", "", "fence-dockerfile 2\nanything\n"})
  void aFileOfUnknownOriginStays(String origin) throws Exception {
    Files.writeString(folder.resolve("Dockerfile"), "FROM mine\n");
    if (!origin.equals("absent")) {
      Files.writeString(folder.resolve("Dockerfile.origin"), origin);
    }
    assertThat(release("new", 2).dockerfile()).hasContent("FROM mine");
  }

  @Test
  void anOlderReleaseDoesNotUndoANewerGeneration() throws Exception {
    release("new", 2).dockerfile();
    assertThat(release("old", 1).dockerfile()).content().startsWith("FROM new");
  }

  @Test
  void whatIsNoDockerfileIsRefusedAndLosesNothing() throws Exception {
    Path file = release("old", 1).dockerfile();
    assertThatIllegalArgumentException().isThrownBy(() -> release("old", 1).save(""));
    assertThat(file).content().startsWith("FROM old");
    Files.writeString(file, "FROM mine", UTF_16);
    assertThatExceptionOfType(FenceException.class)
        .isThrownBy(() -> release("new", 1).dockerfile())
        .withMessageContainingAll(file.getFileName().toString(), "Save it as UTF-8");
    release("new", 1).reset();
    assertThat(file).content().startsWith("FROM new");
    assertThat(folder.resolve("Dockerfile.backup-1")).content(UTF_16).isEqualTo("FROM mine");
  }

  /** It is 00:10 on 8 March in the clock's zone, and still 7 March in UTC. */
  @ParameterizedTest
  @CsvSource({
    "DAILY, 2026-03-07T22:05:00Z, false",
    "DAILY, 2026-03-07T21:55:00Z, true",
    "DAILY, 2026-04-01T00:00:00Z, false",
    "WEEKLY, 2026-03-01T22:05:00Z, false",
    "WEEKLY, 2026-03-01T21:55:00Z, true",
    "OFF, 1970-01-01T00:00:00Z, false"
  })
  void aRefreshIsDueByCalendarDays(Refresh frequency, Instant built, boolean due) {
    Clock clock = Clock.fixed(Instant.parse("2026-03-07T22:10:00Z"), ZoneOffset.ofHours(2));
    assertThat(frequency.isDue(built, clock)).isEqualTo(due);
  }
}
