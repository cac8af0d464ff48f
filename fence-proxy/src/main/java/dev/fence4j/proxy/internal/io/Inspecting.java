package dev.fence4j.proxy.internal.io;

import static dev.fence4j.shaded.netty.handler.codec.http.HttpHeaderNames.UPGRADE;

import dev.fence4j.internal.net.BoundaryKey;
import dev.fence4j.internal.net.HttpRules;
import dev.fence4j.internal.net.RequestRule;
import dev.fence4j.proxy.internal.rules.Ruling;
import dev.fence4j.shaded.guava.base.Ascii;
import dev.fence4j.shaded.netty.handler.codec.http.HttpHeaders;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Applies the request rules and the keys to one request whose host is allowed. Every request to
 * their hosts passes here, whether it came as plain HTTP, through {@code CONNECT} or through SOCKS.
 */
final class Inspecting implements Stage {
  /** Carries a request on. */
  interface Next {
    Stage start() throws Failure;
  }

  private record Answers(Map<BoundaryKey, String> values, Map<BoundaryKey, String> errors) {}

  private final Connection connection;
  private final ProxyContext context;
  private final AccessRecord access;
  private final List<BoundaryKey> keys;
  private final @Nullable KeySwap swap;
  private final Next next;
  private @Nullable Runnable question;
  private volatile @Nullable Answers answers;

  Inspecting(Connection connection, AccessRecord access, Request request, Next next)
      throws Failure {
    this.connection = connection;
    this.access = access;
    this.next = next;
    context = connection.context();
    context.inspected().incrementAndGet();
    HttpRules rules = context.request().httpRules();
    keys = rules.keysFor(request.target());
    refuseIf(RequestCheck.misuse(request));
    List<RequestRule> narrowing = context.filter().narrowing(request.target());
    if (!narrowing.isEmpty()) {
      access.applyToRequest(RequestCheck.judge(request, narrowing).under(context.request().mode()));
    }
    keepReadable(request.head().headers());
    swap = keys.isEmpty() ? null : new KeySwap(request, rules.keys(), keys);
    if (swap != null) {
      if (swap.foreign.isPresent()) {
        access.applyToRequest(Ruling.refuse(swap.foreign.get()).under(context.request().mode()));
      }
      if (!swap.used().isEmpty()
          && !connection.client().hasTls()
          && !request.target().isLoopback()) {
        refuseIf(Optional.of("a key goes only over TLS, or to a listed port of localhost"));
      }
      swap.unswapped.ifPresent(why -> connection.deliver(access.refusal(why)));
    }
  }

  private void refuseIf(Optional<String> reason) throws Failure {
    if (reason.isPresent()) {
      access.applyToRequest(Ruling.refuse(reason.get()));
    }
  }

  /** Takes out whatever would let the origin answer in a form that the proxy cannot read. */
  private void keepReadable(HttpHeaders headers) {
    // The request itself goes on, since the JDK's client offers h2c with every plain request.
    if (!Ascii.equalsIgnoreCase(String.join(",", headers.getAll(UPGRADE)), "websocket")) {
      headers.remove(UPGRADE).remove("HTTP2-Settings");
    }
    if (!keys.isEmpty()) {
      headers.set("Accept-Encoding", "identity").remove("Sec-WebSocket-Extensions");
    }
  }

  @Override
  public Stage advance() throws Failure {
    if (swap == null) {
      return next.start();
    }
    if (keys.stream().noneMatch(BoundaryKey::isSupplied)) {
      answers = ask();
    } else if (question == null) {
      question =
          () -> {
            answers = ask();
            Loop.execute(connection::advance);
          };
      connection.setDeadline(context.settings().connectTimeout().toNanos());
      context.suppliers().execute(question);
    }
    Answers given = answers;
    if (given == null) {
      if (connection.isPastDeadline()) {
        throw new Failure(Failure.Kind.TIMED_OUT, "the supplier of its key did not answer in time");
      }
      return this;
    }
    connection.clearDeadline();
    // Also those that this request does not use, so that its response is scrubbed of them.
    given.values().forEach(context.values()::add);
    for (BoundaryKey key : swap.used()) {
      String error = given.errors().get(key);
      if (error != null) {
        throw new Failure(Failure.Kind.UNREACHABLE, error);
      }
    }
    swap.apply(given.values());
    return next.start();
  }

  private Answers ask() {
    Answers all = new Answers(new HashMap<>(), new HashMap<>());
    for (BoundaryKey key : keys) {
      try {
        all.values().put(key, key.value());
      } catch (IllegalArgumentException e) {
        all.errors().put(key, String.valueOf(e.getMessage()));
      }
    }
    return all;
  }

  @Override
  public void leave() {
    if (question != null && answers == null) {
      context.suppliers().remove(question);
    }
  }
}
