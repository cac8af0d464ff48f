package dev.fence4j.internal.session;

import static java.util.Objects.requireNonNull;

import dev.fence4j.FenceException;
import dev.fence4j.Guarantee;
import dev.fence4j.HostChange;
import dev.fence4j.internal.boundary.SelectedBackend;
import dev.fence4j.internal.net.Endpoint;
import dev.fence4j.internal.net.HostPattern;
import dev.fence4j.internal.net.HostRules;
import dev.fence4j.internal.net.LiveHosts;
import dev.fence4j.internal.spi.Caller;
import dev.fence4j.internal.spi.SessionHosts;
import dev.fence4j.internal.util.Text;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletionStage;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Changes a session's host rules, and keeps the list of changes. Thread-safe. */
public final class HostEditor implements SessionHosts {
  /** Puts a question to the host application. */
  public interface Asker {
    CompletionStage<Boolean> ask(Endpoint target, Optional<List<String>> command);
  }

  private final SelectedBackend backend;
  private final SessionCommands commands;
  private final LiveHosts hosts;

  /** Replaced on each change, so that an outcome can keep it with no copy. */
  private volatile List<HostChange> changes = List.of();

  private volatile @Nullable Asker asker;

  HostEditor(SelectedBackend backend, SessionCommands commands) {
    this.backend = backend;
    this.commands = commands;
    hosts = new LiveHosts(backend.spec().resolved().hosts());
  }

  /** Gets the boundary ready for rules that are about to hold. */
  interface Preparation {
    void prepare(HostRules now, HostRules next) throws FenceException;
  }

  /** Lifts the session's own deny of that entry, and never the policy's. */
  synchronized boolean allow(String text, Preparation preparation) throws FenceException {
    HostPattern entry = HostPattern.parse(text);
    HostRules now = hosts.get();
    boolean isPolicys = backend.spec().resolved().hosts().denied().contains(entry);
    HostRules next =
        new HostRules(
            with(now.allowed(), entry),
            now.denied().stream().filter(deny -> isPolicys || !deny.equals(entry)).toList());
    if (next.denied().stream().anyMatch(deny -> deny.covers(entry))) {
      return false;
    }
    if (!backend.spec().policy().allowsAllNetwork()) {
      requireProxy("allowHost");
    }
    preparation.prepare(now, next);
    apply(next, true, entry);
    return true;
  }

  synchronized void deny(String text) throws FenceException {
    HostPattern entry = HostPattern.parse(text);
    HostRules now = hosts.get();
    if (backend.spec().policy().allowsAllNetwork()) {
      backend.require(Guarantee.OPEN_NETWORK_DENY, "denyHost on an open network");
    } else if (!now.allowed().isEmpty()) {
      requireProxy("denyHost");
    }
    apply(new HostRules(now.allowed(), with(now.denied(), entry)), false, entry);
  }

  private static List<HostPattern> with(List<HostPattern> entries, HostPattern entry) {
    if (entries.contains(entry)) {
      return entries;
    } else if (entries.size() >= HostRules.MAX_ENTRIES) {
      throw new IllegalArgumentException(
          "Cannot add %s: a session lists at most %d hosts; use a wildcard instead"
              .formatted(Text.quoted(entry), HostRules.MAX_ENTRIES));
    }
    return Stream.concat(entries.stream(), Stream.of(entry)).toList();
  }

  private void apply(HostRules next, boolean allows, HostPattern entry) {
    if (!next.equals(hosts.get())) {
      record(allows, entry.toString());
      hosts.set(next);
    }
  }

  private synchronized void record(boolean allows, String entry) {
    changes =
        Stream.concat(changes.stream(), Stream.of(HostChange.of(Instant.now(), allows, entry)))
            .toList();
  }

  private void requireProxy(String step) throws FenceException {
    backend.require(Guarantee.HOST_LIST, step);
    if (backend.proxy().isEmpty() && backend.fence().enforces()) {
      throw new FenceException(
          FenceException.PROXY_FAILED,
          step + " needs Fence's proxy, and this session has none.",
          "Add dev.fence4j:fence-proxy to the class path, and open a new session.");
    }
  }

  public List<HostChange> changes() {
    return changes;
  }

  void askWith(Asker next) throws FenceException {
    if (backend.spec().policy().allowsAllNetwork()) {
      throw new FenceException(
          FenceException.PROXY_FAILED,
          "A session with an open network reaches every host, so nobody would be asked.",
          "Open it without allowAllNetwork.");
    }
    requireProxy("askAboutHosts");
    asker = next;
  }

  @Override
  public LiveHosts hosts() {
    return hosts;
  }

  @Override
  public boolean asks() {
    return asker != null;
  }

  @Override
  public CompletionStage<Boolean> ask(Endpoint target, Caller caller) {
    return requireNonNull(asker)
        .ask(target, commands.argvOf(caller.launchId(backend.spec().id())))
        .thenApply(
            approved -> {
              if (Boolean.TRUE.equals(approved)) {
                record(true, target.toString().replaceFirst(":\\d+$", ""));
              }
              return approved;
            });
  }
}
