package dev.fence4j.docker.internal.settings;

import static java.util.Map.entry;

import dev.fence4j.docker.internal.engine.Ownership;
import dev.fence4j.docker.internal.engine.Remedies;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;

/**
 * A flag for {@code docker run} that cannot weaken the sandbox. Make one with {@link #parse}.
 *
 * <p>Only the exact spellings on a list are accepted, because the client also takes combined short
 * flags, hidden aliases and a value in the next word, and lets a later flag undo an earlier one.
 */
public record ExtraFlag(String text) {
  /** The number of tasks that every container is limited to. */
  public static final int MAX_PIDS = 512;

  private record Form(Pattern suffix, String example) {
    static Form of(String value, String example) {
      return new Form(Pattern.compile("=(?:" + value + ")"), "=" + example);
    }
  }

  private static final Form BARE = new Form(Pattern.compile(""), "");
  private static final Form SIZE = Form.of("[1-9][0-9]{0,17}(\\.[0-9]+)?[kmgKMG]?[bB]?", "512m");
  private static final Form NUMBER = Form.of("[1-9][0-9]{0,8}", "1000");
  private static final Form SET = Form.of("[0-9]{1,4}([-,][0-9]{1,4}){0,255}", "0-1,3");
  private static final String LIMIT = "[0-9]{1,10}";

  private static final Map<String, Form> ALLOWED =
      Map.ofEntries(
          entry("--blkio-weight", NUMBER),
          entry("--cap-drop", Form.of("[A-Za-z_]{3,40}", "ALL")),
          entry("--cpu-period", NUMBER),
          entry("--cpu-quota", NUMBER),
          entry("--cpu-shares", NUMBER),
          entry("--cpus", Form.of("(?=.*[1-9])[0-9]{1,4}(\\.[0-9]{1,9})?", "1.5")),
          entry("--cpuset-cpus", SET),
          entry("--cpuset-mems", SET),
          entry("--label", Form.of("[A-Za-z0-9][\\w./-]*(=\\P{Cc}*)?", "team=blue")),
          entry("--memory", SIZE),
          entry("--memory-reservation", SIZE),
          entry("--memory-swap", SIZE),
          entry("--no-healthcheck", BARE),
          entry("--pids-limit", Form.of("[1-9][0-9]{0,2}", "256")),
          entry("--platform", Form.of("linux/[a-z0-9]+(/v[0-9]+)?", "linux/amd64")),
          entry("--read-only", BARE),
          entry("--shm-size", SIZE),
          entry("--stop-signal", Form.of("[A-Z][A-Z0-9]{1,11}|[1-9][0-9]?", "SIGINT")),
          entry("--stop-timeout", Form.of("[0-9]{1,6}", "10")),
          entry(
              "--ulimit",
              Form.of("(nofile|nproc|core)=" + LIMIT + "(:" + LIMIT + ")?", "nofile=1024:4096")));

  /** These flags can be given several times, once for each key. */
  private static final Set<String> KEYED = Set.of("--cap-drop", "--label", "--ulimit");

  /**
   * Checks one word, such as {@code --shm-size=1g}.
   *
   * @throws IllegalArgumentException naming the entry and what is allowed
   */
  public static ExtraFlag parse(String entry) {
    String name = entry.split("[= ]", 2)[0];
    Form form = ALLOWED.get(name);
    if (form == null) {
      throw invalid(entry, "use one of " + String.join(" ", new TreeSet<>(ALLOWED.keySet())));
    }
    String suffix = entry.substring(name.length());
    if (!form.suffix().matcher(suffix).matches()) {
      throw invalid(entry, "write it as one word, like " + name + form.example());
    }
    if (name.equals("--pids-limit") && Integer.parseInt(suffix.substring(1)) > MAX_PIDS) {
      throw invalid(entry, "the limit can only be lowered, from " + MAX_PIDS);
    }
    if (name.equals("--label") && suffix.startsWith("=" + Ownership.NAMESPACE)) {
      throw invalid(entry, "labels under " + Ownership.NAMESPACE + " are Fence's; use another key");
    }
    return new ExtraFlag(entry);
  }

  private static IllegalArgumentException invalid(String entry, String remedy) {
    return Remedies.invalid("Docker flag", entry, remedy);
  }

  public boolean replaces(ExtraFlag other) {
    return subject().equals(other.subject());
  }

  public String name() {
    return text.split("=", 2)[0];
  }

  private String subject() {
    String[] parts = text.split("=", 3);
    return KEYED.contains(parts[0]) ? parts[0] + "=" + parts[1] : parts[0];
  }

  /** The word, as the client gets it. */
  @Override
  public String toString() {
    return text;
  }
}
