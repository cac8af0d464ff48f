package dev.fence4j.internal.spi;

import dev.fence4j.FenceException;
import dev.fence4j.Key;
import dev.fence4j.Policy;
import dev.fence4j.internal.net.BoundaryKey;
import dev.fence4j.internal.net.HostPattern;
import dev.fence4j.internal.net.HttpRules;
import dev.fence4j.internal.net.KeyText;
import dev.fence4j.internal.net.RequestRule;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/** Finds the values of a policy's keys and makes their stand-ins, for a boundary or a proxy. */
public final class KeyResolver {
  private KeyResolver() {}

  public static HttpRules resolve(Policy policy, Map<String, String> hostEnvironment)
      throws FenceException {
    if (policy.keys().isEmpty() && policy.allowedRequests().isEmpty()) {
      return HttpRules.NONE;
    }
    if (policy.allowsAllNetwork()) {
      throw new FenceException(
          FenceException.PROXY_FAILED,
          "Keys and request rules need the proxy, and an open network has none.",
          "List the hosts in place of opening the network, or leave the keys and rules out.");
    }
    List<BoundaryKey> keys = new ArrayList<>();
    for (Key key : policy.keys()) {
      try {
        keys.add(resolve(key, hostEnvironment));
      } catch (IllegalArgumentException e) {
        String source =
            key.supplier().isPresent() ? "its supplier" : "the host's variable of that name";
        throw new FenceException(
            FenceException.BAD_KEY, e.getMessage() + ".", "Its value comes from " + source + ".");
      }
    }
    return new HttpRules(
        List.copyOf(keys), policy.allowedRequests().stream().map(RequestRule::parse).toList());
  }

  private static BoundaryKey resolve(Key key, Map<String, String> hostEnvironment) {
    String variable = key.variable();
    Supplier<String> supplier =
        key.supplier().orElseGet(() -> new KeyText.Fixed(variable, hostEnvironment.get(variable)));
    String value = BoundaryKey.ask(variable, supplier);
    String standIn = key.standIn().orElseGet(() -> KeyText.standInFor(value));
    if (standIn.contains(value)) {
      throw new IllegalArgumentException(
          "Invalid key " + variable + ": its stand-in holds its value; give another");
    }
    List<HostPattern> hosts = key.hosts().stream().map(HostPattern::parse).toList();
    return new BoundaryKey(variable, standIn, hosts, key.headers(), value, supplier);
  }
}
