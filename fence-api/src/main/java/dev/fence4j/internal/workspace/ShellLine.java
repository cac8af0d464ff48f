package dev.fence4j.internal.workspace;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * Finds the scripts that a line of shell runs. It knows quotes, lists of commands, and the common
 * wrappers and interpreters. What it finds only adds denies.
 */
final class ShellLine {
  /** How sure it is that a word names a script, surest first. */
  enum When {
    /** Only a script can be in this position, so the path is denied even if it does not exist. */
    ALWAYS,
    IT_IS_A_FILE,
    IT_IS_EXECUTABLE
  }

  private static final int MAX_NESTING = 4;
  private static final Pattern HOME = Pattern.compile("\\$HOME\\b|\\$\\{HOME}");
  private static final Pattern TOP_FOLDER =
      Pattern.compile("\\$PWD\\b|\\$\\{PWD}|(\\$\\(|`)(pwd|git rev-parse --show-toplevel)[)`]");
  private static final Pattern INTERPRETER =
      Pattern.compile(
          "\\.|source|(ba|da|k|z|fi|pw)?sh|(python|pypy|perl|ruby|php|lua)[\\d.]*|node(js)?|tsx");
  private static final Pattern SCRIPT_NAME =
      Pattern.compile("(?s).*\\.(\\w*sh|py|pl|rb|php|lua|[cm]?[jt]s)");

  /** A keyword or wrapper that a command follows, or an option, number or variable for one. */
  private static final Pattern BEFORE_PROGRAM =
      Pattern.compile(
          "(?s)[!{]|if|then|elif|else|while|until|do|exec|command|(/usr/bin/)?env|time|nice|nohup"
              + "|sudo|xargs|timeout|npx|-.*|[\\d.]*\\d[smh]?|\\w+=.*");

  /** Programs whose option names a script, or settings that can name one. */
  private static final Set<String> SCRIPT_OPTIONS =
      Set.of("ssh -F", "sed -f", "awk -f", "gawk -f", "jq -f", "make -f", "java -jar");

  private final Map<String, When> scripts = new LinkedHashMap<>();

  /** Where the last {@code cd} led. */
  private String folder = "";

  private ShellLine() {}

  /** The scripts as they are written, with {@code ~} for the home. */
  static Map<String, When> scriptsIn(String line) {
    ShellLine found = new ShellLine();
    found.split(TOP_FOLDER.matcher(HOME.matcher(line).replaceAll("~")).replaceAll("."), 0);
    return found.scripts;
  }

  /** Splits the line and removes quotes as a shell does, but expands nothing. */
  private void split(String line, int nesting) {
    List<String> words = new ArrayList<>();
    StringBuilder word = new StringBuilder();
    boolean redirected = false;
    char quote = 0;
    for (int i = 0; i <= line.length() && nesting <= MAX_NESTING; i++) {
      char next = i < line.length() ? line.charAt(i) : '\n';
      if (quote != '\'' && (next == '`' || line.startsWith("$(", i))) {
        int start = i + (next == '`' ? 1 : 2);
        i = endOfSubstitution(line, start, next == '`' ? '`' : ')');
        split(line.substring(start, i), nesting + 1);
        word.append('$');
        i = Math.min(i, line.length() - 1);
      } else if (i == line.length() || (quote == 0 && " \t\n;&|()<>".indexOf(next) >= 0)) {
        if (!word.isEmpty() && !redirected) {
          words.add(word.toString());
        }
        redirected = next == '<' || next == '>' || (redirected && word.isEmpty());
        word.setLength(0);
        if ("\n;&|()".indexOf(next) >= 0) {
          command(words, nesting);
          words.clear();
        }
      } else if (quote == 0 ? next == '\'' || next == '"' : next == quote) {
        quote = quote == 0 ? next : 0;
      } else {
        word.append(quote == 0 && next == '\\' && i + 1 < line.length() ? line.charAt(++i) : next);
      }
    }
  }

  private static int endOfSubstitution(String line, int start, char closer) {
    int depth = 0;
    for (int i = start; i < line.length(); i++) {
      if (line.charAt(i) == closer && depth-- == 0) {
        return i;
      }
      depth += closer == ')' && line.charAt(i) == '(' ? 1 : 0;
    }
    return line.length();
  }

  private void command(List<String> all, int nesting) {
    List<String> words = all.stream().dropWhile(BEFORE_PROGRAM.asMatchPredicate()).toList();
    if (words.size() == 2 && words.get(0).equals("cd")) {
      folder = inFolder(words.get(1)) + "/";
      return;
    }
    boolean interpreted = false;
    for (int i = 0; i < words.size(); i++) {
      String word = words.get(i);
      String before = i == 0 ? "" : name(words.get(i - 1));
      String program = name(words.get(0));
      if (i > 0 && program.endsWith("sh") && interpreted && before.matches("-[a-z]*c")) {
        split(word, nesting + 1);
        return;
      } else if (word.startsWith("-")) {
        continue;
      }
      // A shell looks for a program with no slash on the PATH.
      if ((i == 0 && word.contains("/"))
          || (i == 1 && interpreted)
          || SCRIPT_OPTIONS.contains(program + " " + before)) {
        add(word, When.ALWAYS);
      } else if (interpreted && SCRIPT_NAME.matcher(word).matches()) {
        add(word, When.IT_IS_A_FILE);
      } else if (i > 0 && word.contains("/")) {
        add(word, When.IT_IS_EXECUTABLE);
      }
      interpreted |= INTERPRETER.matcher(name(word)).matches() && (i == 0 || !word.equals("."));
      interpreted |= i == 1 && word.equals("run");
    }
  }

  private static String name(String path) {
    return path.substring(path.lastIndexOf('/') + 1);
  }

  private String inFolder(String path) {
    return path.startsWith("/") || path.startsWith("~") ? path : folder + path;
  }

  private void add(String word, When when) {
    scripts.merge(inFolder(word), when, (one, other) -> one.compareTo(other) < 0 ? one : other);
  }
}
