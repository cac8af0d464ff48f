import org.jspecify.annotations.NullMarked;

/** The backend {@code kubernetes}. */
@NullMarked
module dev.fence4j.kubernetes {
  requires transitive dev.fence4j;
  requires dev.fence4j.launcher;
  requires dev.fence4j.undo;
  requires io.fabric8.kubernetes.client.jdkhttp;
  requires java.net.http;
  requires kubernetes.client.api;
  requires kubernetes.model.common;
  requires kubernetes.model.core;

  exports dev.fence4j.kubernetes;

  provides dev.fence4j.spi.Fence with
      dev.fence4j.kubernetes.Kubernetes;
}
