package dev.fence4j.internal.spi;

import dev.fence4j.spi.Observer;
import java.net.InetSocketAddress;
import java.util.function.Function;

/** What the core also takes from the companions of Fence's own backends. */
public interface ExtendedObserver extends Observer {
  /** As {@link #identifyClients}, with the command. */
  void identifyCallers(Function<InetSocketAddress, Caller> callers);
}
