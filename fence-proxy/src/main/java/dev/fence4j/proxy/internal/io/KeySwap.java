package dev.fence4j.proxy.internal.io;

import static java.util.Objects.requireNonNull;

import dev.fence4j.internal.net.BoundaryKey;
import dev.fence4j.internal.net.HttpRefusals;
import dev.fence4j.internal.util.Text;
import dev.fence4j.proxy.internal.rules.Credential;
import dev.fence4j.shaded.guava.base.Ascii;
import dev.fence4j.shaded.netty.handler.codec.http.HttpHeaders;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** The credentials in one request to a host that has keys, and the swap of their stand-ins. */
final class KeySwap {
  /** Well-known services take a key from these, whether or not one of ours names them. */
  private static final Set<String> KNOWN_HEADERS =
      Set.copyOf(
          Text.words(
"""
authorization x-api-key api-key apikey x-goog-api-key private-token job-token deploy-token
x-auth-token x-auth-key x-access-token x-vault-token x-amz-security-token
"""));

  private static final Set<String> KNOWN_PARAMETERS =
      Set.of("access_token", "private_token", "api_key", "api-key", "apikey");

  private record Use(String header, Credential credential, List<BoundaryKey> keys) {}

  private final Request request;
  private final List<BoundaryKey> all;
  private final List<BoundaryKey> own;
  private final List<Use> uses = new ArrayList<>();

  /** Why the request must be refused, if it holds another credential. */
  Optional<String> foreign = Optional.empty();

  /** What to tell the host, if a stand-in is in a header that its key does not name. */
  Optional<String> unswapped = Optional.empty();

  /** {@code own} are those of {@code all} that go to the request's host. */
  KeySwap(Request request, List<BoundaryKey> all, List<BoundaryKey> own) {
    this.request = request;
    this.all = all;
    this.own = own;
    request.head().headers().forEach(header -> read(header.getKey(), header.getValue()));
    for (Map.Entry<String, String> parameter : request.parameters()) {
      String name = Ascii.toLowerCase(parameter.getKey());
      String value = parameter.getValue();
      boolean isKey =
          name.equals("key") ? Credential.looksLikeKey(value) : KNOWN_PARAMETERS.contains(name);
      if (isKey && !value.isEmpty() && !Credential.isStandIn(value, all)) {
        refuse("the query's " + name);
      }
    }
  }

  private void read(String header, String value) {
    String name = RequestCheck.plainName(header);
    List<BoundaryKey> carried =
        own.stream()
            .filter(
                key ->
                    name.equals("authorization")
                        || key.headers.stream().map(RequestCheck::plainName).anyMatch(name::equals))
            .toList();
    if (carried.isEmpty() && !KNOWN_HEADERS.contains(name)) {
      return;
    }
    Optional<Credential> credential = Credential.read(value, all);
    if (credential.isEmpty()) {
      // Some clients send a header with nothing in it for each kind of key that they lack.
      if (!value.matches("(?i)(bearer)?")) {
        refuse("the header " + name);
      }
      return;
    }
    List<BoundaryKey> named = credential.get().keys;
    List<BoundaryKey> swapped = named.stream().filter(carried::contains).toList();
    if (!swapped.isEmpty()) {
      uses.add(new Use(header, credential.get(), swapped));
    } else if (named.stream().anyMatch(own::contains)) {
      unswapped =
          Optional.of(
              "%s: the key %s does not name the header %s"
                  .formatted(HttpRefusals.UNNAMED_HEADER, named.get(0), name));
    }
  }

  private void refuse(String place) {
    List<String> variables = own.stream().map(key -> key.variable).toList();
    foreign =
        Optional.of(
            "%s is in %s; this host takes only the key in %s"
                .formatted(HttpRefusals.OWN_KEY, place, String.join(" or ", variables)));
  }

  /** The keys whose values the request needs. */
  List<BoundaryKey> used() {
    return uses.stream().flatMap(use -> use.keys().stream()).distinct().toList();
  }

  /** Puts in the values, of which there must be one for each key that is {@link #used}. */
  void apply(Map<BoundaryKey, String> values) {
    HttpHeaders headers = request.head().headers();
    uses.forEach(use -> headers.remove(use.header()));
    for (Use use : uses) {
      Map<String, String> byStandIn = new HashMap<>();
      use.keys().forEach(key -> byStandIn.put(key.standIn, requireNonNull(values.get(key))));
      headers.add(use.header(), use.credential().with(byStandIn));
    }
  }
}
