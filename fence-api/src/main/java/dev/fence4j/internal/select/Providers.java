package dev.fence4j.internal.select;

import dev.fence4j.FenceException;
import dev.fence4j.internal.boundary.Boundary;
import dev.fence4j.internal.net.HostRules;
import dev.fence4j.internal.spi.ProxyProvider;
import dev.fence4j.internal.spi.ProxyRequest;
import dev.fence4j.internal.util.Log;
import dev.fence4j.internal.util.Text;
import dev.fence4j.spi.Egress;
import dev.fence4j.spi.Fence;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.ServiceConfigurationError;
import java.util.ServiceLoader;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Finds backends and the proxy through {@link ServiceLoader}. */
public final class Providers {
  /** An iterator that fails without moving on must not hold the host for ever. */
  private static final int MAX_FAILURES = 100;

  private final @Nullable ClassLoader loader;
  private final Set<String> broken = new LinkedHashSet<>();
  private final boolean egressWasGiven;
  private @Nullable ProxyProvider egress;

  public Providers(@Nullable ClassLoader loader, @Nullable ProxyProvider egress) {
    this.loader = loader != null ? loader : Thread.currentThread().getContextClassLoader();
    this.egress = egress;
    egressWasGiven = egress != null;
  }

  /** The backend with this id, or every backend if it is null. */
  public List<Fence> fences(@Nullable String id) throws FenceException {
    Map<String, List<Fence>> byId = new TreeMap<>();
    load(
        Fence.class,
        fence -> {
          if (fence.enforces()) {
            byId.computeIfAbsent(fence.id(), key -> new ArrayList<>()).add(fence);
          }
        });
    Map<String, Fence> known = new TreeMap<>();
    byId.forEach(
        (name, claimants) -> {
          // The order of the class path must not decide what enforces a policy.
          if (claimants.size() == 1) {
            known.put(name, claimants.get(0));
          } else {
            List<String> classes = claimants.stream().map(f -> f.getClass().getName()).toList();
            skip("several providers claim the name " + name + ": " + classes);
          }
        });
    if (id == null) {
      return List.copyOf(known.values());
    }
    Fence named = known.get(id);
    if (named == null) {
      String names = known.isEmpty() ? "none" : String.join(", ", known.keySet());
      throw new FenceException(
          FenceException.UNKNOWN_BACKEND,
          "There is no backend " + Text.quoted(id) + ". Known backends: " + names + "." + skipped(),
          "Use one of those, or add the backend's module to the class path.");
    }
    return List.of(named);
  }

  /** Looked up at the first launch with a host list, so that other hosts never load a proxy. */
  synchronized ProxyProvider egress() throws FenceException {
    if (egress == null) {
      List<ProxyProvider> found = new ArrayList<>();
      load(Egress.class, provider -> found.add((ProxyProvider) provider));
      if (found.size() != 1) {
        throw new FenceException(
            FenceException.PROXY_FAILED,
            "A host list needs one proxy, and " + found.size() + " were found." + skipped(),
            "Add dev.fence4j:fence-proxy to the class path, or pass an Egress to the builder.");
      }
      egress = found.get(0);
    }
    return egress;
  }

  /** Whether no proxy was given or declared. A broken one counts as declared. */
  synchronized boolean lacksEgress() {
    try {
      return egress == null && !ServiceLoader.load(Egress.class, loader).iterator().hasNext();
    } catch (ServiceConfigurationError | LinkageError broken) {
      return false;
    }
  }

  /** Starts and closes the proxy that the class path declares, if any, and says why that failed. */
  Optional<FenceException> proxyFailure() {
    if (egressWasGiven || lacksEgress()) {
      return Optional.empty();
    }
    try {
      egress().open(ProxyRequest.of(HostRules.of(List.of(), List.of()))).close();
      return Optional.empty();
    } catch (IOException | RuntimeException | LinkageError e) {
      return Optional.of(
          Boundary.proxyFailure(e, ". Until then, only launches with no hosts listed work."));
    }
  }

  /** A sentence on the providers that could not be used, to end an error with; or nothing. */
  synchronized String skipped() {
    return broken.isEmpty() ? "" : Text.printable(" Skipped: " + String.join("; ", broken) + ".");
  }

  private <T> void load(Class<T> type, Consumer<T> found) {
    Iterator<T> providers = ServiceLoader.load(type, loader).iterator();
    int failures = 0;
    while (failures < MAX_FAILURES) {
      try {
        if (!providers.hasNext()) {
          return;
        }
        found.accept(providers.next());
      } catch (ServiceConfigurationError | LinkageError | RuntimeException e) {
        failures++;
        skip(e + Optional.ofNullable(e.getCause()).map(cause -> " (" + cause + ")").orElse(""));
      }
    }
  }

  private synchronized void skip(String reason) {
    if (broken.add(reason)) {
      Log.warn("Skipped a provider: " + reason);
    }
  }
}
