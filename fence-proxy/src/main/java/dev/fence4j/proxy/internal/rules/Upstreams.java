package dev.fence4j.proxy.internal.rules;

import dev.fence4j.internal.net.Endpoint;
import dev.fence4j.internal.net.HostPattern;
import dev.fence4j.internal.util.Log;
import dev.fence4j.shaded.guava.base.CharMatcher;
import dev.fence4j.shaded.guava.base.Splitter;
import dev.fence4j.shaded.guava.net.InetAddresses;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Which requests go through a company's proxy. Immutable. */
public record Upstreams(
    @Nullable Upstream forTunnels,
    @Nullable Upstream forPlainHttp,
    List<Predicate<Endpoint>> bypass) {
  public static final Upstreams NONE = new Upstreams(null, null, List.of());

  public static Upstreams of(String url, List<String> bypass) {
    Upstream upstream = Upstream.parse(url, "upstream(url)");
    return new Upstreams(upstream, upstream, bypass.stream().map(Upstreams::bypassEntry).toList());
  }

  public static Upstreams fromEnvironment(Map<String, String> environment) throws IOException {
    Upstream forTunnels =
        named(environment, "https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY");
    Upstream forPlainHttp =
        named(environment, "http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY");
    if (forTunnels == null && forPlainHttp == null) {
      return NONE;
    }
    String list = environment.getOrDefault("no_proxy", "");
    List<Predicate<Endpoint>> bypass = new ArrayList<>();
    Splitter entries = Splitter.on(CharMatcher.anyOf(", \t")).omitEmptyStrings();
    for (String entry :
        entries.split(list.isBlank() ? environment.getOrDefault("NO_PROXY", "") : list)) {
      try {
        bypass.add(bypassEntry(entry));
      } catch (IllegalArgumentException e) {
        // Other programs share this variable, each in its own dialect. Without the entry its hosts
        // go through the upstream, so nothing is dialled directly by mistake.
        Log.warn("Ignoring an entry of no_proxy. " + e.getMessage());
      }
    }
    return new Upstreams(forTunnels, forPlainHttp, List.copyOf(bypass));
  }

  private static @Nullable Upstream named(Map<String, String> environment, String... variables)
      throws IOException {
    for (String variable : variables) {
      String url = environment.getOrDefault(variable, "");
      if (!url.isBlank()) {
        try {
          return Upstream.parse(url, variable);
        } catch (IllegalArgumentException e) {
          throw new IOException(e.getMessage() + ", or unset it", e);
        }
      }
    }
    return null;
  }

  private static Predicate<Endpoint> bypassEntry(String entry) {
    if (entry.equals("*")) {
      return target -> true;
    }
    if (entry.contains("/") || InetAddresses.isInetAddress(entry)) {
      AddressRange range = AddressRange.parse(entry);
      return target -> target.address().filter(range::contains).isPresent();
    }
    HostPattern domain = HostPattern.parse(entry.replaceFirst("^\\*?\\.", ""));
    return target ->
        domain.matches(target)
            || (target.host().endsWith("." + domain.host())
                && domain.port().orElse(target.port()) == target.port());
  }

  /** The proxy that carries a request to {@code target}; null to dial it directly. */
  public @Nullable Upstream select(Endpoint target, boolean tunnel) {
    Upstream upstream = tunnel ? forTunnels : forPlainHttp;
    // To the upstream, a loopback address would mean its own machine.
    if (upstream == null || target.isLoopback()) {
      return null;
    }
    return bypass.stream().anyMatch(entry -> entry.test(target)) ? null : upstream;
  }

  public boolean includesLoopbackPort(int port) {
    return Stream.of(forTunnels, forPlainHttp)
        .anyMatch(
            each -> each != null && each.endpoint().isLoopback() && each.endpoint().port() == port);
  }
}
