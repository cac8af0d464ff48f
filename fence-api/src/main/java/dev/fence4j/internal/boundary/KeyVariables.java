package dev.fence4j.internal.boundary;

import dev.fence4j.FenceException;
import dev.fence4j.Guarantee;
import dev.fence4j.Mode;
import dev.fence4j.internal.host.GitVariables;
import dev.fence4j.internal.net.BoundaryKey;
import dev.fence4j.internal.net.HostPattern;
import dev.fence4j.internal.net.HttpRules;
import dev.fence4j.internal.spi.ExtendedFence;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Gives a child its stand-ins, and tells git where they are. */
final class KeyVariables {
  private KeyVariables() {}

  /** Throws unless the backend and its proxy can apply the boundary's keys and request rules. */
  static void check(SelectedBackend backend) throws FenceException {
    if (backend.spec().resolved().http().isEmpty() || !backend.fence().enforces()) {
      return;
    }
    backend
        .proxy()
        .orElseThrow(
            () ->
                new FenceException(
                    FenceException.PROXY_FAILED,
                    "Keys and request rules need Fence's proxy, and there is none.",
                    "Add dev.fence4j:fence-tls to the class path."))
        .requireTls();
    boolean mayTakeThePort =
        backend.spec().policy().mode() == Mode.ENFORCE
            && ProxyRouting.sharesLoopback(backend)
            && backend.check().guarantees().contains(Guarantee.OWN_SERVERS)
            && !(backend.fence() instanceof ExtendedFence own && own.guardsKeyPorts());
    for (BoundaryKey key : backend.spec().resolved().http().keys()) {
      if (mayTakeThePort && key.hosts.stream().anyMatch(HostPattern::isLoopback)) {
        throw new FenceException(
            FenceException.BAD_KEY,
            "Under %s the command could listen on the port of localhost that %s goes to."
                .formatted(backend.fence().id(), key),
            "Choose another backend, or leave that host out of the key.");
      }
    }
  }

  static void set(SelectedBackend backend, Map<String, String> child) {
    HttpRules http = backend.spec().resolved().http();
    // The same secret often has two names, as GH_TOKEN and GITHUB_TOKEN do.
    child.replaceAll((name, value) -> hide(backend, value));
    Set<HostPattern> seen = new HashSet<>();
    for (BoundaryKey key : http.keys()) {
      child.put(key.variable, hide(backend, key.firstValue, key.standIn));
      for (HostPattern host : key.hosts) {
        if (seen.add(host)) {
          for (String scheme : host.isLoopback() ? List.of("https", "http") : List.of("https")) {
            addLogin(child, "credential." + scheme + "://" + host + ".", key.variable);
          }
        }
      }
    }
  }

  /** The text as a child may see it. With the fence off nothing would swap a stand-in back. */
  static String hide(SelectedBackend backend, String text) {
    return hide(backend, text, backend.spec().resolved().http().hideValuesIn(text));
  }

  private static String hide(SelectedBackend backend, String text, String hidden) {
    return backend.fence().enforces() ? hidden : text;
  }

  /** git reads no such variable itself. After a 401 it asks this helper. */
  private static void addLogin(Map<String, String> child, String section, String variable) {
    // The empty value drops the person's own helpers, whose login the proxy would refuse.
    GitVariables.add(child, section + "helper", "");
    GitVariables.add(
        child,
        section + "helper",
        "!f() { test \"$1\" != get || echo \"password=$" + variable + "\"; }; f");
    GitVariables.add(child, section + "username", "x-access-token");
  }
}
