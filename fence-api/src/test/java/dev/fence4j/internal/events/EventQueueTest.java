package dev.fence4j.internal.events;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence4j.Event;
import dev.fence4j.Mode;
import dev.fence4j.internal.util.Waits;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

class EventQueueTest {
  private final AtomicLong dropped = new AtomicLong();
  private final EventQueue queue = new EventQueue(dropped);

  private void send(Event event, Consumer<Event> listener) {
    queue.addEvent(() -> listener.accept(event));
  }

  private static Event event(int number, Event.Source source) {
    return Event.builder(Event.WRITE, "/" + number, source).build();
  }

  @Test
  void aBlockedListenerCostsEventsAndNeverBlocksTheSender() throws Exception {
    CountDownLatch entered = new CountDownLatch(1);
    CountDownLatch release = new CountDownLatch(1);
    AtomicInteger delivered = new AtomicInteger();
    Consumer<Event> listener =
        event -> {
          entered.countDown();
          Waits.uninterruptibly(release::await);
          delivered.incrementAndGet();
        };
    send(event(0, Event.Source.PROXY), listener);
    entered.await();
    for (int i = 0; i < EventQueue.CAPACITY + 7; i++) {
      send(event(i, Event.Source.PROXY), listener);
    }
    assertThat(dropped).hasValue(7);
    queue.add(delivered::incrementAndGet);
    release.countDown();
    queue.close();
    assertThat(delivered).hasValue(EventQueue.CAPACITY + 2);
  }

  @Test
  void aThrowingListenerStillGetsLaterEventsInOrder() {
    List<String> seen = new CopyOnWriteArrayList<>();
    Consumer<Event> listener =
        event -> {
          seen.add(event.target());
          throw new IllegalStateException("a bug in the host");
        };
    for (int i = 0; i < 3; i++) {
      send(event(i, Event.Source.PROXY), listener);
    }
    queue.close();
    assertThat(seen).containsExactly("/0", "/1", "/2");
  }

  @Test
  void aListenersErrorDoesNotCostAThreadForEachEvent() {
    List<Thread> threads = new CopyOnWriteArrayList<>();
    Consumer<Event> listener =
        event -> {
          threads.add(Thread.currentThread());
          throw new AssertionError("a bug in the host");
        };
    for (int i = 0; i < 3; i++) {
      send(event(i, Event.Source.PROXY), listener);
    }
    queue.close();
    assertThat(threads).hasSize(3).containsOnly(threads.get(0));
  }

  @Test
  void forgedOutputCannotCrowdOutTheProxysRefusals() {
    EventLog log = new EventLog("launch", Mode.ENFORCE, event -> {}, Set.of());
    for (int i = 0; i < 5_000; i++) {
      log.event(event(i, Event.Source.OUTPUT));
    }
    log.event(event(1, Event.Source.PROXY));
    log.event(event(1, Event.Source.PROXY));
    assertThat(log.refusalsTruncated()).isTrue();
    assertThat(log.refusals())
        .hasSize(1_001)
        .last()
        .extracting(Event::source)
        .isEqualTo(Event.Source.PROXY);
    assertThat(log.refusals().get(0).launchId()).contains("launch");
  }
}
