package dev.fence4j.benchmarks.soak;

import static dev.fence4j.benchmarks.soak.Table.require;

import dev.fence4j.Command;
import dev.fence4j.Event;
import dev.fence4j.Outcome;
import dev.fence4j.Sandbox;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;

/** A host's listener that misbehaves, under more events than its queue holds. */
record Listeners(Fixture fixture, Table table) {
  private static final int EVENTS = 6_000;
  private static final Path FOLDER = Fixture.workspace(0);
  private static final Command FLOOD =
      Fixture.shell(FOLDER, "curl -s 'http://refused.invalid/[1-" + EVENTS + "]' > /dev/null");

  void run() throws Exception {
    fixture.warmUp();
    System.err.println("Warnings about listeners follow.");
    Consumer<Event> exceptions =
        event -> {
          throw new IllegalStateException("planted");
        };
    Consumer<Event> errors =
        event -> {
          throw new AssertionError("planted");
        };
    table.row("A listener that throws exceptions", () -> flood(exceptions, () -> {}));
    table.row("A listener that throws errors", () -> flood(errors, () -> {}));
    Semaphore gate = new Semaphore(0);
    table.row(
        "A listener that blocks, and ignores interrupts",
        () -> flood(event -> gate.acquireUninterruptibly(), gate::release));
    table.row("A listener that closes the sandbox", this::closeFromTheListener);
  }

  private String flood(Consumer<Event> listener, Runnable afterClose) throws Exception {
    Snapshot before = Snapshot.take();
    String seen = floodAndClose(listener);
    before.requireNothingLeft("close");
    afterClose.run();
    return seen + "; " + before.requireRestored();
  }

  private String floodAndClose(Consumer<Event> listener) throws Exception {
    LongAdder heard = new LongAdder();
    Consumer<Event> counter = event -> heard.increment();
    Sandbox sandbox = fixture.sandbox().listener(counter.andThen(listener)).build();
    Outcome outcome = sandbox.run(fixture.policy(FOLDER), FLOOD);
    require(outcome.refusals().stream().anyMatch(event -> event.count() == EVENTS), outcome);
    long start = System.nanoTime();
    Table.inBackground(Executors.callable(sandbox::close)).get(30, TimeUnit.SECONDS);
    long dropped = sandbox.droppedEvents();
    require(heard.sum() + dropped >= EVENTS, "events were lost and not counted");
    return "%,d heard, %,d counted as dropped; `close` took %.1f s"
        .formatted(heard.sum(), dropped, (System.nanoTime() - start) / 1e9);
  }

  private String closeFromTheListener() throws Exception {
    Snapshot before = Snapshot.take();
    CompletableFuture<Sandbox> opened = new CompletableFuture<>();
    try (Sandbox sandbox = fixture.sandbox().listener(event -> opened.join().close()).build()) {
      opened.complete(sandbox);
      Command command = Fixture.shell(FOLDER, "curl -s http://refused.invalid/; sleep 600");
      require(sandbox.run(fixture.policy(FOLDER), command).exitCode() > 128, "it was not stopped");
    }
    return "the launch was stopped; " + before.requireRestored();
  }
}
