package dev.fence4j.examples.runner;

import dev.fence4j.Event;
import dev.fence4j.proxy.AllowListProxy;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicLong;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code fence proxy}. */
@Command(name = "proxy", description = "Run the allow-list proxy alone, until stopped.")
final class ProxyCommand implements Callable<Integer> {
  private static final int WAITING_EVENTS = 4_096;

  @Option(names = "--host", paramLabel = "H", required = true, description = "Allow a host.")
  List<String> hosts = new ArrayList<>();

  @Option(names = "--deny-host", paramLabel = "H", description = "Refuse a host.")
  List<String> deniedHosts = new ArrayList<>();

  @Option(names = "--port", paramLabel = "N", description = "Listen here; by default any port.")
  int port;

  @Override
  public Integer call() throws IOException, InterruptedException {
    // Printed from this thread, so that a standard error that nobody reads stalls no traffic.
    BlockingQueue<Event> events = new ArrayBlockingQueue<>(WAITING_EVENTS);
    AtomicLong dropped = new AtomicLong();
    AllowListProxy.Builder builder = AllowListProxy.builder().port(port);
    builder.listener(event -> dropped.addAndGet(events.offer(event) ? 0 : 1));
    hosts.forEach(builder::allowHost);
    deniedHosts.forEach(builder::denyHost);
    try (AllowListProxy proxy = builder.start()) {
      System.out.println("listening on 127.0.0.1:" + proxy.port());
      while (true) {
        System.err.println(events.take());
        if (events.isEmpty() && dropped.get() > 0) {
          Messages.print("the list was cut: " + dropped.getAndSet(0) + " requests are not shown");
        }
      }
    }
  }
}
