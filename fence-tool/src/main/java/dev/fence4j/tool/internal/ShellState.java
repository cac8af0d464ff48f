package dev.fence4j.tool.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fence4j.Command;
import dev.fence4j.internal.util.Text;
import java.io.ByteArrayOutputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The directory and the exported variables that last from one call to the next. Each call is a
 * shell of its own, so that a timeout, {@code exit} or a syntax error ends nothing else. That shell
 * sets the state up, and reports it on its standard error, which the model's command does not get.
 *
 * <p>The child reports the state and can forge it, so it only ever goes back into a shell, and
 * never into a {@code Command}, where a directory or a variable can decide what the host reads or
 * mounts.
 */
final class ShellState {
  /** The report of a shell that could not enter its directory, and so ran nothing. */
  static final String NO_DIRECTORY = "no-directory";

  static final int MAX_REPORT = 4 << 20;

  /**
   * Reading the script from the input leaves the command an end of file, and sets no limit on its
   * length.
   */
  private static final String START =
      "unset FENCE_START; exec \"$(command -v bash || echo /bin/sh)\" -c 'eval \"$(cat)\"' sh";

  private static final int MAX_HINT = 8_000;

  /** A shell sets these itself. */
  private static final Set<String> OWN = Set.of("_", "PWD", "SHLVL");

  private static final Pattern NAME = Pattern.compile("[A-Za-z_]\\w*");

  private final String first;
  private String directory;

  /**
   * The variables that the model has changed from the session's. One that it has unset is empty.
   */
  private final Map<String, Optional<String>> changed = new TreeMap<>();

  ShellState(Path folder) {
    first = folder.toString();
    directory = first;
  }

  String directory() {
    return directory;
  }

  void returnToStart() {
    directory = first;
  }

  /** For a new session, in which the old one's temporary folders are gone. */
  void forgetVariables() {
    changed.clear();
  }

  /**
   * The shell that reads a {@link #script}. The label tells which call a question about a host
   * comes from. Advice takes its hints from the arguments, so they hold the model's text, in ASCII,
   * and no other script. The shell drops them as it starts, or {@code pkill -f} would match it.
   */
  static Command command(String label, String text) {
    String hint = text.length() > MAX_HINT ? text.substring(0, MAX_HINT) + ";" : text;
    return Command.of(
            "/bin/sh", "-c", "eval \"$FENCE_START\"", label, hint.replaceAll("[^\\t\\n -~]", "?"))
        .withEnv("FENCE_START", START);
  }

  static String labelOf(List<String> argv) {
    return argv.get(Math.max(0, argv.size() - 2));
  }

  /**
   * What {@link #command} reads. All but the model's text is one line, so that errors have its line
   * numbers.
   */
  byte[] script(String command, Optional<String> workdir) {
    StringBuilder script = new StringBuilder("set --; ");
    // Scripts use descriptor 9 for their locks, but only bash can name a higher one.
    script.append(
        "__fence_fd=${BASH_VERSION:+20}9; eval \"exec $__fence_fd>&2\"; exec 2>&1 </dev/null; ");
    changed.forEach(
        (name, value) ->
            script
                .append(
                    value
                        .map(text -> "export " + name + "=" + Text.shellWord(text))
                        .orElse("unset " + name))
                .append("; "));
    String enter =
        workdir
            .map(other -> other.startsWith("/") ? cd(other) : cd(directory) + " && " + cd(other))
            .orElse(cd(directory));
    script
        .append("{ ")
        .append(enter)
        .append("; } >/dev/null || { printf ")
        .append(NO_DIRECTORY)
        .append(" >&$__fence_fd; exit 1; }; ");
    // A report gets its end mark only if env ran, which it cannot if a variable is too large.
    script.append(
        "__fence_report() { [ -f /dev/fd/$__fence_fd ] || { command printf '%s\\0' \"$PWD\";");
    script.append(" /usr/bin/env -0 && command printf '\\0'; } >&$__fence_fd; }; ");
    script.append("__fence_end() { set +ex; __fence_report; exit \"$1\"; }; ");
    script.append("__fence_report; trap '{ __fence_end $?; } 2>/dev/null' EXIT; ");
    // A command that sets an exit trap of its own is still reported, unless it also calls exit.
    // It is all one line because an unclosed quote in eval makes bash misread the next.
    script
        .append("eval ")
        .append(Text.shellWord(command))
        .append("; { __fence_end $?; } 2>/dev/null\n");
    return script.toString().getBytes(UTF_8);
  }

  private static String cd(String path) {
    return "CDPATH= cd -- " + word(path);
  }

  /** A name such as {@code ~notes} is an ordinary relative one. */
  static boolean isInHome(String path) {
    return path.equals("~") || path.startsWith("~/");
  }

  /** A path as one word, in which a leading tilde means the shell's home. */
  static String word(String path) {
    return isInHome(path)
        ? "\"$HOME\"" + (path.length() > 1 ? Text.shellWord(path.substring(1)) : "")
        : Text.shellWord(path.startsWith("-") ? "./" + path : path);
  }

  /** Takes in the first report and the last. With fewer than two, the state stays. */
  void update(String reports, boolean keepsDirectory) {
    List<String> whole = new ArrayList<>(List.of(reports.split("\0\0", -1)));
    whole.remove(whole.size() - 1);
    if (whole.size() < 2) {
      return;
    }
    String last = whole.get(whole.size() - 1);
    Map<String, String> before = variables(whole.get(0));
    Map<String, String> after = variables(last);
    before.keySet().stream()
        .filter(name -> !after.containsKey(name))
        .forEach(name -> changed.put(name, Optional.empty()));
    after.forEach(
        (name, value) -> {
          if (!value.equals(before.get(name))) {
            changed.put(name, Optional.of(value));
          }
        });
    if (!keepsDirectory && last.startsWith("/")) {
      directory = last.split("\0", 2)[0];
    }
  }

  private static Map<String, String> variables(String report) {
    Map<String, String> found = new HashMap<>();
    Stream.of(report.split("\0", -1))
        .skip(1)
        .map(entry -> entry.split("=", 2))
        .filter(
            parts ->
                parts.length == 2 && NAME.matcher(parts[0]).matches() && !OWN.contains(parts[0]))
        .forEach(parts -> found.put(parts[0], parts[1]));
    return found;
  }

  /** Where the shell writes its reports. Past the limit, nothing more is kept. */
  static final class Reports extends ByteArrayOutputStream {
    @Override
    public synchronized void write(byte[] bytes, int offset, int length) {
      super.write(bytes, offset, Math.min(length, Math.max(0, MAX_REPORT - count)));
    }
  }
}
