package dev.fence4j.undo.internal.store;

import static java.util.stream.Collectors.joining;

import dev.fence4j.undo.internal.tree.Entry;
import dev.fence4j.undo.internal.tree.Listing;
import dev.fence4j.undo.internal.tree.Names;
import dev.fence4j.undo.internal.tree.Scope;
import java.io.IOException;
import java.io.StringReader;
import java.io.StringWriter;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.HexFormat;
import java.util.List;
import java.util.Properties;
import java.util.Set;

/**
 * The record of one checkpoint.
 *
 * @param id the microsecond at which it was taken, in decimal
 * @param follows the id of the checkpoint that this one continues, or empty
 * @param epoch the store's {@link Store#epoch} when it was taken
 * @param lastFullRead when every file in it was last read and stored, in milliseconds
 */
public record Saved(
    String id,
    Scope scope,
    Entry root,
    String label,
    String follows,
    String epoch,
    long lastFullRead) {
  private static final String VERSION = "1";

  public Instant time() {
    return timeOf(id);
  }

  static Instant timeOf(String id) {
    return Instant.EPOCH.plus(Long.parseLong(id), ChronoUnit.MICROS);
  }

  String encode() throws IOException {
    Properties values = new Properties();
    values.setProperty("version", VERSION);
    values.setProperty("folder", Names.of(scope.folder()));
    values.setProperty("only", scope.only());
    values.setProperty("excluded", scope.excluded().stream().collect(joining("\0")));
    values.setProperty("root", HexFormat.of().formatHex(Listing.encode(List.of(root))));
    values.setProperty("label", label);
    values.setProperty("follows", follows);
    values.setProperty("epoch", epoch);
    values.setProperty("lastFullRead", Long.toString(lastFullRead));
    StringWriter text = new StringWriter();
    values.store(text, null);
    return text.toString();
  }

  static Saved decode(String id, String text) throws IOException {
    Properties values = new Properties();
    values.load(new StringReader(text));
    if (!VERSION.equals(values.getProperty("version"))) {
      throw new IOException("its version is not " + VERSION);
    }
    String excluded = values.getProperty("excluded");
    return new Saved(
        id,
        new Scope(
            Names.toPath(values.getProperty("folder")),
            values.getProperty("only"),
            excluded.isEmpty() ? Set.of() : Set.of(excluded.split("\0", -1))),
        Listing.decode(HexFormat.of().parseHex(values.getProperty("root"))).get(0),
        values.getProperty("label"),
        values.getProperty("follows"),
        values.getProperty("epoch"),
        Long.parseLong(values.getProperty("lastFullRead")));
  }
}
