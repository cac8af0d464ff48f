package dev.fence4j.internal.util;

import java.util.concurrent.ThreadFactory;

/**
 * Makes all of the library's threads. None keeps the JVM alive, and none inherits thread-local
 * values or the context class loader, because it may outlive the host's thread that started it.
 */
public final class Daemons {
  private Daemons() {}

  public static ThreadFactory named(String name) {
    return task -> {
      Thread thread = new Thread(null, task, name, 0, /* inheritThreadLocals= */ false);
      thread.setContextClassLoader(Daemons.class.getClassLoader());
      thread.setDaemon(true);
      return thread;
    };
  }

  public static Thread start(String name, Runnable task) {
    Thread thread = named(name).newThread(task);
    thread.start();
    return thread;
  }
}
