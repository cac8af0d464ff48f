package dev.fence4j.undo.internal.diff;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.fence4j.undo.internal.store.Contents;
import dev.fence4j.undo.internal.tree.Entry;
import dev.fence4j.undo.internal.tree.Names;
import dev.fence4j.undo.internal.tree.Type;
import java.io.BufferedWriter;
import java.io.IOException;
import java.io.OutputStream;
import java.io.OutputStreamWriter;
import java.io.Writer;
import org.jspecify.annotations.Nullable;

/**
 * Writes differences as a patch in git's format. What a patch cannot carry gets a line that starts
 * with {@code #}, which git passes over; its own "Binary files differ" would fail the whole patch.
 */
public final class PatchWriter {
  /** Both sides of a file are held in memory, line by line. */
  private static final int MAX_BYTES = 8 << 20;

  private static final int MAX_LINES = 200_000;

  private final Contents contents;
  private final String prefix;
  private final Writer out;

  private PatchWriter(Contents contents, String prefix, Writer out) {
    this.contents = contents;
    this.prefix = prefix;
    this.out = out;
  }

  /** Each path in the patch starts with the folder {@code prefix}, which may be empty. */
  public static void write(Comparison comparison, String prefix, OutputStream bytes)
      throws IOException {
    Writer out = new BufferedWriter(new OutputStreamWriter(bytes, ISO_8859_1));
    comparison.visit(new PatchWriter(comparison.contents(), prefix, out)::write);
    out.flush();
  }

  private void write(Difference difference) throws IOException {
    String from = Names.join(prefix, difference.oldPath());
    String path = Names.join(prefix, difference.path());
    Entry before = difference.before();
    Entry after = difference.after();
    if (GitNames.isInGitFolder(path)) {
      return;
    }
    if (GitNames.isRefused(from, is(before, Type.LINK))
        || GitNames.isRefused(path, is(after, Type.LINK))) {
      note(
          path,
          "git refuses this name" + (difference.isRename() ? ", or " + GitNames.quoted(from) : ""));
    } else if (!isKept(before) || !isKept(after)) {
      note(path, describe(before) + " -> " + describe(after));
    } else if (before != null && after != null && before.type() != after.type()) {
      writeEntry(path, path, before, null);
      writeEntry(path, path, null, after);
    } else {
      writeEntry(from, path, before, after);
    }
  }

  /** The two entries are of one type. */
  private void writeEntry(String from, String path, @Nullable Entry before, @Nullable Entry after)
      throws IOException {
    if (before != null
        && after != null
        && (Entry.isFolder(before) || before.content().equals(after.content()))) {
      if (!from.equals(path) || !gitMode(before).equals(gitMode(after))) {
        header(from, path, before, after);
      } else {
        note(path, attributes(before, after));
      }
    } else if (Entry.isFolder(before) || Entry.isFolder(after)) {
      // The files in a folder imply it.
      if (contents.entries(before).isEmpty() && contents.entries(after).isEmpty()) {
        note(path, before == null ? "empty folder added" : "empty folder removed");
      }
    } else {
      writeContent(path, before, after);
    }
  }

  private void writeContent(String path, @Nullable Entry before, @Nullable Entry after)
      throws IOException {
    String old = text(before);
    String young = text(after);
    if (old == null || young == null) {
      note(path, "binary or large file, " + describe(before) + " -> " + describe(after));
      return;
    }
    header(path, path, before, after);
    if (!old.equals(young)) {
      out.write("--- " + (before == null ? "/dev/null" : GitNames.quoted("a/" + path)) + "\n");
      out.write("+++ " + (after == null ? "/dev/null" : GitNames.quoted("b/" + path)) + "\n");
      Hunks.write(old, young, out);
    }
  }

  private void header(String from, String path, @Nullable Entry before, @Nullable Entry after)
      throws IOException {
    out.write(
        "diff --git " + GitNames.quoted("a/" + from) + " " + GitNames.quoted("b/" + path) + "\n");
    if (before == null) {
      out.write("new file mode " + gitMode(after) + "\n");
    } else if (after == null) {
      out.write("deleted file mode " + gitMode(before) + "\n");
    } else if (!gitMode(before).equals(gitMode(after))) {
      out.write("old mode " + gitMode(before) + "\nnew mode " + gitMode(after) + "\n");
    }
    if (!from.equals(path)) {
      out.write("similarity index 100%\n");
      out.write(
          "rename from " + GitNames.quoted(from) + "\nrename to " + GitNames.quoted(path) + "\n");
    }
  }

  private void note(String path, String text) throws IOException {
    out.write("# " + GitNames.quoted(path.isEmpty() ? "." : path) + ": " + text + "\n");
  }

  /** Null if it is binary or too large to show. */
  private @Nullable String text(@Nullable Entry entry) throws IOException {
    if (entry == null) {
      return "";
    } else if (entry.stat().size() > MAX_BYTES) {
      return null;
    }
    String text = new String(contents.read(entry.content()), ISO_8859_1);
    return text.indexOf(0) >= 0 || text.chars().filter(c -> c == '\n').count() > MAX_LINES
        ? null
        : text;
  }

  private static String attributes(Entry before, Entry after) {
    if (before.stat().mode() != after.stat().mode()) {
      return "mode %o -> %o".formatted(before.stat().mode(), after.stat().mode());
    }
    return before.stat().hasSameAccess(after.stat()) ? "time changed" : "owner changed";
  }

  private static String describe(@Nullable Entry entry) {
    if (entry == null) {
      return "absent";
    }
    return switch (entry.type()) {
      case FOLDER -> "a folder";
      case FILE, LINK -> entry.stat().size() + " bytes";
      default -> entry.type().reason();
    };
  }

  private static String gitMode(@Nullable Entry entry) {
    if (entry == null || entry.type() != Type.FILE) {
      return is(entry, Type.LINK) ? "120000" : "";
    }
    return (entry.stat().mode() & 0100) == 0 ? "100644" : "100755";
  }

  private static boolean is(@Nullable Entry entry, Type type) {
    return entry != null && entry.type() == type;
  }

  private static boolean isKept(@Nullable Entry entry) {
    return entry == null || entry.type().isKept();
  }
}
