package dev.fence4j.examples.runner;

import dev.fence4j.Sandbox;
import dev.fence4j.config.Layers;
import dev.fence4j.docker.Docker;
import dev.fence4j.kubernetes.Kubernetes;
import dev.fence4j.seatbelt.Seatbelt;
import dev.fence4j.spi.Fence;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The choice of backend. */
final class BackendOption {
  @Option(names = "--backend", paramLabel = "ID", description = "Use this backend and no other.")
  @Nullable String id;

  @Option(
      names = "--image",
      paramLabel = "NAME",
      description = "Use docker, or kubernetes if it is named, with this image.")
  @Nullable String image;

  @Option(
      names = "--namespace",
      paramLabel = "NAME",
      description = "For kubernetes: make the pods there.")
  @Nullable String namespace;

  @Option(
      names = "--local-servers",
      description = "On macOS: let it listen, as Gradle must. Opens every port of this Mac.")
  boolean localServers;

  @Option(
      names = "--trust-service",
      description = "On macOS: let it verify TLS through the system, which can bypass the proxy.")
  boolean trustService;

  /** For trying the backends themselves, whatever the machine's file says. */
  Sandbox.Builder sandbox() {
    Sandbox.Builder sandbox = Sandbox.builder();
    choose(sandbox::backend, sandbox::backend);
    return sandbox;
  }

  /** For the user's own commands, which obey the machine's file. */
  Layers.Builder layers() {
    Layers.Builder layers = Layers.builder().notices(Messages::print);
    choose(layers::backend, layers::backend);
    return layers;
  }

  private void choose(Consumer<String> byName, Consumer<Fence> byInstance) {
    if ("kubernetes".equals(id)) {
      Kubernetes.Builder kubernetes = Kubernetes.builder();
      Optional.ofNullable(image).ifPresent(kubernetes::image);
      Optional.ofNullable(namespace).ifPresent(kubernetes::namespace);
      byInstance.accept(kubernetes.build());
    } else if (namespace != null) {
      throw new IllegalArgumentException("--namespace is for kubernetes: add --backend kubernetes");
    } else if (image != null) {
      if (id != null && !id.equals("docker")) {
        throw new IllegalArgumentException(
            "--image is for docker and kubernetes: leave out --backend " + Messages.shellWord(id));
      }
      byInstance.accept(Docker.builder().image(image).build());
    } else if ((localServers || trustService) && isSeatbelt()) {
      Seatbelt.Builder seatbelt = Seatbelt.builder();
      if (localServers) {
        seatbelt.allowLocalServers();
      }
      if (trustService) {
        seatbelt.allowTrustService();
      }
      byInstance.accept(seatbelt.build());
    } else if (id != null) {
      byName.accept(id);
    }
  }

  /** On other systems Seatbelt's options are ignored, so one command line works everywhere. */
  private boolean isSeatbelt() {
    Seatbelt seatbelt = new Seatbelt();
    return id == null ? seatbelt.suitsThisSystem() : id.equals(seatbelt.id());
  }
}
