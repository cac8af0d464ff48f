package dev.fence4j.kubernetes.internal.cluster;

import dev.fence4j.FenceException;
import dev.fence4j.internal.util.Text;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import io.fabric8.kubernetes.client.jdkhttp.JdkHttpClientFactory;
import java.net.http.HttpClient;
import java.util.Objects;
import java.util.concurrent.Executor;

/** Makes fabric8's client from the kubeconfig, or from the service account of the JVM's pod. */
final class Clients {
  /** fabric8's own default would try a cluster that is down for over a minute. */
  private static final int RETRIES = 2;

  private Clients() {}

  static KubernetesClient open(Settings settings, Executor threads) throws FenceException {
    JdkHttpClientFactory daemons =
        new JdkHttpClientFactory() {
          @Override
          protected HttpClient.Builder createNewHttpClientBuilder() {
            return HttpClient.newBuilder().executor(threads);
          }
        };
    return new KubernetesClientBuilder()
        .withConfig(readSettings(settings))
        .withHttpClientFactory(daemons)
        .withTaskExecutor(threads)
        .build();
  }

  private static Config readSettings(Settings settings) throws FenceException {
    String context = settings.context().orElse(null);
    Config config =
        settings
            .kubeconfig()
            .map(file -> Config.fromKubeconfig(context, file.toFile()))
            .orElseGet(() -> Config.autoConfigure(context));
    // fabric8 would go on with the current context, which may be another cluster.
    if (context != null
        && (config.getCurrentContext() == null
            || !context.equals(config.getCurrentContext().getName()))) {
      throw new FenceException(
          FenceException.BACKEND_MISSING,
          "The kubeconfig has no context " + Text.quoted(context) + ".",
          "Choose one that \"kubectl config get-contexts\" lists.");
    } else if (config.getCurrentContext() == null
        && System.getenv("KUBERNETES_SERVICE_HOST") == null) {
      throw new FenceException(
          FenceException.BACKEND_MISSING,
          "No cluster is configured: there is no kubeconfig with a current context, and this JVM is"
              + " not in a pod.",
          "Set KUBECONFIG, or run \"kubectl config use-context\".");
    }
    config.setNamespace(
        settings.namespace().orElse(Objects.requireNonNullElse(config.getNamespace(), "default")));
    config.setRequestRetryBackoffLimit(RETRIES);
    // WebSockets need HTTP/1.1, and HTTP/2 limits the streams that a busy host can have open.
    config.setHttp2Disable(true);
    return config;
  }
}
