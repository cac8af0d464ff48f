package dev.fence4j.seatbelt;

import dev.fence4j.Command;
import dev.fence4j.FenceException;
import dev.fence4j.Guarantee;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import dev.fence4j.seatbelt.sbpl.Evaluator;
import dev.fence4j.spi.CheckRequest;
import dev.fence4j.spi.Fence;
import dev.fence4j.spi.Mechanism;
import dev.fence4j.spi.WrapRequest;
import dev.fence4j.spi.Wrapping;
import java.io.IOException;
import java.lang.reflect.Proxy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Has the core resolve policies over a temporary folder, and hands out what a backend is given. */
final class Requests implements AutoCloseable {
  final Path root;
  final Path home;
  private final Sandbox sandbox;
  private WrapRequest last;

  Requests() throws IOException {
    root = Files.createTempDirectory(Path.of("/tmp"), "seatbelt").toRealPath();
    home = Files.createDirectory(root.resolve("home"));
    sandbox =
        Sandbox.builder()
            .backend(new Recorder())
            .hostEnvironment(Map.of("HOME", home.toString(), "PATH", home + "/bin:/usr/bin:/bin"))
            .build();
  }

  Path folder(String name) throws IOException {
    return Files.createDirectories(root.resolve(name));
  }

  WrapRequest of(Policy.Builder policy) throws FenceException {
    sandbox.plan(policy.build(), Command.of("true").withDirectory(Path.of("/")));
    return last;
  }

  Evaluator profile(Seatbelt.Builder backend, Policy.Builder policy) throws FenceException {
    return read(backend.build().render(of(policy)));
  }

  static Evaluator read(Profile profile) {
    return new Evaluator(profile.text(), profile.parameters());
  }

  /** An object that gives these answers, by method name, and asks {@code base} for the rest. */
  static <T> T answering(Class<T> type, T base, Map<String, ?> answers) {
    return type.cast(
        Proxy.newProxyInstance(
            type.getClassLoader(),
            new Class<?>[] {type},
            (proxy, method, arguments) ->
                answers.containsKey(method.getName())
                    ? answers.get(method.getName())
                    : method.invoke(base, arguments)));
  }

  static void delete(Path folder) throws IOException {
    new ProcessBuilder("rm", "-rf", folder.toString()).start().onExit().join();
  }

  @Override
  public void close() throws IOException {
    sandbox.close();
    delete(root);
  }

  private final class Recorder implements Fence {
    @Override
    public String id() {
      return "recorder";
    }

    @Override
    public Mechanism check(CheckRequest request) {
      return Mechanism.ABSENT;
    }

    @Override
    public Set<Guarantee> guarantees(Mechanism mechanism) {
      return Set.copyOf(Guarantee.known());
    }

    @Override
    public Wrapping wrap(WrapRequest request) {
      last = request;
      return Wrapping.builder(List.of("/usr/bin/true")).build();
    }

    @Override
    public boolean enforces() {
      return false;
    }
  }
}
