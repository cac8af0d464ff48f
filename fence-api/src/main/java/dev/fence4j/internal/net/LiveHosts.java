package dev.fence4j.internal.net;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** A boundary's host rules, which a session can replace while it runs. Thread-safe. */
public final class LiveHosts {
  private final List<Runnable> followers = new CopyOnWriteArrayList<>();
  private volatile HostRules rules;

  public LiveHosts(HostRules rules) {
    this.rules = rules;
  }

  public HostRules get() {
    return rules;
  }

  /** Returns once each follower has applied the rules to what is already open. */
  public void set(HostRules next) {
    rules = next;
    followers.forEach(Runnable::run);
  }

  /** Runs the task after each change, for the life of the boundary. */
  public void follow(Runnable task) {
    followers.add(task);
  }
}
