package dev.fence4j.docker.internal.container;

import dev.fence4j.FenceException;
import dev.fence4j.PathRule;
import dev.fence4j.docker.internal.engine.Remedies;
import dev.fence4j.internal.util.Text;
import dev.fence4j.launcher.container.User;
import java.nio.file.Path;
import java.util.Optional;

/**
 * One mount of a container, with its reason.
 *
 * @param source a path of the host, or empty for a new folder in memory
 */
public record Mount(Optional<Path> source, Path target, PathRule.Kind effect, String reason) {
  public static Mount bind(Path source, Path target, boolean writable, String reason) {
    PathRule.Kind effect = writable ? PathRule.Kind.ALLOW_WRITE : PathRule.Kind.ALLOW_READ;
    return new Mount(Optional.of(source), target, effect, reason);
  }

  public static Mount inMemory(Path target, String reason) {
    return new Mount(Optional.empty(), target, PathRule.Kind.ALLOW_WRITE, reason);
  }

  public boolean writable() {
    return effect == PathRule.Kind.ALLOW_WRITE;
  }

  /** Whether the host's own files show here, at their own path. */
  public boolean showsHost() {
    return source.equals(Optional.of(target));
  }

  public PathRule rule() {
    boolean moved = source.isPresent() && !showsHost() && effect.isGrant();
    return PathRule.of(effect, target, moved ? reason + ", from " + source.get() : reason);
  }

  /** One word for the client. Unlike -v, --mount never makes a missing source, as root. */
  public String flag(User user) throws FenceException {
    if (source.isPresent()) {
      String paths = field("source", source.get()) + "," + field("target", target);
      return "--mount=type=bind," + paths + (writable() ? "" : ",readonly");
    }
    // Only this older flag takes an owner and exec, and it ends the path at the first colon.
    if (target.toString().contains(":")) {
      throw unspellable(target, "a colon");
    }
    return "--tmpfs=%s:%s,exec,uid=%s,gid=%s,mode=755"
        .formatted(target, writable() ? "rw" : "ro", user.uid(), user.gid());
  }

  /** The client reads the value as a line of CSV, in which only a whole field can be quoted. */
  private static String field(String name, Path path) throws FenceException {
    String text = path.toString();
    // The client drops the CR of a CRLF, and newer ones trim a value. Either changes the path.
    if (text.contains("\r") || text.matches("(?sU).*\\s")) {
      throw unspellable(path, "a carriage return, or white space at its end");
    }
    String field = name + "=" + text;
    return text.matches("[\\w/.@+-]*") ? field : '"' + field.replace("\"", "\"\"") + '"';
  }

  private static FenceException unspellable(Path path, String what) {
    return Remedies.badPath(
        "Docker cannot be told to mount " + Text.quoted(path) + ", which holds " + what + ".",
        "Rename it, or write the rule for its parent.");
  }
}
