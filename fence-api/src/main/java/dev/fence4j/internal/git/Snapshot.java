package dev.fence4j.internal.git;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URLEncoder;
import java.nio.file.Path;
import java.util.Base64;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/**
 * Authorship for a backend with no broker. An inspection before the launch notes each file that it
 * asks about, and whatever is not the same afterwards counts as the launch's.
 */
final class Snapshot implements Authorship {
  private final GitRecord record;
  private final boolean taking;
  private final Map<String, String> texts = new HashMap<>();

  /** With {@code taking}, it adds to the record and finds nothing. */
  Snapshot(GitRecord record, boolean taking) {
    this.record = record;
    this.taking = taking;
    for (String entry : record.all(GitRecord.TEXT)) {
      String[] parts = entry.split("\n", 2);
      texts.put(parts[0], new String(Base64.getDecoder().decode(parts[1]), ISO_8859_1));
    }
  }

  void keep(Path gitFolder, String name, String text) {
    String encoded = Base64.getEncoder().encodeToString(text.getBytes(ISO_8859_1));
    record.add(GitRecord.TEXT, key(gitFolder, name) + "\n" + encoded);
  }

  @Override
  public Optional<String> earlier(Path gitFolder, String name) {
    return Optional.ofNullable(texts.get(key(gitFolder, name)));
  }

  /** By the folder's identity, so that the launch may move it. */
  private static String key(Path gitFolder, String name) {
    return GitLayout.identity(gitFolder) + " " + name;
  }

  @Override
  public boolean wrote(Path file, Path top) {
    String version = GitLayout.version(file);
    return isUnknown(version + " " + top.relativize(file)) && record.isWritable(file);
  }

  @Override
  public boolean moved(Path folder) {
    return isUnknown(GitLayout.identity(folder) + " " + folder.toUri());
  }

  private boolean isUnknown(String fact) {
    String entry = URLEncoder.encode(fact, UTF_8);
    if (taking) {
      record.add(GitRecord.KNOWN, entry);
    }
    return !record.all(GitRecord.KNOWN).contains(entry);
  }
}
