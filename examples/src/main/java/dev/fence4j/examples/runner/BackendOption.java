package dev.fence4j.examples.runner;

import dev.fence4j.Sandbox;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The choice of backend. */
final class BackendOption {
  @Option(names = "--backend", paramLabel = "ID", description = "Use this backend and no other.")
  @Nullable String id;

  Sandbox.Builder sandbox() {
    return id == null ? Sandbox.builder() : Sandbox.builder().backend(id);
  }
}
