package dev.fence4j.undo.internal.diff;

import com.github.difflib.UnifiedDiffUtils;
import com.github.difflib.algorithm.Change;
import com.github.difflib.algorithm.myers.MyersDiffWithLinearSpace;
import com.github.difflib.patch.DeltaType;
import com.github.difflib.patch.Patch;
import java.io.IOException;
import java.io.Writer;
import java.util.ArrayList;
import java.util.List;

/** Writes the hunks between two texts. Lines keep their endings, so every byte survives. */
final class Hunks {
  private static final int CONTEXT = 3;

  /** The search is quadratic in a file that was rewritten, and a child chooses the files. */
  private static final long MAX_COMPARISONS = 20_000_000;

  private static final class TooManyComparisons extends RuntimeException {
    private static final long serialVersionUID = 1L;
  }

  private long comparisons;

  private Hunks() {}

  static void write(String before, String after, Writer out) throws IOException {
    List<String> olds = lines(before);
    List<String> youngs = lines(after);
    Patch<String> patch = Patch.generate(olds, youngs, joined(new Hunks().changes(olds, youngs)));
    List<String> diff = UnifiedDiffUtils.generateUnifiedDiff("", "", olds, patch, CONTEXT);
    // The first two lines name the files.
    for (String line : diff.subList(2, diff.size())) {
      if (line.startsWith("@@")) {
        // The library starts an empty file at line 1, and git at 0.
        out.write(line.replace("-1,0 ", "-0,0 ").replace("+1,0 ", "+0,0 ") + "\n");
      } else {
        out.write(line.endsWith("\n") ? line : line + "\n\\ No newline at end of file\n");
      }
    }
  }

  private List<Change> changes(List<String> olds, List<String> youngs) {
    try {
      return new MyersDiffWithLinearSpace<String>(this::equal).computeDiff(olds, youngs, null);
    } catch (TooManyComparisons e) {
      return List.of(new Change(DeltaType.CHANGE, 0, olds.size(), 0, youngs.size()));
    }
  }

  /** Joins changes that touch, so that the removed lines stand together before the added ones. */
  private static List<Change> joined(List<Change> changes) {
    List<Change> joined = new ArrayList<>();
    for (Change next : changes) {
      int last = joined.size() - 1;
      boolean touches = last >= 0 && joined.get(last).endOriginal == next.startOriginal;
      Change first = touches ? joined.remove(last) : next;
      joined.add(
          new Change(
              DeltaType.CHANGE,
              first.startOriginal,
              next.endOriginal,
              first.startRevised,
              next.endRevised));
    }
    return joined;
  }

  private boolean equal(String one, String other) {
    if (++comparisons > MAX_COMPARISONS) {
      throw new TooManyComparisons();
    }
    return one.hashCode() == other.hashCode() && one.equals(other);
  }

  private static List<String> lines(String text) {
    List<String> lines = new ArrayList<>();
    for (int start = 0; start < text.length(); ) {
      int newline = text.indexOf('\n', start);
      int end = newline < 0 ? text.length() : newline + 1;
      lines.add(text.substring(start, end));
      start = end;
    }
    return lines;
  }
}
