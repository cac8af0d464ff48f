package dev.fence4j.internal.host;

import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * A path that Fence denies of its own accord.
 *
 * @param blank for a file, content that its tool reads as "no settings"; null for a folder
 * @param standIn whether the tool gives up on an unreadable file, so that it is shown the blank
 */
public record BuiltInDeny(Path path, String reason, @Nullable String blank, boolean standIn) {
  public static BuiltInDeny folder(Path path, String reason) {
    return new BuiltInDeny(path, reason, null, false);
  }

  public static BuiltInDeny file(Path path, String reason) {
    return new BuiltInDeny(path, reason, path.toString().endsWith(".json") ? "{}\n" : "", false);
  }
}
