package dev.fence4j.config.internal.json;

import java.util.Collection;
import java.util.Comparator;
import java.util.Locale;
import java.util.regex.Pattern;

/** Finds the word that the user probably meant. */
public final class Spelling {
  private static final Pattern JOINS = Pattern.compile("[-_\\s]");
  private static final int LONGEST_COMPARED = 40;

  private Spelling() {}

  public static String plain(String word) {
    return JOINS.matcher(word.toLowerCase(Locale.ROOT)).replaceAll("");
  }

  static String suggest(String word, Collection<String> known) {
    String typed = plain(word.substring(0, Math.min(word.length(), LONGEST_COMPARED)));
    return known.stream()
        .min(Comparator.comparingInt(candidate -> distance(typed, plain(candidate))))
        .filter(nearest -> distance(typed, plain(nearest)) <= Math.max(2, typed.length() / 3))
        .map(nearest -> "did you mean \"" + nearest + "\"?")
        .orElseGet(() -> "use one of " + String.join(", ", known));
  }

  /** The Levenshtein distance. */
  private static int distance(String from, String to) {
    int[] row = new int[to.length() + 1];
    for (int j = 0; j < row.length; j++) {
      row[j] = j;
    }
    for (int i = 0; i < from.length(); i++) {
      int diagonal = row[0]++;
      for (int j = 1; j < row.length; j++) {
        int replaced = diagonal + (from.charAt(i) == to.charAt(j - 1) ? 0 : 1);
        diagonal = row[j];
        row[j] = Math.min(replaced, Math.min(row[j], row[j - 1]) + 1);
      }
    }
    return row[to.length()];
  }
}
