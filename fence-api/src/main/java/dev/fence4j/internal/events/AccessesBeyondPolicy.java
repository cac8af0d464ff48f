package dev.fence4j.internal.events;

import dev.fence4j.Event;
import dev.fence4j.internal.net.Endpoint;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.Set;

/**
 * What a monitored launch did beyond its policy. An install of a hundred thousand files would
 * overflow the list of events, so this keeps only one entry for each folder.
 */
final class AccessesBeyondPolicy {
  private static final int LIMIT = 10_000;

  /** Once this many files are recorded, only the first in each folder is. */
  private static final int FILES_BY_NAME = 2_000;

  final Set<Path> writes = new LinkedHashSet<>();
  final Set<Path> reads = new LinkedHashSet<>();
  final Set<String> hosts = new LinkedHashSet<>();

  /** What no rule can allow, such as a socket of the host's. */
  final Set<String> others = new LinkedHashSet<>();

  private final Set<String> folders = new HashSet<>();
  private final Set<Path> mixed;
  boolean overflowed;

  /** In a {@code mixed} folder, such as the home, every file is recorded: it may be a secret. */
  AccessesBeyondPolicy(Set<Path> mixed) {
    this.mixed = mixed;
  }

  void add(Event event) {
    switch (event.operation()) {
      case Event.WRITE -> addPath(writes, event);
      case Event.READ -> addPath(reads, event);
      case Event.CONNECT -> {
        // A listed host is still out of reach for a client that goes past the proxy.
        if (event.source() == Event.Source.PROXY || isLoopback(event.target())) {
          add(hosts, event.target());
        } else {
          add(others, "connect " + event.target() + " without the proxy");
        }
      }
      default -> add(others, event.operation() + " " + event.target());
    }
  }

  private static boolean isLoopback(String target) {
    try {
      return Endpoint.parse(target).isLoopback();
    } catch (IllegalArgumentException malformed) {
      return false;
    }
  }

  private void addPath(Set<Path> paths, Event event) {
    Path path;
    try {
      path = Path.of(event.target());
    } catch (InvalidPathException beyondThisLocale) {
      add(others, event.operation() + " " + event.target());
      return;
    }
    if (paths.size() < FILES_BY_NAME || !isCovered(paths, path, event.operation())) {
      add(paths, path);
    }
  }

  /** Whether the grant for an earlier path will hold for this one too. */
  private boolean isCovered(Set<Path> paths, Path path, String operation) {
    if (path.getParent() == null || mixed.contains(path.getParent())) {
      return false;
    }
    for (Path above = path.getParent();
        above != null && !mixed.contains(above);
        above = above.getParent()) {
      if (paths.contains(above) && operation.equals(Event.WRITE)) {
        return true;
      }
    }
    return paths.size() < LIMIT && !folders.add(operation + " " + path.getParent());
  }

  private <T> void add(Set<T> entries, T entry) {
    if (entries.size() < LIMIT) {
      entries.add(entry);
    } else {
      overflowed |= !entries.contains(entry);
    }
  }
}
