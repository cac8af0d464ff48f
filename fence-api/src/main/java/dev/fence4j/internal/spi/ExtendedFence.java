package dev.fence4j.internal.spi;

import dev.fence4j.Event;
import dev.fence4j.spi.Fence;
import dev.fence4j.spi.Mechanism;
import dev.fence4j.spi.WrapRequest;
import java.util.List;

/** What a backend of Fence's own can also tell the core. */
public interface ExtendedFence extends Fence {
  /**
   * Reads refusals out of whole lines that the child printed.
   *
   * @param standard the errors of common tools that the core found in the text
   */
  default List<Event> refusals(String text, WrapRequest launch, List<Event> standard) {
    return standard;
  }

  /**
   * The roots that the child's system trusts, as PEM, if the child does not see the host's files.
   */
  default String systemRoots(Mechanism mechanism) {
    return "";
  }

  /** The trial's connection probe, for a boundary in which the mechanism's own could not run. */
  default List<String> connectProbeInside(Mechanism mechanism) {
    return mechanism.connectProbe();
  }

  /** Whether a child that shares the host's loopback cannot listen on a port that a key goes to. */
  default boolean guardsKeyPorts() {
    return false;
  }

  /** If true, a launch with hosts and no {@code fence-proxy} is rendered with no proxy address. */
  default boolean hasOwnProxy() {
    return false;
  }

  /**
   * If true, the backend cannot see which host a program wanted. A watched launch with no hosts
   * then gets a proxy that refuses them all, and so names them.
   */
  default boolean needsProxyToNameHosts() {
    return false;
  }
}
