package dev.fence4j.kubernetes.internal.cluster;

import dev.fence4j.FenceException;
import dev.fence4j.internal.util.Text;
import io.fabric8.kubernetes.api.model.ContainerState;
import io.fabric8.kubernetes.api.model.ContainerStateTerminated;
import io.fabric8.kubernetes.api.model.ContainerStateWaiting;
import io.fabric8.kubernetes.api.model.ContainerStatus;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodCondition;
import io.fabric8.kubernetes.api.model.PodStatus;
import io.fabric8.kubernetes.api.model.Status;
import io.fabric8.kubernetes.client.KubernetesClientException;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Gives each way in which a pod can fail its own cause and remedy. */
public final class PodFailures {
  private static final int FORBIDDEN = 403;
  private static final int UNAUTHORIZED = 401;
  private static final int NOT_FOUND = 404;
  private static final String OUT_OF_MEMORY = "OOMKilled";
  private static final Set<String> NO_IMAGE =
      Set.of("ErrImageNeverPull", "ImagePullBackOff", "InvalidImageName", "ImageInspectError");
  private static final Set<String> NO_CONTAINER =
      Set.of("CreateContainerConfigError", "CreateContainerError", "RunContainerError");

  /**
   * Why a pod has ended.
   *
   * @param problem completes "The pod NAME"
   */
  public record Cause(String problem, String remedy, boolean isMemory) {
    Cause(String problem, String remedy) {
      this(problem, remedy, false);
    }

    public FenceException of(String pod, String more) {
      return new FenceException(
          FenceException.BACKEND_FAILED,
          Text.printable("The pod " + pod + " " + problem.replaceFirst("[.\\s]*$", ".") + more),
          remedy);
    }
  }

  private PodFailures() {}

  /** For a call that failed. {@code action} completes "Cannot". */
  static FenceException ofCall(String action, String namespace, KubernetesClientException e) {
    Status status = e.getStatus();
    Throwable root = e;
    while (root.getCause() != null) {
      root = root.getCause();
    }
    return ofAnswer(
        action,
        namespace,
        e.getCode(),
        status != null && status.getMessage() != null ? status.getMessage() : root.toString(),
        e);
  }

  static FenceException ofAnswer(
      String action, String namespace, int code, String said, Throwable cause) {
    String remedy;
    if (code == FORBIDDEN && said.contains("exceeded quota")) {
      remedy =
          "The namespace's quota is used up. Close some sessions, lower the policy's limits, or"
              + " raise the quota.";
    } else if (code == FORBIDDEN && said.contains("failed quota")) {
      remedy =
          "The namespace's quota needs each pod to have limits. Set limitMemory and limitCpus in"
              + " the policy.";
    } else if (code == FORBIDDEN && (said.contains(" cannot ") || said.isEmpty())) {
      remedy =
          "This user lacks a permission. Bind it the role in examples/kubernetes/role.yaml, in the"
              + " namespace "
              + namespace
              + ".";
    } else if (code == UNAUTHORIZED) {
      remedy = "Log in to the cluster again, or choose another context.";
    } else if (code == NOT_FOUND && said.startsWith("namespaces ")) {
      remedy = "Create that namespace, or name another.";
    } else if (code > 0) {
      remedy =
          "The cluster refused that. Fix what the message names, or use a namespace without that"
              + " rule.";
    } else {
      remedy = "Check that kubectl reaches the cluster with the same context.";
    }
    return new FenceException(
        code > 0 ? FenceException.BACKEND_FAILED : FenceException.BACKEND_MISSING,
        Text.printable("Cannot " + action + ": " + (said.isEmpty() ? "status " + code : said)),
        remedy,
        cause);
  }

  static boolean isRunning(Pod pod) {
    return state(pod).map(ContainerState::getRunning).isPresent();
  }

  private static Optional<ContainerState> state(Pod pod) {
    return Optional.ofNullable(pod.getStatus())
        .flatMap(status -> status.getContainerStatuses().stream().findFirst())
        .map(ContainerStatus::getState);
  }

  private static Optional<PodCondition> condition(Pod pod, String type, String value) {
    return Stream.ofNullable(pod.getStatus())
        .flatMap(status -> status.getConditions().stream())
        .filter(each -> type.equals(each.getType()) && value.equals(each.getStatus()))
        .findFirst();
  }

  /** Empty while the pod runs, or may still start. Null stands for one that is gone. */
  static Optional<Cause> ofEnd(@Nullable Pod pod) {
    String deleted =
        "Find who deletes pods in that namespace, such as a drain or a clean-up job, and run the"
            + " command again.";
    if (pod == null) {
      return Optional.of(new Cause("was deleted", deleted));
    }
    PodStatus status = Objects.requireNonNullElseGet(pod.getStatus(), PodStatus::new);
    Optional<PodCondition> disrupted = condition(pod, "DisruptionTarget", "True");
    Optional<ContainerStateWaiting> waiting =
        state(pod).map(ContainerState::getWaiting).filter(each -> each.getReason() != null);
    Optional<ContainerStateTerminated> ended = state(pod).map(ContainerState::getTerminated);
    if ("Evicted".equals(status.getReason()) || disrupted.isPresent()) {
      return Optional.of(
          new Cause(
              "was evicted: "
                  + Objects.requireNonNullElse(
                      status.getMessage(), disrupted.map(PodCondition::getMessage).orElse("")),
              "Run the command again. If the node lacked memory or disk, set limitMemory so that"
                  + " room is reserved, or write less."));
    } else if (ended.filter(each -> OUT_OF_MEMORY.equals(each.getReason())).isPresent()) {
      return Optional.of(
          new Cause(
              "was killed for lack of memory",
              "Raise limitMemory, or have the command use less.",
              true));
    } else if (pod.getMetadata().getDeletionTimestamp() != null) {
      return Optional.of(new Cause("was deleted", deleted));
    } else if (waiting.filter(each -> NO_IMAGE.contains(each.getReason())).isPresent()) {
      return Optional.of(
          new Cause(
              "cannot get its image: " + waiting.get().getMessage(),
              "Check the image's name. For a private registry, add a pull secret to the namespace's"
                  + " default service account."));
    } else if (waiting.filter(each -> NO_CONTAINER.contains(each.getReason())).isPresent()
        || ended.filter(each -> "StartError".equals(each.getReason())).isPresent()) {
      return Optional.of(
          new Cause(
              "cannot start its container: "
                  + waiting
                      .map(ContainerStateWaiting::getMessage)
                      .or(() -> ended.map(ContainerStateTerminated::getMessage))
                      .orElse(""),
              "Fix what the message names."));
    } else if ("Failed".equals(status.getPhase()) && status.getMessage() != null) {
      return Optional.of(
          new Cause(
              "has failed: " + status.getMessage(),
              "Fix what the message names, and run the command again."));
    }
    return ended.map(
        each -> lostConnection("its launcher ended with status " + each.getExitCode()));
  }

  /** For a pod that has neither started nor failed in the time allowed. */
  static Cause ofDelay(@Nullable Pod pod, Duration timeout) {
    String time = " within " + timeout.toSeconds() + " s: ";
    Optional<PodCondition> unscheduled =
        Optional.ofNullable(pod).flatMap(each -> condition(each, "PodScheduled", "False"));
    if (unscheduled.isPresent()) {
      return new Cause(
          "was given no node" + time + unscheduled.get().getMessage(),
          "Check the node selector, lower the policy's limits, or add nodes. If nodes are added on"
              + " demand, raise startTimeout.");
    }
    Optional<ContainerStateWaiting> waiting =
        Optional.ofNullable(pod).flatMap(PodFailures::state).map(ContainerState::getWaiting);
    return new Cause(
        "did not start"
            + time
            + waiting
                .map(each -> Objects.requireNonNullElse(each.getMessage(), each.getReason()))
                .orElse("its node has said nothing"),
        "Look at the namespace's events. If the image is still being pulled, raise startTimeout.");
  }

  public static Cause lostConnection(String reason) {
    return new Cause(
        "lost its connection to this JVM: " + reason,
        "Check the network to the cluster, and run the command again. If this JVM was paused, raise"
            + " connectionTimeout.");
  }
}
