package dev.fence4j.linux;

import dev.fence4j.Command;
import dev.fence4j.FenceException;
import dev.fence4j.Key;
import dev.fence4j.Outcome;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * A host in a JVM of its own, for the tests that change its mounts, user or locale. Its arguments
 * are a backend, a script, and pairs of a rule and its path, number or text.
 */
final class HostMain {
  private HostMain() {}

  static List<String> argv(String classPath, Object... arguments) {
    List<String> argv = new ArrayList<>();
    argv.add(Path.of(System.getProperty("java.home"), "bin/java").toString());
    argv.addAll(List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData"));
    argv.addAll(List.of("-cp", classPath, HostMain.class.getName()));
    List.of(arguments).forEach(argument -> argv.add(argument.toString()));
    return argv;
  }

  public static void main(String[] arguments) throws Exception {
    Policy.Builder policy = Policy.builder();
    for (int i = 2; i < arguments.length; i += 2) {
      Path path = Path.of(arguments[i + 1]).toAbsolutePath();
      switch (arguments[i]) {
        case "write" -> policy.allowWrite(path);
        case "deny-write" -> policy.denyWrite(path);
        case "deny-read" -> policy.denyRead(path);
        case "processes" -> policy.limitProcesses(Integer.parseInt(arguments[i + 1]));
        // The value is in no argument, unless the test puts it there.
        case "key" -> policy.key(Key.of("KEY", "dummy-text" + arguments[i + 1], "api.test"));
        default -> throw new IllegalArgumentException(arguments[i]);
      }
    }
    Command script = Command.of("sh", "-c", arguments[1]).withDirectory(Path.of("/usr"));
    try (Sandbox sandbox = Sandbox.builder().backend(arguments[0]).build()) {
      Outcome outcome = sandbox.run(policy.build(), script);
      System.out.println(outcome.stdout() + "exit " + outcome.exitCode());
      outcome.refusals().forEach(System.out::println);
    } catch (FenceException e) {
      System.out.println(e.getMessage());
    }
  }
}
