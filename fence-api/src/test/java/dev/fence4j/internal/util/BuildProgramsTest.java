package dev.fence4j.internal.util;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BuildProgramsTest {
  @ParameterizedTest
  @CsvSource({
    "cargo build, cargo, true",
    "cargo build, go, false",
    "/usr/local/go/bin/go list, go, true",
    "cat go.mod /home/me/go/notes, go, false",
    "cd app&&./mvnw verify, maven, true",
    "sh -c \"pnpm install\", npm, true",
    "uv sync, pip, true",
    "./pipeline, pip, false"
  })
  void onlyAWholeNameCounts(String command, String tool, boolean isNamed) {
    assertThat(BuildPrograms.isNamedIn(command, tool)).isEqualTo(isNamed);
  }
}
