package dev.fence4j.tool;

import static java.util.Objects.requireNonNull;

/** What a model is told of its call. Immutable. */
public final class ToolResult {
  private final String text;
  private final boolean isError;

  private ToolResult(String text, boolean isError) {
    this.text = text;
    this.isError = isError;
  }

  /** For an adapter's own results, and for tests. */
  public static ToolResult of(String text, boolean isError) {
    return new ToolResult(requireNonNull(text), isError);
  }

  /** Valid Unicode, and never empty. */
  public String text() {
    return text;
  }

  /** Whether the call or its command failed. The text says so too. */
  public boolean isError() {
    return isError;
  }

  @Override
  public String toString() {
    return text;
  }
}
