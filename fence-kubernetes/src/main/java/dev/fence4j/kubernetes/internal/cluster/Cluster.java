package dev.fence4j.kubernetes.internal.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fence4j.FenceException;
import dev.fence4j.internal.util.Daemons;
import dev.fence4j.internal.util.Log;
import dev.fence4j.internal.util.Waits;
import dev.fence4j.kubernetes.internal.cluster.PodFailures.Cause;
import dev.fence4j.kubernetes.internal.link.Link;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.KubernetesClientTimeoutException;
import io.fabric8.kubernetes.client.dsl.Resource;
import io.fabric8.kubernetes.client.http.WebSocketHandshakeException;
import java.net.URI;
import java.net.URLEncoder;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One namespace of a cluster. It connects when it is first used. Thread-safe. */
public final class Cluster {
  /** Its threads end when they have been idle for a minute, so nothing has to be closed. */
  public static final Executor THREADS =
      Executors.newCachedThreadPool(Daemons.named("fence-kubernetes"));

  private static final int CONFLICT = 409;

  /** A node takes a second or two to report why a container has ended. */
  private static final Duration NEWS_TIMEOUT = Duration.ofSeconds(5);

  /** The API server sometimes never answers a handshake, so it is given up and tried again. */
  private static final Duration ATTACH_TIMEOUT = Duration.ofSeconds(15);

  private static final int ATTACH_TRIES = 3;

  /** Allows for a clock that differs from the cluster's. */
  private static final Duration MARGIN = Duration.ofMinutes(10);

  public final Manifest manifest;
  private final Settings settings;
  private @Nullable KubernetesClient client;

  public Cluster(Settings settings) {
    this.settings = settings;
    manifest = new Manifest(settings);
  }

  private synchronized KubernetesClient client() throws FenceException {
    if (client == null) {
      client = Clients.open(settings, THREADS);
    }
    return client;
  }

  private interface Call<T> {
    T on(KubernetesClient client) throws FenceException;
  }

  private <T> T call(String action, Call<T> call) throws FenceException {
    String namespace = "";
    try {
      namespace = client().getNamespace();
      return call.on(client());
    } catch (KubernetesClientException e) {
      throw PodFailures.ofCall(action, namespace, e);
    }
  }

  public String version() throws FenceException {
    return call("reach the cluster", client -> client.getKubernetesVersion().getGitVersion());
  }

  /** Deletes the pods that have ended, and those for whose start nobody can be waiting any more. */
  public void deleteEndedPods() throws FenceException {
    List<Pod> pods =
        call(
            "list pods",
            client ->
                client
                    .pods()
                    .withLabel(Manifest.MANAGED_BY, Manifest.MANAGER)
                    .withoutField("status.phase", "Running")
                    .list()
                    .getItems());
    for (Pod pod : pods) {
      String timeout = pod.getMetadata().getAnnotations().getOrDefault(Manifest.START_TIMEOUT, "");
      Instant made = Instant.parse(pod.getMetadata().getCreationTimestamp());
      boolean isAbandoned =
          timeout.matches("\\d{1,9}")
              && made.plusSeconds(Long.parseLong(timeout)).plus(MARGIN).isBefore(Instant.now());
      if (List.of("Succeeded", "Failed").contains(pod.getStatus().getPhase())
          || (isAbandoned && "Pending".equals(pod.getStatus().getPhase()))) {
        delete(pod.getMetadata().getName());
      }
    }
  }

  private void putLauncher() throws FenceException {
    ConfigMap wanted = manifest.launcher();
    String name = wanted.getMetadata().getName();
    ConfigMap stored =
        call("read the launcher's ConfigMap", client -> client.configMaps().withName(name).get());
    if (stored == null) {
      stored =
          call(
              "create the launcher's ConfigMap",
              client -> createOrGet(client.configMaps().resource(wanted)));
    }
    if (!wanted.getBinaryData().equals(stored.getBinaryData())
        || !Boolean.TRUE.equals(stored.getImmutable())) {
      throw new FenceException(
          FenceException.NOT_ADMITTED,
          "The ConfigMap " + name + " is not Fence's launcher.",
          "Find out who made it, and delete it.");
    }
  }

  /** Another JVM may have made it, or an earlier try whose answer was lost. */
  private static <T> T createOrGet(Resource<T> resource) {
    try {
      return resource.create();
    } catch (KubernetesClientException e) {
      T present = e.getCode() == CONFLICT ? resource.get() : null;
      if (present == null) {
        throw e;
      }
      return present;
    }
  }

  /** Makes a pod, and returns its name once it runs. If it throws, the pod is gone. */
  public String start(PodSettings wanted) throws FenceException {
    putLauncher();
    Pod sent = manifest.pod(wanted);
    String name = sent.getMetadata().getName();
    Pod stored = call("create a pod", client -> createOrGet(client.pods().resource(sent)));
    try {
      checkAdmitted(sent, stored);
      checkAdmitted(sent, awaitStart(name));
      return name;
    } catch (FenceException | RuntimeException e) {
      try {
        delete(name);
      } catch (FenceException alsoFailed) {
        e.addSuppressed(alsoFailed);
      }
      throw e;
    }
  }

  private static void checkAdmitted(Pod sent, Pod stored) throws FenceException {
    List<String> additions = AdmittedPod.additions(sent.getSpec(), stored.getSpec());
    if (!additions.isEmpty()) {
      throw new FenceException(
          FenceException.NOT_ADMITTED,
          "The cluster changed the pod so that its boundary would not hold: it was given "
              + String.join(", ", additions)
              + ".",
          "Use a namespace that the admission webhook or policy leaves alone, or give the pods the"
              + " label that turns it off.");
    }
  }

  private Pod awaitStart(String name) throws FenceException {
    Pod pod =
        await(
            name,
            each -> PodFailures.ofEnd(each).isPresent() || PodFailures.isRunning(each),
            settings.startTimeout());
    Optional<Cause> end = PodFailures.ofEnd(pod);
    if (end.isPresent() || pod == null || !PodFailures.isRunning(pod)) {
      throw end.orElseGet(() -> PodFailures.ofDelay(pod, settings.startTimeout())).of(name, "");
    }
    return pod;
  }

  /** Returns the pod as it is when the condition holds or the time is up, or null if it is gone. */
  private @Nullable Pod await(String name, Predicate<Pod> condition, Duration timeout)
      throws FenceException {
    return call(
        "watch a pod",
        client -> {
          try {
            return client
                .pods()
                .withName(name)
                .waitUntilCondition(condition, timeout.toMillis(), TimeUnit.MILLISECONDS);
          } catch (KubernetesClientTimeoutException e) {
            return client.pods().withName(name).get();
          }
        });
  }

  /** Runs the launcher's {@code attach} in the pod, and starts the link on its streams. */
  public void attach(String pod, Link link) throws FenceException {
    KubernetesClient connected = client();
    String query =
        Stream.of(Manifest.LAUNCHER, "attach", Manifest.FOLDER)
            .map(word -> "&command=" + URLEncoder.encode(word.toString(), UTF_8))
            .collect(Collectors.joining());
    String path =
        "api/v1/namespaces/%s/pods/%s/exec?container=%s&stdin=true&stdout=true&stderr=true"
            .formatted(connected.getNamespace(), pod, Manifest.CONTAINER);
    for (int tries = 1; ; tries++) {
      ExecStream stream = new ExecStream(link);
      try {
        Waits.forResult(
            connected
                .getHttpClient()
                .newWebSocketBuilder()
                .subprotocol("v5.channel.k8s.io")
                .uri(URI.create(connected.getMasterUrl() + path + query))
                .buildAsync(stream),
            ATTACH_TIMEOUT);
        link.start(stream, THREADS);
        return;
      } catch (ExecutionException | TimeoutException e) {
        stream.close();
        int code =
            e.getCause() instanceof WebSocketHandshakeException refused
                ? refused.getResponse().code()
                : 0;
        if (code > 0 || tries == ATTACH_TRIES) {
          String said = code > 0 ? "" : Objects.requireNonNullElse(e.getCause(), e).toString();
          throw PodFailures.ofAnswer(
              "exec in the pod " + pod, connected.getNamespace(), code, said, e);
        }
        Log.debug("trying again to exec in the pod", pod, "after:", e);
      }
    }
  }

  /** Asks why a pod has ended. Empty if it has not, or the cluster cannot say. */
  public Optional<Cause> causeOfEnd(String name, boolean waitsForNews) {
    try {
      return PodFailures.ofEnd(
          waitsForNews
              ? await(name, pod -> PodFailures.ofEnd(pod).isPresent(), NEWS_TIMEOUT)
              : call("read a pod", client -> client.pods().withName(name).get()));
    } catch (FenceException unreachable) {
      return Optional.empty();
    }
  }

  /** With no grace period, so that the quota is free at once. The launcher ends with its stream. */
  public void delete(String name) throws FenceException {
    // An interrupt would keep the call from being made.
    boolean interrupted = Thread.interrupted();
    try {
      call(
          "delete the pod " + name,
          client -> client.pods().withName(name).withGracePeriod(0).delete());
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }
}
