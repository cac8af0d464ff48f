package dev.fence4j.kubernetes.internal.cluster;

import dev.fence4j.internal.util.Text;
import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.EphemeralContainer;
import io.fabric8.kubernetes.api.model.PodSecurityContext;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.SeccompProfile;
import io.fabric8.kubernetes.api.model.SecurityContext;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Compares the pod that the cluster has stored with the one that it was sent. Admission may change
 * where it runs, its resources, its plain variables, and the registry that its image comes from.
 */
final class AdmittedPod {
  private AdmittedPod() {}

  /** What admission did that would open the boundary, each as it completes "it was given". */
  static List<String> additions(PodSpec sent, PodSpec stored) {
    List<String> found = new ArrayList<>();
    // Another container shares the loopback, and has no seccomp program of ours.
    Stream.of(
            stored.getContainers().stream()
                .map(Container::getName)
                .filter(name -> !name.equals(Manifest.CONTAINER)),
            stored.getInitContainers().stream().map(Container::getName),
            stored.getEphemeralContainers().stream().map(EphemeralContainer::getName))
        .flatMap(names -> names)
        .forEach(name -> found.add("the container " + Text.quoted(name)));
    stored.getVolumes().stream()
        .filter(volume -> !sent.getVolumes().contains(volume))
        .forEach(
            volume ->
                found.add(
                    "the volume " + Text.quoted(volume.getName()) + ", which may hold a token"));
    add(found, isTrue(stored.getHostNetwork()), "the node's network");
    add(
        found,
        isTrue(stored.getHostPID())
            || isTrue(stored.getHostIPC())
            || isTrue(stored.getShareProcessNamespace()),
        "a shared namespace");
    PodSecurityContext rights =
        Objects.requireNonNullElseGet(stored.getSecurityContext(), PodSecurityContext::new);
    add(
        found,
        !isTrue(rights.getRunAsNonRoot())
            || isUnconfined(rights.getSeccompProfile(), true)
            || !rights.getSysctls().isEmpty(),
        "another security context");
    Container ours = sent.getContainers().get(0);
    for (Container container : stored.getContainers()) {
      if (container.getName().equals(ours.getName())) {
        compare(ours, container, found);
      }
    }
    return found;
  }

  private static void compare(Container sent, Container stored, List<String> found) {
    add(
        found,
        !sent.getCommand().equals(stored.getCommand()) || !stored.getArgs().isEmpty(),
        "another command");
    add(
        found,
        !Set.copyOf(sent.getVolumeMounts()).equals(Set.copyOf(stored.getVolumeMounts())),
        "other mounts");
    add(
        found,
        !stored.getEnvFrom().isEmpty()
            || stored.getEnv().stream()
                .anyMatch(
                    each ->
                        each.getValueFrom() != null
                            && each.getValueFrom().getSecretKeyRef() != null),
        "variables from a secret");
    add(
        found,
        Stream.of(
                stored.getLifecycle(),
                stored.getLivenessProbe(),
                stored.getReadinessProbe(),
                stored.getStartupProbe())
            .anyMatch(Objects::nonNull),
        "a hook or a probe, which runs outside the boundary");
    SecurityContext rights = stored.getSecurityContext();
    add(
        found,
        rights == null
            || isTrue(rights.getPrivileged())
            || Boolean.FALSE.equals(rights.getRunAsNonRoot())
            || isUnconfined(rights.getSeccompProfile(), false)
            || !Boolean.FALSE.equals(rights.getAllowPrivilegeEscalation())
            || !sent.getSecurityContext().getCapabilities().equals(rights.getCapabilities()),
        "privileges");
  }

  private static boolean isUnconfined(@Nullable SeccompProfile profile, boolean ifAbsent) {
    return profile == null ? ifAbsent : "Unconfined".equals(profile.getType());
  }

  private static boolean isTrue(@Nullable Boolean value) {
    return value != null && value;
  }

  private static void add(List<String> found, boolean isPresent, String what) {
    if (isPresent) {
      found.add(what);
    }
  }
}
