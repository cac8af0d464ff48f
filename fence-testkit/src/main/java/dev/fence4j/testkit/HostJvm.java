package dev.fence4j.testkit;

import dev.fence4j.Command;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import java.io.File;
import java.lang.reflect.Constructor;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A host in a JVM of its own, for the cases that kill it or read its real environment. It runs one
 * fenced {@code sh} on its own standard streams.
 */
final class HostJvm {
  /** The system property that has the shell run in a session. */
  static final String IN_SESSION = "fence.hostUsesSession";

  private HostJvm() {}

  /**
   * The argv that starts one, whose shell may write {@code folder} but not {@code denied}. A
   * checkout is a workspace.
   */
  static List<String> argv(FenceContract contract, Path userHome, Path folder, Path... denied) {
    List<String> argv = new ArrayList<>(Machine.java());
    // A backend's tests may be told where its mechanism is by such a property.
    System.getProperties().stringPropertyNames().stream()
        .filter(name -> name.startsWith("fence."))
        .forEach(name -> argv.add("-D" + name + "=" + System.getProperty(name)));
    String classPath =
        Stream.of("jdk.module.path", "java.class.path")
            .flatMap(name -> Stream.of(System.getProperty(name, "").split(File.pathSeparator)))
            .filter(entry -> !entry.isEmpty())
            .map(entry -> Path.of(entry).toAbsolutePath().toString())
            .collect(Collectors.joining(File.pathSeparator));
    argv.addAll(List.of("-Duser.home=" + userHome, "-cp", classPath, HostJvm.class.getName()));
    argv.addAll(List.of(contract.getClass().getName(), folder.toString()));
    Stream.of(denied).map(Path::toString).forEach(argv::add);
    return argv;
  }

  public static void main(String[] args) throws Exception {
    Constructor<? extends FenceContract> constructor =
        Class.forName(args[0]).asSubclass(FenceContract.class).getDeclaredConstructor();
    constructor.setAccessible(true);
    Path folder = Path.of(args[1]);
    boolean isCheckout = Files.exists(folder.resolve(".git"));
    Policy.Builder policy =
        isCheckout ? Cases.tolerant().workspace(folder) : Cases.tolerant().allowWrite(folder);
    Stream.of(args).skip(2).map(Path::of).forEach(policy::denyWrite);
    Command shell = Command.of("/bin/sh").withDirectory(folder).inheritIO();
    int status;
    try (Sandbox sandbox = Sandbox.builder().backend(constructor.newInstance().fence()).build()) {
      status =
          (Boolean.getBoolean(IN_SESSION)
                  ? sandbox.openSession(policy.build(), shell).run(shell)
                  : sandbox.run(policy.build(), shell))
              .exitCode();
    }
    System.exit(status);
  }
}
