package dev.fence4j;

import dev.fence4j.internal.util.Glob;
import dev.fence4j.internal.util.Text;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A deny on the paths under a policy's grants that match a glob. Immutable. */
public final class DenyPattern {
  private final boolean deniesReading;
  private final String glob;
  private final List<String> exceptions;

  DenyPattern(boolean deniesReading, String glob, List<String> exceptions) {
    this.deniesReading = deniesReading;
    this.glob = checked(glob);
    if (Glob.parse(glob).stream().anyMatch(DenyPattern::searchesWholeMachine)) {
      throw new IllegalArgumentException(
          "Invalid pattern %s: it would search the whole machine; leave out the first slash to search the grants"
              .formatted(Text.quoted(glob)));
    }
    this.exceptions = exceptions.stream().map(DenyPattern::checked).distinct().sorted().toList();
  }

  private static boolean searchesWholeMachine(Glob glob) {
    return glob.folder().equals("/") && glob.rest().startsWith("**");
  }

  private static String checked(String glob) {
    var unused = Glob.parse(glob);
    return glob;
  }

  /** Whether reading is refused too, and not only writing. */
  public boolean deniesReading() {
    return deniesReading;
  }

  /** The pattern as it was given. */
  public String glob() {
    return glob;
  }

  /** The patterns of the matches that are left alone. */
  public List<String> exceptions() {
    return exceptions;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof DenyPattern that
        && deniesReading == that.deniesReading
        && glob.equals(that.glob)
        && exceptions.equals(that.exceptions);
  }

  @Override
  public int hashCode() {
    return glob.hashCode();
  }

  /** The glob and its exceptions, quoted. */
  @Override
  public String toString() {
    List<String> quoted = exceptions.stream().map(Text::quoted).toList();
    return Text.quoted(glob) + (quoted.isEmpty() ? "" : " except " + String.join(", ", quoted));
  }
}
