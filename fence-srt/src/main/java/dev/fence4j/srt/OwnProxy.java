package dev.fence4j.srt;

import dev.fence4j.FenceException;
import dev.fence4j.internal.net.HostPattern;
import dev.fence4j.spi.WrapRequest;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** srt's own proxy and host list, for a host that has no {@code Egress}. */
final class OwnProxy {
  static final String WARNING =
      "No proxy of Fence's is present, so srt's own applies the host list. It reports no"
          + " refusals, and answers 407 to java.net.http.HttpClient. Add dev.fence4j:fence-proxy.";

  private static final List<String> ADDRESSES =
      List.of("http_proxy", "https_proxy", "all_proxy", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY");

  private OwnProxy() {}

  static boolean isUsed(WrapRequest request) {
    return request.proxy().isEmpty() && !request.allowedHosts().isEmpty();
  }

  /** The entries as srt spells them. It would refuse the whole file for one that it rejects. */
  static List<String> entries(List<String> listed) throws FenceException {
    List<HostPattern> hosts = listed.stream().map(HostPattern::parse).toList();
    List<HostPattern> rejected = hosts.stream().filter(OwnProxy::isRejected).toList();
    if (!rejected.isEmpty()) {
      throw new FenceException(
          FenceException.PROXY_FAILED,
          "srt's own host list rejects " + rejected + ": it takes only names with a dot.",
          "Give each in full, or add dev.fence4j:fence-proxy to the class path.");
    }
    return hosts.stream().map(HostPattern::toString).toList();
  }

  private static boolean isRejected(HostPattern entry) {
    String host = entry.host();
    return !host.contains(".") && !host.contains(":") && !entry.isLoopback();
  }

  /** The variables that hold srt's address and password, which only srt knows. */
  static List<String> inherited(WrapRequest request) {
    return ADDRESSES.stream()
        .filter(name -> isUsed(request) && !request.environment().containsKey(name))
        .toList();
  }

  /** Adds the other variables that clients need for srt's proxy, unless the command sets them. */
  static void addVariables(WrapRequest request, Path javaAgent, Map<String, String> environment) {
    // srt's own list of exceptions would cut off listed loopback ports and private addresses.
    boolean listsLoopback =
        request.allowedHosts().stream().map(HostPattern::parse).anyMatch(HostPattern::isLoopback);
    String exceptions = listsLoopback ? "" : "localhost,127.0.0.1,::1,0.0.0.0,::";
    environment.putIfAbsent("no_proxy", exceptions);
    environment.putIfAbsent("NO_PROXY", exceptions);
    environment.putIfAbsent("NODE_USE_ENV_PROXY", "1");
    // A JVM takes a proxy's password only from code, so srt's Java agent supplies it.
    String options =
        "\"-javaagent:" + javaAgent + "\"" + (listsLoopback ? " -Dhttp.nonProxyHosts=" : "");
    environment.merge("JAVA_TOOL_OPTIONS", options, (given, ours) -> ours + " " + given);
  }
}
