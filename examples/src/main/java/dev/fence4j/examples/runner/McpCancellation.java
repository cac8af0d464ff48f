package dev.fence4j.examples.runner;

import io.modelcontextprotocol.spec.McpSchema.JSONRPCMessage;
import io.modelcontextprotocol.spec.McpSchema.JSONRPCNotification;
import io.modelcontextprotocol.spec.McpSchema.JSONRPCRequest;
import io.modelcontextprotocol.spec.McpServerSession;
import io.modelcontextprotocol.spec.McpServerTransport;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import reactor.core.publisher.Mono;

/**
 * Stands before the SDK's session, which ignores a client's cancellation. A cancelled request gets
 * no answer, and the thread that carries it out is interrupted.
 */
final class McpCancellation extends McpServerSession {
  private final McpServerSession session;
  private final Map<String, CompletableFuture<Boolean>> cancelled = new ConcurrentHashMap<>();

  McpCancellation(McpServerSession session, McpServerTransport transport) {
    super(session.getId(), Duration.ZERO, transport, request -> Mono.empty(), Map.of(), Map.of());
    this.session = session;
  }

  @Override
  public Mono<Void> handle(JSONRPCMessage message) {
    if (message instanceof JSONRPCRequest request) {
      String id = String.valueOf(request.id());
      CompletableFuture<Boolean> signal = new CompletableFuture<>();
      cancelled.put(id, signal);
      return session
          .handle(message)
          .takeUntilOther(Mono.fromFuture(signal))
          .doFinally(how -> cancelled.remove(id, signal));
    } else if (message instanceof JSONRPCNotification notification
        && notification.method().equals("notifications/cancelled")
        && notification.params() instanceof Map<?, ?> parameters) {
      cancelled
          .getOrDefault(String.valueOf(parameters.get("requestId")), new CompletableFuture<>())
          .complete(true);
      return Mono.empty();
    }
    return session.handle(message);
  }
}
