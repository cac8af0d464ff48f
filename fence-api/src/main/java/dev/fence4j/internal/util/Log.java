package dev.fence4j.internal.util;

import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The library's log. Each line is made printable, because a child chooses much of the text. Pass no
 * variable's value and no generated file's content: they may hold secrets.
 */
public final class Log {
  private static final Logger LOGGER = LoggerFactory.getLogger("dev.fence4j");

  private Log() {}

  public static void warn(String message) {
    LOGGER.warn(Text.printable(message));
  }

  public static void warn(String message, Throwable cause) {
    LOGGER.warn(Text.printable(message), cause);
  }

  public static boolean isDebug() {
    return LOGGER.isDebugEnabled();
  }

  /** Logs the parts, joined by spaces. They become text only if DEBUG is on. */
  public static void debug(Object... parts) {
    if (isDebug()) {
      LOGGER.debug(
          Text.printable(Stream.of(parts).map(String::valueOf).collect(Collectors.joining(" "))));
    }
  }
}
