package dev.fence4j.agent;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpHandler;
import dev.fence4j.shaded.jackson.databind.JsonNode;
import dev.fence4j.shaded.jackson.databind.ObjectMapper;
import dev.fence4j.shaded.jackson.databind.node.TextNode;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;

/** Speaks four streaming protocols of models, and asks for one tool call after another. */
final class ScriptedModel implements HttpHandler {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final String DONE = "Done.";

  record Call(String tool, Map<String, String> input) {
    JsonNode json() {
      return JSON.valueToTree(input);
    }

    JsonNode jsonAsText() {
      return new TextNode(json().toString());
    }
  }

  /** A request for an answer of the model's. */
  record Request(String host, String key, String text) {}

  final List<Request> requests = new CopyOnWriteArrayList<>();

  private final List<Call> script;

  ScriptedModel(Call... script) {
    this.script = List.of(script);
  }

  @Override
  public void handle(HttpExchange exchange) throws IOException {
    try (exchange) {
      String path = exchange.getRequestURI().getPath();
      String body = new String(exchange.getRequestBody().readAllBytes(), UTF_8);
      if (exchange.getRequestHeaders().containsKey("Upgrade")) {
        // codex then asks by plain HTTP.
        exchange.sendResponseHeaders(426, -1);
      } else if (exchange.getRequestMethod().equals("POST")
          && path.matches(".*(/messages|/responses|/chat/completions|:streamGenerateContent)")) {
        requests.add(new Request(header(exchange, "Host"), key(exchange), path + " " + body));
        send(exchange, "text/event-stream", answer(path, JSON.readTree(body)));
      } else if (path.endsWith("/models")) {
        send(exchange, "application/json", MODELS);
      } else if (path.equals("/copilot_internal/user")) {
        send(exchange, "application/json", COPILOT_USER);
      } else if (path.endsWith("/api-key")) {
        send(exchange, "application/json", "{}");
      } else {
        exchange.sendResponseHeaders(404, -1);
      }
    }
  }

  private static final String MODELS =
      """
      {"object": "list", "models": [], "data": [{"id": "from-settings", "name": "from-settings",
        "object": "model", "model_picker_enabled": true, "supported_endpoints": ["/chat/completions"],
        "capabilities": {"type": "chat", "family": "test", "supports": {"streaming": true, "tool_calls": true},
          "limits": {"max_context_window_tokens": 200000, "max_prompt_tokens": 200000}}}]}
      """;

  private static final String COPILOT_USER =
      """
      {"login": "person", "chat_enabled": true, "copilot_plan": "individual",
       "endpoints": {"api": "https://api.githubcopilot.com"}}
      """;

  private static String header(HttpExchange exchange, String name) {
    return Objects.requireNonNullElse(exchange.getRequestHeaders().getFirst(name), "");
  }

  private static String key(HttpExchange exchange) {
    return Stream.of("x-api-key", "x-goog-api-key", "Authorization")
        .map(name -> header(exchange, name).replaceFirst("^Bearer ", ""))
        .reduce("", String::concat);
  }

  private static void send(HttpExchange exchange, String type, String text) throws IOException {
    exchange.getResponseHeaders().add("Content-Type", type);
    exchange.sendResponseHeaders(200, 0);
    exchange.getResponseBody().write(text.getBytes(UTF_8));
  }

  private String answer(String path, JsonNode request) throws IOException {
    int done =
        Stream.of("tool_use_id", "tool_call_id", "functionResponse", "output")
            .mapToInt(
                result ->
                    Stream.of("messages", "input", "contents")
                        .mapToInt(list -> request.path(list).findValues(result).size())
                        .sum())
            .sum();
    // A request that does not offer the tool is for a title or a summary.
    Optional<Call> call =
        script.stream()
            .skip(done)
            .findFirst()
            .filter(next -> request.path("tools").findValuesAsText("name").contains(next.tool()));
    String id = "call_" + done;
    if (path.endsWith("/messages")) {
      return anthropic(id, call);
    } else if (path.endsWith("/responses")) {
      return responses(id, call);
    }
    return path.endsWith("/completions") ? chat(id, call) : gemini(call);
  }

  private static String anthropic(String id, Optional<Call> call) throws IOException {
    return events(
        """
        {"type": "message_start", "message": {"id": "msg_%1$s", "type": "message", "role": "assistant",
          "model": "m", "content": [], "usage": {"input_tokens": 1, "output_tokens": 1}}}
        {"type": "content_block_start", "index": 0, "content_block": {%2$s}}
        {"type": "content_block_delta", "index": 0, "delta": {%3$s}}
        {"type": "content_block_stop", "index": 0}
        {"type": "message_delta", "delta": {"stop_reason": "%4$s"}, "usage": {"output_tokens": 1}}
        {"type": "message_stop"}
        """
            .formatted(
                id,
                call.map(
                        it ->
                            json(
                                "'type':'tool_use','id':'%s','name':'%s','input':{}",
                                id, it.tool()))
                    .orElse(json("'type':'text','text':''")),
                call.map(it -> json("'type':'input_json_delta','partial_json':%s", it.jsonAsText()))
                    .orElse(json("'type':'text_delta','text':'%s'", DONE)),
                call.isPresent() ? "tool_use" : "end_turn"));
  }

  private static String responses(String id, Optional<Call> call) throws IOException {
    String item =
        call.map(
                it ->
                    json(
                        "'type':'function_call','call_id':'%s','name':'%s','arguments':%s",
                        id, it.tool(), it.jsonAsText()))
            .orElse(
                json(
                    "'type':'message','role':'assistant','content':[{'type':'output_text','annotations':[],'text':'%s'}]",
                    DONE));
    return events(
        """
        {"type": "response.output_item.done", "sequence_number": 0, "output_index": 0, "item": %1$s}
        {"type": "response.completed", "sequence_number": 1, "response": {"id": "r", "object": "response",
          "created_at": 1, "model": "m", "status": "completed", "output": [%1$s]}}
        """
            .formatted(json("{'id':'item_%s','status':'completed',%s}", id, item)));
  }

  private static String chat(String id, Optional<Call> call) throws IOException {
    String delta =
        call.map(
                it ->
                    json(
                        "'tool_calls':[{'index':0,'id':'%s','type':'function','function':{'name':'%s','arguments':%s}}]",
                        id, it.tool(), it.jsonAsText()))
            .orElse(json("'content':'%s'", DONE));
    return events(
            """
            {"id": "c", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices":
              [{"index": 0, "delta": {"role": "assistant", %s}, "finish_reason": "%s"}]}
            """
                .formatted(delta, call.isPresent() ? "tool_calls" : "stop"))
        + "data: [DONE]\n\n";
  }

  private static String gemini(Optional<Call> call) throws IOException {
    String part =
        call.map(it -> json("'functionCall':{'name':'%s','args':%s}", it.tool(), it.json()))
            .orElse(json("'text':'%s'", DONE));
    return events(
        json(
            "{'candidates':[{'content':{'role':'model','parts':[{%s}]},'finishReason':'STOP'}]}",
            part));
  }

  /** The pattern has single quotes in place of double ones. */
  private static String json(String pattern, Object... values) {
    return pattern.replace('\'', '"').formatted(values);
  }

  private static String events(String objects) throws IOException {
    StringBuilder stream = new StringBuilder();
    for (JsonNode data : JSON.readerFor(JsonNode.class).<JsonNode>readValues(objects).readAll()) {
      stream.append(data.has("type") ? "event: " + data.path("type").asText() + "\n" : "");
      stream.append("data: ").append(data).append("\n\n");
    }
    return stream.toString();
  }
}
