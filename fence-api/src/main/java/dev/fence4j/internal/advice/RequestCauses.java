package dev.fence4j.internal.advice;

import dev.fence4j.Event;
import dev.fence4j.internal.net.HttpRefusals;

/** Explains what the proxy refused on a host that has a key or a request rule. */
final class RequestCauses {
  private static final String OPENED =
      "the proxy opens TLS to this host, for its key or its request rules, and ";
  private static final String WITHOUT =
      "only an entry with no key and no request rule, which leaves the host a plain tunnel, lets it"
          + " through.";

  private RequestCauses() {}

  static boolean explains(Refusal refusal) {
    return refusal.is(Event.REQUEST) || refusal.is(Event.INSPECT);
  }

  /** Clients open spare connections, and drop them when they are done. */
  static boolean isSpareConnection(Refusal refusal, Circumstances launch) {
    String rule = refusal.event().rule().orElse("");
    return launch.succeeded() && refusal.is(Event.INSPECT) && rule.equals(HttpRefusals.NO_REQUEST);
  }

  static Cause of(Event event) {
    String rule = event.rule().orElse("");
    if (rule.startsWith(HttpRefusals.NO_RULE)) {
      return Cause.closed(
          rule, "It stays closed unless the policy's author adds a request rule for it.");
    } else if (rule.startsWith(HttpRefusals.OWN_KEY)) {
      return Cause.closed(rule, "Send that variable's value as it is, and no other login.");
    } else if (rule.startsWith(HttpRefusals.UNNAMED_HEADER)) {
      return Cause.closed(
          rule,
          "Send it in Authorization, or have the policy's author name that header for the key.");
    } else if (rule.equals(HttpRefusals.ONLY_HTTP_2)) {
      return Cause.closed(
          OPENED + rule, "Have it use HTTP/1.1. If it cannot, as with gRPC, " + WITHOUT);
    } else if (rule.equals(HttpRefusals.DISTRUSTED) || rule.equals(HttpRefusals.NO_REQUEST)) {
      return Cause.closed(
          OPENED + rule + "; it may pin its certificate, or have roots of its own",
          "Have it trust the file that $SSL_CERT_FILE names. If it pins its certificate, "
              + WITHOUT);
    }
    return Cause.closed(rule, "No rule allows that: send an ordinary HTTP/1.1 request.");
  }
}
