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
import org.junit.jupiter.api.Test;

class EventQueueTest {
  private static Event event(int number, Event.Source source) {
    return Event.builder(Event.WRITE, "/" + number, source).build();
  }

  @Test
  void aBlockedListenerCostsEventsAndNeverBlocksTheSender() throws Exception {
    CountDownLatch entered = new CountDownLatch(1);
    CountDownLatch release = new CountDownLatch(1);
    AtomicInteger delivered = new AtomicInteger();
    EventQueue queue =
        new EventQueue(
            event -> {
              entered.countDown();
              Waits.uninterruptibly(release::await);
              delivered.incrementAndGet();
            });
    queue.accept(event(0, Event.Source.PROXY));
    entered.await();
    for (int i = 0; i < EventQueue.CAPACITY + 7; i++) {
      queue.accept(event(i, Event.Source.PROXY));
    }
    assertThat(queue.dropped()).isEqualTo(7);
    release.countDown();
    queue.close();
    assertThat(delivered).hasValue(EventQueue.CAPACITY + 1);
  }

  @Test
  void aThrowingListenerStillGetsLaterEventsInOrder() {
    List<String> seen = new CopyOnWriteArrayList<>();
    EventQueue queue =
        new EventQueue(
            event -> {
              seen.add(event.target());
              throw new IllegalStateException("a bug in the host");
            });
    for (int i = 0; i < 3; i++) {
      queue.accept(event(i, Event.Source.PROXY));
    }
    queue.close();
    assertThat(seen).containsExactly("/0", "/1", "/2");
  }

  @Test
  void aListenersErrorDoesNotCostAThreadForEachEvent() {
    List<Thread> threads = new CopyOnWriteArrayList<>();
    EventQueue queue =
        new EventQueue(
            event -> {
              threads.add(Thread.currentThread());
              throw new AssertionError("a bug in the host");
            });
    for (int i = 0; i < 3; i++) {
      queue.accept(event(i, Event.Source.PROXY));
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
