package dev.fence4j.proxy.internal.rules;

import dev.fence4j.internal.net.Endpoint;
import dev.fence4j.internal.net.HostRules;
import dev.fence4j.internal.util.Log;
import dev.fence4j.shaded.guava.net.InetAddresses;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Keeps an allowed name from leading to this machine, its network or its cloud's credentials. A
 * refusal gives the class and never the address, since the client reads it.
 */
public record AddressGuard(
    HostRules rules, List<AddressRange> privateRanges, Predicate<InetAddress> isOwn) {
  private static final String LIST_IT = "; to allow it, list its IP address as a host too";

  public static boolean isOnAnInterface(InetAddress address) {
    try {
      return NetworkInterface.getByInetAddress(address) != null;
    } catch (SocketException e) {
      Log.warn("Cannot list this machine's addresses, so any may be its own", e);
      return true;
    }
  }

  /** Why {@code target} may not be reached at {@code address}; null if it may. */
  public @Nullable Ruling refusal(Endpoint target, InetAddress address) {
    boolean listed =
        rules.allows(at(address, target))
            || (address.isLoopbackAddress() && target.isLoopback() && rules.allows(target));
    if (listed) {
      return null;
    }
    String verb = target.address().isPresent() ? "is " : "resolves to ";
    for (InetAddress form : AddressClass.withEmbedded(address)) {
      AddressClass kind = AddressClass.of(form);
      if (kind == AddressClass.PRIVATE) {
        if (privateRanges.stream().noneMatch(range -> range.contains(form))) {
          return Ruling.refuse(
              verb
                  + kind.description()
                  + "; to allow an intranet host, list its IP address as a host too,"
                  + " or give the proxy its range with allowPrivateRange");
        }
      } else if (kind != null) {
        return Ruling.refuse(verb + kind.description() + LIST_IT);
      }
      if (isOwn.test(form)) {
        return Ruling.refuse(verb + "this machine's own address" + LIST_IT);
      }
    }
    return null;
  }

  /** {@code address} with the port of {@code target}, as the rules see it. */
  static Endpoint at(InetAddress address, Endpoint target) {
    return target.address().filter(address::equals).isPresent()
        ? target
        : Endpoint.of(InetAddresses.toAddrString(address), target.port());
  }
}
