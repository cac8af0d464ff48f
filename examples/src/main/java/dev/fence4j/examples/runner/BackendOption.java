package dev.fence4j.examples.runner;

import dev.fence4j.Sandbox;
import dev.fence4j.docker.Docker;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The choice of backend. */
final class BackendOption {
  @Option(names = "--backend", paramLabel = "ID", description = "Use this backend and no other.")
  @Nullable String id;

  @Option(names = "--image", paramLabel = "NAME", description = "Use docker, with this image.")
  @Nullable String image;

  Sandbox.Builder sandbox() {
    if (image != null) {
      if (id != null && !id.equals("docker")) {
        throw new IllegalArgumentException("--image is for docker: leave out --backend " + id);
      }
      return Sandbox.builder().backend(Docker.builder().image(image).build());
    }
    return id == null ? Sandbox.builder() : Sandbox.builder().backend(id);
  }
}
