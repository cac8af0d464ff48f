package dev.fence4j.internal.files;

import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * Finds the scripts that a line of shell runs. It knows quotes, lists of commands, and the common
 * wrappers and interpreters. What it finds only adds denies.
 */
final class ShellLine {
  private static final int MAX_NESTING = 4;
  private static final Pattern HOME = Pattern.compile("\\$HOME\\b|\\$\\{HOME}");
  private static final Pattern TOP_FOLDER =
      Pattern.compile("\\$PWD\\b|\\$\\{PWD}|(\\$\\(|`)(pwd|git rev-parse --show-toplevel)[)`]");
  private static final Pattern ASSIGNMENT = Pattern.compile("(?s)\\w+=.*");
  private static final Pattern INTERPRETER =
      Pattern.compile(
          "\\.|source|(ba|da|k|z|fi|pw)?sh|(python|pypy|perl|ruby|php|lua)[\\d.]*|node(js)?|tsx"
              + "|deno|bun|uv|go|java|groovy|Rscript");

  /** Each is followed by a command. */
  private static final Set<String> PREFIXES =
      Set.of(
          "!", "{", "if", "then", "elif", "else", "while", "until", "do", "exec", "command", "env",
          "time", "nice", "nohup", "sudo", "xargs", "timeout", "npx");

  /** Programs whose option names a script, or settings that can name one. */
  private static final Set<String> SCRIPT_OPTIONS =
      Set.of("ssh -F", "sed -f", "awk -f", "gawk -f", "jq -f", "make -f", "java -jar");

  private final Set<String> scripts = new LinkedHashSet<>();

  private ShellLine() {}

  /** Each as it is written, with {@code ~} for the home. */
  static Set<String> scriptsIn(String line) {
    ShellLine found = new ShellLine();
    found.split(TOP_FOLDER.matcher(HOME.matcher(line).replaceAll("~")).replaceAll("."), 0);
    return found.scripts;
  }

  /** As a shell splits the line and removes quotes, with nothing expanded. */
  private void split(String line, int nesting) {
    List<String> words = new ArrayList<>();
    StringBuilder word = new StringBuilder();
    char quote = 0;
    for (int i = 0; i <= line.length(); i++) {
      char next = i < line.length() ? line.charAt(i) : '\n';
      if (i == line.length() || (quote == 0 && " \t\n;&|()`<>".indexOf(next) >= 0)) {
        if (!word.isEmpty()) {
          words.add(word.toString());
          word.setLength(0);
        }
        if (next == '<' || next == '>') {
          words.add("<>");
        } else if (next != ' ' && next != '\t') {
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

  private void command(List<String> words, int nesting) {
    int at = 0;
    while (at < words.size() && comesBeforeProgram(words.get(at))) {
      at += words.get(at).equals("<>") ? 2 : 1;
    }
    if (at >= words.size()) {
      return;
    }
    String program = words.get(at);
    // A shell looks for a word with no slash on the PATH.
    if (program.contains("/")) {
      scripts.add(program);
    }
    String name = program.substring(program.lastIndexOf('/') + 1);
    List<String> arguments = words.subList(at + 1, words.size());
    for (int i = 1; i < arguments.size(); i++) {
      if (SCRIPT_OPTIONS.contains(name + " " + arguments.get(i - 1))) {
        scripts.add(arguments.get(i));
      }
    }
    if (INTERPRETER.matcher(name).matches()) {
      interpreted(name, arguments, nesting);
    }
  }

  private static boolean comesBeforeProgram(String word) {
    return PREFIXES.contains(word)
        || word.equals("<>")
        || word.equals("/usr/bin/env")
        || word.startsWith("-")
        || word.matches("[\\d.]+\\d[smh]?|\\d[smh]?")
        || ASSIGNMENT.matcher(word).matches();
  }

  private void interpreted(String interpreter, List<String> arguments, int nesting) {
    boolean isShell = interpreter.endsWith("sh");
    for (int i = 0; i < arguments.size(); i++) {
      String word = arguments.get(i);
      if (word.matches(isShell ? "-[a-z]*c" : "-[a-zA-Z]*[cemE]|--eval")) {
        // The next word is code, and no file's name.
        if (isShell && i + 1 < arguments.size() && nesting < MAX_NESTING) {
          split(arguments.get(i + 1), nesting + 1);
        }
        return;
      } else if (!word.matches("(?s)-.*|<>|run|python")) {
        scripts.add(word);
        return;
      }
    }
  }
}
