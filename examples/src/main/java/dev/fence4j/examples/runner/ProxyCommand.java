package dev.fence4j.examples.runner;

import dev.fence4j.Event;
import dev.fence4j.internal.util.Pem;
import dev.fence4j.proxy.AllowListProxy;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.cert.CertificateEncodingException;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code fence proxy}. */
@Command(name = "proxy", description = "Run the allow-list proxy alone, until stopped.")
final class ProxyCommand implements Callable<Integer> {
  private static final int WAITING_EVENTS = 4_096;
  private static final int GATHER_MILLIS = 20;

  @Option(names = "--host", paramLabel = "H", description = "Allow a host.")
  List<String> hosts = new ArrayList<>();

  @Option(names = "--deny-host", paramLabel = "H", description = "Refuse a host.")
  List<String> deniedHosts = new ArrayList<>();

  @Option(names = "--port", paramLabel = "N", description = "Listen here; by default any port.")
  int port;

  @Mixin RequestOptions requests = new RequestOptions();

  @Option(
      names = "--authority",
      paramLabel = "FILE",
      description = "With --key or --request: write the root that clients must trust here.")
  @Nullable Path authority;

  @Override
  public Integer call() throws IOException, InterruptedException, CertificateEncodingException {
    if (hosts.isEmpty() && requests.keys.isEmpty() && requests.requests.isEmpty()) {
      throw new IllegalArgumentException(
          "Nothing would be allowed: give --host, --key or --request");
    }
    // Printed from this thread, so that a standard error that nobody reads stalls no traffic.
    BlockingQueue<Event> events = new ArrayBlockingQueue<>(WAITING_EVENTS);
    AtomicLong dropped = new AtomicLong();
    AllowListProxy.Builder builder = AllowListProxy.builder().port(port);
    builder.listener(event -> dropped.addAndGet(events.offer(event) ? 0 : 1));
    hosts.forEach(builder::allowHost);
    deniedHosts.forEach(builder::denyHost);
    requests.keys().forEach(builder::key);
    requests.forEachRequest(builder::allowRequest);
    try (AllowListProxy proxy = builder.start()) {
      List<String> lines = new ArrayList<>(List.of("listening on 127.0.0.1:" + proxy.port()));
      if (proxy.authority().isPresent()) {
        lines.add("authority " + write(proxy.authority().get()));
      }
      proxy.standIns().forEach((variable, standIn) -> lines.add(variable + "=" + standIn));
      System.out.println(String.join("\n", lines));
      while (true) {
        List<Event> batch = new ArrayList<>(List.of(events.take()));
        // Waking this thread and writing for each event would cost a busy proxy much of its speed.
        Thread.sleep(GATHER_MILLIS);
        events.drainTo(batch);
        System.err.println(batch.stream().map(Event::toString).collect(Collectors.joining("\n")));
        if (events.isEmpty() && dropped.get() > 0) {
          Messages.print("the list was cut: " + dropped.getAndSet(0) + " requests are not shown");
        }
      }
    }
  }

  private Path write(X509Certificate root) throws IOException, CertificateEncodingException {
    Path file = authority != null ? authority : Files.createTempFile("fence-authority-", ".pem");
    if (authority == null) {
      file.toFile().deleteOnExit();
    }
    return Files.writeString(
        file, Pem.block(Base64.getEncoder().encodeToString(root.getEncoded())));
  }
}
