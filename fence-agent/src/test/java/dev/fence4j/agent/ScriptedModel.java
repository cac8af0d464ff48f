package dev.fence4j.agent;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Speaks Anthropic's streaming protocol on loopback, and asks for one tool call after another. */
final class ScriptedModel implements AutoCloseable {
  private static final ObjectMapper JSON = new ObjectMapper();

  record Call(String tool, Map<String, String> input) {}

  final Set<String> keys = ConcurrentHashMap.newKeySet();
  final Set<String> requests = ConcurrentHashMap.newKeySet();

  private final HttpServer server;
  private final List<Call> script;

  ScriptedModel(List<Call> script) throws IOException {
    this.script = script;
    server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext("/v1/messages", this::answer);
    server.start();
  }

  String url() {
    return "http://127.0.0.1:" + server.getAddress().getPort();
  }

  private void answer(HttpExchange exchange) throws IOException {
    try (exchange) {
      keys.add(String.valueOf(exchange.getRequestHeaders().getFirst("x-api-key")));
      JsonNode request = JSON.readTree(exchange.getRequestBody());
      requests.add(request.toString());
      int done = request.path("messages").findValues("tool_use_id").size();
      // A request with no tools is for a title or a summary.
      boolean calls = !request.path("tools").isEmpty() && done < script.size();
      Map<String, Object> usage = Map.of("input_tokens", 1, "output_tokens", 1);
      Map<String, Object> block = Map.of("type", "text", "text", "");
      Map<String, Object> delta = Map.of("type", "text_delta", "text", "Done.");
      if (calls) {
        Call call = script.get(done);
        block =
            Map.of(
                "type", "tool_use", "id", "toolu_" + done, "name", call.tool(), "input", Map.of());
        delta =
            Map.of(
                "type", "input_json_delta", "partial_json", JSON.writeValueAsString(call.input()));
      }
      Map<String, Object> message =
          Map.of(
              "id",
              "msg_" + done,
              "type",
              "message",
              "role",
              "assistant",
              "model",
              request.path("model").asText(),
              "content",
              List.of(),
              "usage",
              usage);
      Map<String, String> stop = Map.of("stop_reason", calls ? "tool_use" : "end_turn");
      String events =
          event("message_start", Map.of("message", message))
              + event("content_block_start", Map.of("index", 0, "content_block", block))
              + event("content_block_delta", Map.of("index", 0, "delta", delta))
              + event("content_block_stop", Map.of("index", 0))
              + event("message_delta", Map.of("delta", stop, "usage", usage))
              + event("message_stop", Map.of());
      exchange.getResponseHeaders().add("Content-Type", "text/event-stream");
      exchange.sendResponseHeaders(200, 0);
      exchange.getResponseBody().write(events.getBytes(UTF_8));
    }
  }

  private static String event(String type, Map<String, Object> fields) {
    ObjectNode data = JSON.valueToTree(fields);
    data.put("type", type);
    return "event: " + type + "\ndata: " + data + "\n\n";
  }

  @Override
  public void close() {
    server.stop(0);
  }
}
