package dev.fence4j.internal.util;

import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** The programs of each toolchain. */
public final class BuildPrograms {
  private static final Map<String, String> BY_TOOLCHAIN =
      Map.of(
          "maven", "mvn mvnw",
          "gradle", "gradle gradlew",
          "npm", "npm npx pnpm yarn bun bunx corepack",
          "pip", "pip pip3 uv uvx poetry");

  private static final Pattern BETWEEN_WORDS = Pattern.compile("[^\\w./-]+");

  private BuildPrograms() {}

  /** A tool that is not listed here, such as go or cargo, has one program, of its own name. */
  public static List<String> of(String tool) {
    return Text.words(BY_TOOLCHAIN.getOrDefault(tool, tool));
  }

  /** Whether a word of the command is one of the tool's programs, alone or at the end of a path. */
  public static boolean isNamedIn(String command, String tool) {
    return BETWEEN_WORDS
        .splitAsStream(command)
        .map(word -> word.substring(word.lastIndexOf('/') + 1))
        .anyMatch(of(tool)::contains);
  }
}
