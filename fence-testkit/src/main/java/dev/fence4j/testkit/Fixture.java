package dev.fence4j.testkit;

import dev.fence4j.Check;
import dev.fence4j.FenceException;
import dev.fence4j.Sandbox;
import dev.fence4j.internal.spi.ProxyProvider;
import dev.fence4j.internal.util.Trees;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * A folder and a checked sandbox whose home lies in it. Cases use it in turn, because on a slow
 * backend the check and its trial cost more than most cases do.
 */
final class Fixture implements AutoCloseable {
  final FenceContract contract;
  final Path root;
  final Sandbox sandbox;
  final Check check;

  Fixture(FenceContract contract) throws IOException {
    this.contract = contract;
    // A backend that mounts hides /tmp, where a refusal would therefore prove little.
    root = Files.createTempDirectory(Path.of("/var/tmp"), "fence-case-").toRealPath();
    try {
      reset();
      sandbox = builder().build();
    } catch (IOException | RuntimeException e) {
      Trees.delete(root);
      throw e;
    }
    check = sandbox.check().get(0);
  }

  /** Leaves nothing of the last case. */
  void reset() throws IOException {
    Tree.empty(root);
    for (String name : List.of("work", "outside", "home")) {
      Files.createDirectory(root.resolve(name));
    }
  }

  Map<String, String> hostEnvironment() {
    Map<String, String> variables = new HashMap<>();
    variables.put("PATH", Machine.SEARCH_PATH);
    variables.put("HOME", root.resolve("home").toString());
    variables.put(Cases.SECRET_NAME, Cases.SECRET);
    // Python and a second JVM choose the encoding of file names by these.
    for (String name : List.of("LANG", "LC_ALL", "LC_CTYPE")) {
      Optional.ofNullable(System.getenv(name)).ifPresent(value -> variables.put(name, value));
    }
    return variables;
  }

  Sandbox.Builder builder() {
    return Sandbox.builder()
        .backend(contract.fence())
        .hostEnvironment(hostEnvironment())
        .egress((ProxyProvider) Origin::openProxy);
  }

  void needUsableBackend() {
    if (check.failure().isPresent()) {
      FenceException failure = check.failure().get();
      // A backend that runs and does not enforce is a failure, not a skip.
      if (failure.code().equals(FenceException.TRIAL_FAILED)) {
        throw new AssertionError(failure.getMessage(), failure);
      }
      throw Machine.lacks("a usable " + check.backend() + ": " + failure.getMessage());
    }
  }

  @Override
  public void close() throws IOException {
    sandbox.close();
    Trees.delete(root);
  }
}
