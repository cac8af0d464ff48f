package dev.fence4j.kubernetes.internal.cluster;

import io.fabric8.kubernetes.client.Config;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;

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

  /**
   * The files that say which cluster this is. They hold credentials, or name a program that gives
   * them.
   */
  public List<Path> kubeconfigs() {
    return kubeconfig
        .map(List::of)
        .orElseGet(
            () ->
                Config.getKubeconfigFilenames().stream()
                    .map(Path::of)
                    .map(Path::toAbsolutePath)
                    .filter(Files::exists)
                    .toList());
  }

  public boolean isForArm() {
    return "arm64".equals(nodeSelector.get(ARCHITECTURE));
  }

  /** As a C compiler names it. */
  public String processor() {
    return isForArm() ? "aarch64" : "x86_64";
  }
}
