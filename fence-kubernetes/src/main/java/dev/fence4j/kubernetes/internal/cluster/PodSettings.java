package dev.fence4j.kubernetes.internal.cluster;

import dev.fence4j.ResourceLimits;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/**
 * What differs from one launch's pod to the next.
 *
 * @param mounts the folders that are empty and writable, each a volume of its own
 * @param trialPort where the trial's listener is to be
 */
public record PodSettings(
    String launchId,
    List<Path> mounts,
    String passwd,
    String group,
    ResourceLimits limits,
    Optional<String> trialPort) {}
