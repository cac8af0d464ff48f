package dev.fence4j.seatbelt;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;

/**
 * A condition of a rule. Only {@link Text} and {@link Regex} hold what a user wrote, and {@link
 * Printer} writes both as strings.
 */
sealed interface Filter {
  /** Whether it matches the target of a log message. Monitor's verdicts are computed with this. */
  boolean matches(String target);

  /** The word that a profile has for a constant. */
  static String keyword(Enum<?> constant) {
    return constant.name().toLowerCase(Locale.ROOT).replace('_', '-');
  }

  /** What a string is compared with. */
  enum Kind {
    LITERAL,
    SUBPATH,
    EXTENSION,
    GLOBAL_NAME,
    SYSCTL_NAME,
    SYSCTL_NAME_PREFIX,
    IOKIT_REGISTRY_ENTRY_CLASS
  }

  /** Which end of a connection is meant. */
  enum Side {
    LOCAL,
    REMOTE
  }

  record Text(Kind kind, String value) implements Filter {
    @Override
    public boolean matches(String target) {
      if (kind == Kind.EXTENSION) {
        // The log does not say which sandbox extensions a process holds.
        return true;
      }
      int length = value.length();
      if (!target.regionMatches(true, 0, value, 0, length)) {
        return false;
      }
      return target.length() == length
          || kind == Kind.SYSCTL_NAME_PREFIX
          || (kind == Kind.SUBPATH && (length == 1 || target.charAt(length) == '/'));
    }
  }

  record Regex(Pattern pattern) implements Filter {
    static Regex of(String regex) {
      return new Regex(Pattern.compile(regex, Pattern.DOTALL));
    }

    @Override
    public boolean matches(String target) {
      return pattern.matcher(target).matches();
    }
  }

  /** A filter on the system's own constants, which only the baseline uses. */
  record Constant(String keyword, List<String> symbols) implements Filter {
    /** The log does not give these values, so the filter is taken to hold. */
    @Override
    public boolean matches(String target) {
      return true;
    }
  }

  /** Seatbelt knows two hosts: {@code localhost}, which is any address of this Mac, and all. */
  record Address(Side side, boolean tcpOnly, boolean anyHost, int port) implements Filter {
    static final int ANY_PORT = -1;

    /** The log may write {@code *} for the host, which then cannot be told from this Mac. */
    private static final Pattern THIS_MAC =
        Pattern.compile("\\*|localhost|127\\.[0-9.]+|\\[?::1]?");

    @Override
    public boolean matches(String target) {
      String start = keyword(side) + ":";
      int colon = target.lastIndexOf(':');
      return target.startsWith(start)
          && colon >= start.length()
          && (anyHost || THIS_MAC.matcher(target.substring(start.length(), colon)).matches())
          && (port == ANY_PORT || target.endsWith(":" + port));
    }
  }

  record UnixSocket(Side side, Filter path) implements Filter {
    @Override
    public boolean matches(String target) {
      return path.matches(target);
    }
  }

  record All(List<Filter> parts) implements Filter {
    @Override
    public boolean matches(String target) {
      return parts.stream().allMatch(part -> part.matches(target));
    }
  }

  record Not(Filter part) implements Filter {
    @Override
    public boolean matches(String target) {
      return !part.matches(target);
    }
  }

  /** This filter, except where one of the holes matches. */
  default Filter except(List<Filter> holes) {
    List<Filter> parts = new ArrayList<>(List.of(this));
    holes.forEach(hole -> parts.add(new Not(hole)));
    return holes.isEmpty() ? this : new All(parts);
  }
}
