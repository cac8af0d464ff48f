package dev.fence4j.testkit;

import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assertions.fail;
import static org.junit.jupiter.api.Assumptions.abort;

import dev.fence4j.internal.host.Programs;
import java.net.URISyntaxException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;

/** What the contract needs from the machine that it runs on. */
final class Machine {
  /** How long any wait may take. Only a failing case waits it out. */
  static final Duration TIMEOUT = Duration.ofSeconds(Long.getLong("fence.timeoutSeconds", 60));

  static final Path JAVA_HOME = Path.of(System.getProperty("java.home"));
  static final String SEARCH_PATH = System.getenv().getOrDefault("PATH", "/usr/bin:/bin");

  private Machine() {}

  /** Ends the case as a named skip, or as a failure where everything is required. */
  static RuntimeException lacks(String what) {
    String message = "This machine lacks " + what;
    return Boolean.getBoolean("fence.required")
        ? fail(message + " (fence.required is true)")
        : abort(message);
  }

  static String tool(String name) {
    return firstIn(SEARCH_PATH, name);
  }

  /** Prefers the system's, since a version manager's shim needs the real home. */
  static String python() {
    return firstIn("/usr/bin:" + SEARCH_PATH, "python3");
  }

  private static String firstIn(String searchPath, String name) {
    return Programs.onPath(name, searchPath)
        .orElseThrow(() -> lacks(name + " on its PATH"))
        .toString();
  }

  /** The start of an argv for a JVM that lives for a moment. */
  static List<String> java() {
    return List.of(
        JAVA_HOME.resolve("bin/java").toString(), "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC");
  }

  /** The jar that holds a class of the tests' class path. */
  static Path jarOf(String className) throws URISyntaxException {
    try {
      Class<?> type =
          Class.forName(className, false, Thread.currentThread().getContextClassLoader());
      return Path.of(type.getProtectionDomain().getCodeSource().getLocation().toURI());
    } catch (ClassNotFoundException e) {
      throw lacks(className + " on the tests' class path");
    }
  }

  /** Without this the JVM can neither name a file with accents nor pass one as an argument. */
  static void needUnicode() {
    if (!"UTF-8".equals(System.getProperty("sun.jnu.encoding"))) {
      throw lacks("a UTF-8 locale");
    }
  }

  /** The command lines that hold {@code text}. A zombie has none. */
  static List<String> processesNaming(String text) {
    return ProcessHandle.allProcesses()
        .flatMap(process -> process.info().commandLine().stream())
        .filter(line -> line.contains(text))
        .toList();
  }

  static void await(String what, Callable<Boolean> condition) throws Exception {
    long start = System.nanoTime();
    while (!condition.call()) {
      assertTrue(System.nanoTime() - start < TIMEOUT.toNanos(), "Timed out waiting until " + what);
      Thread.sleep(20);
    }
  }

  static int awaitExit(Process process) throws InterruptedException {
    assertTrue(process.waitFor(TIMEOUT.toSeconds(), TimeUnit.SECONDS), "The process did not end");
    return process.exitValue();
  }
}
