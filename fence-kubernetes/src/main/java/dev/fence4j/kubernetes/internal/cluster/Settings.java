package dev.fence4j.kubernetes.internal.cluster;

import java.util.List;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.time.Duration;

/**
 * What the backend's builder was given.
 *
 * @param nodeSelector always names the processor
 */
public record Settings(
    Optional<String> image,
    Optional<Path> kubeconfig,
    Optional<String> context,
    Optional<String> namespace,
    Map<String, String> nodeSelector,
    Map<String, String> labels,
    List<Path> shown,
    Duration startTimeout,
    Duration connectionTimeout,
    long copyLimit) {
  /** The label by which a node names its processor. */
  public static final String ARCHITECTURE = "kubernetes.io/arch";

  public boolean isForArm() {
    return "arm64".equals(nodeSelector.get(ARCHITECTURE));
  }

  /** As a C compiler names it. */
  public String processor() {
    return isForArm() ? "aarch64" : "x86_64";
  }
}
