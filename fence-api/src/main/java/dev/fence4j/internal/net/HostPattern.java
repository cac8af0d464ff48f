package dev.fence4j.internal.net;

import dev.fence4j.shaded.guava.net.InternetDomainName;
import java.util.OptionalInt;

/**
 * One entry of a host list: {@code name}, {@code *.name} or an IP literal, with an optional {@code
 * :port}. Immutable.
 *
 * <p>A wildcard matches names at any depth below {@code name}, and not {@code name} itself. An
 * entry with no port matches every port. A name never matches an address, nor the reverse.
 */
public record HostPattern(Authority authority, boolean isWildcard) {
  /**
   * Parses an entry.
   *
   * @throws IllegalArgumentException if it is malformed, is {@code *}, or is a wildcard over a
   *     registry suffix such as {@code *.com}; the message names the entry and the remedy
   */
  public static HostPattern parse(String entry) {
    if (entry.equals("*") || entry.startsWith("*:")) {
      throw Authority.invalid(entry, "it matches every host; list them, or use allowAllNetwork()");
    }
    boolean wildcard = entry.startsWith("*.");
    String text = wildcard ? entry.substring(2) : entry;
    if (text.contains("*")) {
      throw Authority.invalid(entry, "a wildcard is only the first label, as in *.example.org");
    }
    Authority authority = Authority.parse(text, entry);
    if (wildcard && authority.address() != null) {
      throw Authority.invalid(entry, "a wildcard stands before a name, not an address");
    }
    if (wildcard && coversRegistrySuffix(authority.host())) {
      String remedy =
          "anyone can register a name under %1$s; name the domain, as in *.example.%1$s";
      throw Authority.invalid(entry, remedy.formatted(authority.host()));
    }
    return new HostPattern(authority, wildcard);
  }

  private static boolean coversRegistrySuffix(String name) {
    // A registry that sells only third-level names (*.ck) is listed by its children alone.
    return isRegistrySuffix(name) || isRegistrySuffix("any." + name);
  }

  private static boolean isRegistrySuffix(String name) {
    return InternetDomainName.isValid(name) && InternetDomainName.from(name).isRegistrySuffix();
  }

  /** Whether this entry covers that host and port. No name is resolved. */
  public boolean matches(Endpoint endpoint) {
    return (authority.port() == Authority.NO_PORT || authority.port() == endpoint.port())
        && (isWildcard
            ? endpoint.host().endsWith("." + authority.host())
            : endpoint.host().equals(authority.host()));
  }

  /** Whether this entry matches all that the other does. */
  public boolean covers(HostPattern other) {
    boolean isSame = isWildcard == other.isWildcard && host().equals(other.host());
    return (port().isEmpty() || port().equals(other.port()))
        && (isSame || (isWildcard && other.host().endsWith("." + host())));
  }

  /** The canonical name or address, without the wildcard's {@code *.} and without brackets. */
  public String host() {
    return authority.host();
  }

  /** Empty if the entry matches every port. */
  public OptionalInt port() {
    return authority.port() == Authority.NO_PORT
        ? OptionalInt.empty()
        : OptionalInt.of(authority.port());
  }

  /** Whether this entry is {@code localhost} or a loopback literal. */
  public boolean isLoopback() {
    return !isWildcard && authority.isLoopback();
  }

  /** The canonical entry, which parses to an equal pattern. */
  @Override
  public String toString() {
    return (isWildcard ? "*." : "") + authority;
  }
}
