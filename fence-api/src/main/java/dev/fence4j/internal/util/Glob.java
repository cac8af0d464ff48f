package dev.fence4j.internal.util;

import java.nio.file.FileSystems;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;

/**
 * One alternative of a glob in the JDK's syntax, split into the folder that it spells out and the
 * rest. {@code glob.c} matches the rest in the same way. Immutable.
 *
 * <p>The JDK's own matcher would not do: it passes over a name with a line break, can take
 * exponential time, and cannot tell whether a folder is worth entering.
 */
public final class Glob {
  /** {@code glob.c} has room for this many steps. */
  private static final int MAX_LENGTH = 1_000;

  private static final int MAX_ALTERNATIVES = 256;

  private static final Pattern TOKEN = Pattern.compile("(?s)\\\\.|\\[[^]]*]|\\*\\*?|.");
  private static final Pattern UNEXPANDED = Pattern.compile("(~[\\w.-]*|\\$\\w+)/");

  /** Stands for any number of folders, and so also for none. */
  private static final String FOLDERS = "**/";

  private final String folder;

  /** Each is a wildcard, a class, or one character, which may be escaped. */
  private final List<String> steps;

  private final String textInName;

  private Glob(List<String> all) {
    int start = 0;
    for (int i = 0; i < all.size() && isLiteral(all.get(i)); i++) {
      start = all.get(i).equals("/") ? i + 1 : start;
    }
    folder = unescaped(all.subList(0, start));
    steps = List.copyOf(all.subList(start, all.size()));
    textInName = longestTextInName(steps);
  }

  /**
   * Returns one glob for each choice among the braces.
   *
   * @throws IllegalArgumentException if it is malformed, or could never match a real path
   */
  public static List<Glob> parse(String glob) {
    if (glob.length() > MAX_LENGTH) {
      throw invalid(glob, "use at most " + MAX_LENGTH + " characters");
    }
    try {
      var unused = FileSystems.getDefault().getPathMatcher("glob:" + glob);
    } catch (PatternSyntaxException e) {
      throw invalid(glob, e.getDescription() + "; put a backslash before a literal \\, [ or {");
    }
    List<Glob> alternatives = new ArrayList<>();
    for (List<String> tokens : expand(glob)) {
      check(glob, String.join("", tokens));
      alternatives.add(new Glob(joinStars(tokens)));
    }
    return alternatives;
  }

  private static List<List<String>> expand(String glob) {
    List<List<String>> done = new ArrayList<>();
    List<List<String>> beforeGroup = List.of();
    List<List<String>> current = List.of(new ArrayList<>());
    for (Matcher next = TOKEN.matcher(glob); next.find(); ) {
      String token = next.group();
      boolean inGroup = !beforeGroup.isEmpty();
      if (token.equals("{")) {
        beforeGroup = current;
        current = copy(beforeGroup);
      } else if (inGroup && (token.equals(",") || token.equals("}"))) {
        done.addAll(current);
        if (done.size() > MAX_ALTERNATIVES) {
          throw invalid(glob, "its braces give over " + MAX_ALTERNATIVES + " choices; split it");
        }
        current = copy(token.equals(",") ? beforeGroup : done);
        if (token.equals("}")) {
          beforeGroup = List.of();
          done.clear();
        }
      } else if (token.equals("[]") || token.equals("[!]")) {
        throw invalid(glob, "a class is empty; write a literal ] outside the brackets");
      } else {
        String step = token.matches("\\\\[/.]") ? token.substring(1) : token;
        current.forEach(tokens -> tokens.add(step));
      }
    }
    return current;
  }

  private static List<List<String>> copy(List<List<String>> lists) {
    return lists.stream().<List<String>>map(ArrayList::new).toList();
  }

  /** Each of these would match nothing, and so silently deny nothing. */
  private static void check(String glob, String choice) {
    String names = choice.startsWith("/") ? choice + "/" : "/" + choice + "/";
    if (choice.isEmpty() || choice.indexOf('\0') >= 0) {
      throw invalid(glob, "give a glob such as \"**/.env\"");
    } else if (choice.endsWith("/") || names.contains("//")) {
      throw invalid(glob, "leave out the extra slash; a folder that matches is denied whole");
    } else if (names.contains("/./") || names.contains("/../")) {
      throw invalid(glob, "leave out \".\" and \"..\"; it starts at the top of each grant");
    } else if (UNEXPANDED.matcher(choice).lookingAt() || glob.startsWith("${")) {
      throw invalid(glob, "no shell has expanded it; give the full path");
    } else if (choice.startsWith("!")) {
      throw invalid(glob, "give it as an exception of another pattern, or write \\! for a name");
    }
  }

  private static IllegalArgumentException invalid(String glob, String remedy) {
    return new IllegalArgumentException("Invalid pattern " + Text.quoted(glob) + ": " + remedy);
  }

  private static List<String> joinStars(List<String> tokens) {
    List<String> steps = new ArrayList<>();
    for (String token : tokens) {
      int last = steps.size() - 1;
      String previous = last < 0 ? "" : steps.get(last);
      if (isStar(token) && isStar(previous)) {
        steps.set(last, token.equals("**") ? token : previous);
      } else if (token.equals("/")
          && previous.equals("**")
          && (last == 0 || steps.get(last - 1).endsWith("/"))) {
        steps.set(last, FOLDERS);
      } else {
        steps.add(token);
      }
    }
    return steps;
  }

  private static boolean isStar(String step) {
    return step.equals("*") || step.equals("**");
  }

  private static boolean isLiteral(String step) {
    return "*?[".indexOf(step.charAt(0)) < 0;
  }

  private static String unescaped(List<String> literals) {
    StringBuilder text = new StringBuilder();
    literals.forEach(step -> text.append(step, step.startsWith("\\") ? 1 : 0, step.length()));
    return text.toString();
  }

  /** The folders before the first wildcard or the last name. It is empty, or ends in a slash. */
  public String folder() {
    return folder;
  }

  /** What follows {@link #folder}. The methods below take paths that are relative to that. */
  public String rest() {
    return String.join("", steps);
  }

  /** Text that the last name of every match contains, so that most names need no matching. */
  public String textInName() {
    return textInName;
  }

  private static String longestTextInName(List<String> steps) {
    String longest = "";
    int start = 0;
    for (int i = 0; i <= steps.size(); i++) {
      String step = i < steps.size() ? steps.get(i) : "*";
      if (!isLiteral(step) || step.equals("/")) {
        String text = unescaped(steps.subList(start, i));
        boolean mayEndName = step.equals("/") || step.startsWith("**");
        longest = mayEndName ? "" : text.length() > longest.length() ? text : longest;
        start = i + 1;
      }
    }
    return longest;
  }

  /** Whether all that is beneath a match matches too. */
  public boolean isOpenEnded() {
    return steps.get(steps.size() - 1).equals("**");
  }

  public boolean matches(String path) {
    return path.indexOf(textInName, path.lastIndexOf('/') + 1) >= 0
        && stepsAfter(path).get(steps.size());
  }

  /** Whether a path that starts with this text could match. */
  public boolean mayMatchAfter(String start) {
    return steps.get(0).startsWith("**") || !stepsAfter(start).isEmpty();
  }

  /** Whether every path that starts with this text matches. */
  public boolean matchesAllAfter(String start) {
    return isOpenEnded() && stepsAfter(start).get(steps.size() - 1);
  }

  /** Follows every reading at once, so the time is at most the product of the two lengths. */
  private BitSet stepsAfter(String text) {
    BitSet live = new BitSet();
    enter(live, 0);
    for (int at = 0; at < text.length() && !live.isEmpty(); at = text.offsetByCodePoints(at, 1)) {
      int character = text.codePointAt(at);
      BitSet next = new BitSet();
      for (int i = live.nextSetBit(0); i >= 0 && i < steps.size(); i = live.nextSetBit(i + 1)) {
        String step = steps.get(i);
        if (step.charAt(0) != '*') {
          if (accepts(step, character)) {
            enter(next, i + 1);
          }
        } else if (character != '/' && step.equals(FOLDERS)) {
          next.set(i);
        } else if (character != '/' || step.length() > 1) {
          enter(next, i);
        }
      }
      live = next;
    }
    return live;
  }

  /** A star may stand for nothing, so the step after it is live too. */
  private void enter(BitSet live, int step) {
    live.set(step);
    if (step < steps.size() && steps.get(step).charAt(0) == '*') {
      enter(live, step + 1);
    }
  }

  private static boolean accepts(String step, int character) {
    return switch (step.charAt(0)) {
      case '?' -> character != '/';
      case '[' -> character != '/' && isInClass(step, character);
      default -> character == step.codePointBefore(step.length());
    };
  }

  private static boolean isInClass(String step, int character) {
    boolean negated = step.charAt(1) == '!';
    int[] members = step.substring(negated ? 2 : 1, step.length() - 1).codePoints().toArray();
    for (int i = 0; i < members.length; i++) {
      int low = members[i];
      i += i + 2 < members.length && members[i + 1] == '-' ? 2 : 0;
      if (low <= character && character <= members[i]) {
        return !negated;
      }
    }
    return negated;
  }
}
