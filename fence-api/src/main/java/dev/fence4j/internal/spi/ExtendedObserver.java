package dev.fence4j.internal.spi;

import dev.fence4j.spi.Observer;
import java.net.InetSocketAddress;
import java.util.concurrent.Future;
import java.util.function.Function;

/** What the core also takes from the companions of Fence's own backends. */
public interface ExtendedObserver extends Observer {
  /** As {@link #identifyClients}, with the command. */
  void identifyCallers(Function<InetSocketAddress, Caller> callers);

  /** Says that the command may print before the companion has begun to watch it. */
  void watchingIsKnownAfter(Future<?> begun);
}
