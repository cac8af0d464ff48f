package dev.fence4j.internal.util;

import dev.fence4j.shaded.guava.util.concurrent.ThreadFactoryBuilder;
import java.util.concurrent.ThreadFactory;

/** Makes all of the library's threads, so that none keeps a host's JVM alive. */
public final class Daemons {
  private Daemons() {}

  public static ThreadFactory named(String name) {
    return new ThreadFactoryBuilder().setDaemon(true).setNameFormat(name).build();
  }

  public static Thread start(String name, Runnable task) {
    Thread thread = named(name).newThread(task);
    thread.start();
    return thread;
  }
}
