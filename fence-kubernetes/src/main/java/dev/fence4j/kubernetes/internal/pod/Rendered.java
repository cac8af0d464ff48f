package dev.fence4j.kubernetes.internal.pod;

import dev.fence4j.kubernetes.internal.cluster.PodSettings;
import dev.fence4j.kubernetes.internal.files.CopiedPaths;
import java.net.SocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;

/**
 * All that is needed to start a launch's pod.
 *
 * @param script the command server's
 * @param folder the launch's, on the host
 * @param isSession if false, the pod ends with its first command
 */
@SuppressWarnings("ArrayRecordComponent") // It is never compared.
public record Rendered(
    PodSettings pod,
    CopiedPaths files,
    byte[] script,
    Path folder,
    Optional<SocketAddress> proxy,
    boolean isSession,
    Duration connectionTimeout) {
  public Path commandSocket() {
    return folder.resolve("commands");
  }

  public Path portSocket() {
    return folder.resolve("ports");
  }

  public Path controlSocket() {
    return folder.resolve("control");
  }
}
