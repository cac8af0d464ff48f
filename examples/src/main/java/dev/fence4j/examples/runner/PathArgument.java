package dev.fence4j.examples.runner;

import dev.fence4j.internal.host.FileNames;
import dev.fence4j.internal.util.Text;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import picocli.CommandLine.TypeConversionException;

/**
 * Reads every path on the command line. A shell leaves {@code --deny-read=~/notes} as it is, and a
 * deny on a folder named {@code ~} would cover nothing.
 */
final class PathArgument {
  private static final Pattern HOME = Pattern.compile("(?s)(?:~|\\$HOME|\\$\\{HOME})(/.*)?");

  /** A name that starts as a variable does, unless {@code ./} stands before it. */
  private static final Pattern VARIABLE =
      Pattern.compile("(?:^|(?<=/)(?<!(?:^|/)\\./))\\$[A-Za-z_{(][^/]*");

  private PathArgument() {}

  static Path parse(String argument) {
    // The JVM puts this character for each byte that it cannot decode.
    if (argument.contains("\uFFFD") || !FileNames.charset().newEncoder().canEncode(argument)) {
      throw refusal(
          argument,
          "is not text in this locale's encoding",
          "run in a UTF-8 locale (LC_ALL=C.UTF-8), or name a folder above it");
    }
    Matcher inHome = HOME.matcher(argument);
    String text = inHome.matches() ? home(argument) + inHome.replaceFirst("$1") : argument;
    if (text.startsWith("~")) {
      throw refusal(
          argument,
          "starts with ~, and only ~ and ~/ expand",
          "write the whole path, or put ./ before a name that starts with ~");
    }
    for (Matcher variable = VARIABLE.matcher(text); variable.find(); ) {
      if (!Files.exists(Path.of(text.substring(0, variable.end())), LinkOption.NOFOLLOW_LINKS)) {
        throw refusal(
            argument,
            "holds a variable that no shell expanded",
            "write the whole path, or put ./ before a name that starts with $");
      }
    }
    return Path.of(text);
  }

  private static String home(String argument) {
    return Stream.of(System.getenv("HOME"), System.getProperty("user.home"))
        .filter(home -> home != null && home.startsWith("/"))
        .findFirst()
        .orElseThrow(() -> refusal(argument, "is in the home, and there is none", "set HOME"));
  }

  private static TypeConversionException refusal(String argument, String problem, String remedy) {
    return new TypeConversionException(Text.quoted(argument) + " " + problem + "; " + remedy);
  }
}
