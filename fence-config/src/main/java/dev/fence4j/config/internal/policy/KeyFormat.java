package dev.fence4j.config.internal.policy;

import dev.fence4j.Key;
import dev.fence4j.Policy;
import dev.fence4j.config.internal.json.JsonWriter;
import dev.fence4j.config.internal.json.Value;
import java.util.List;
import java.util.Optional;

/** An entry of {@code keys}. It names one of the host's variables, and never holds a value. */
final class KeyFormat {
  private KeyFormat() {}

  static void read(Value item, Policy.Builder policy) {
    Optional<String> variable = item.need("variable").text();
    List<Value> hosts = item.need("hosts").items();
    List<Value> headers = item.get("headers").items();
    if (item.get("value").isPresent()) {
      item.get("value")
          .refuse("a file never holds a key's value", "remove it, and set the variable");
    }
    item.refuseOtherKeys();
    if (variable.isPresent()) {
      item.apply(
          () -> {
            Key.Builder key = Key.builder(variable.get());
            for (Value host : hosts) {
              host.as(HostText::parse).ifPresent(entry -> host.apply(() -> key.host(entry)));
            }
            for (Value header : headers) {
              header.text().ifPresent(name -> header.apply(() -> key.header(name)));
            }
            policy.key(key.build());
          });
    }
  }

  static Object write(Key key) {
    return JsonWriter.object(
        "variable", key.variable(),
        "hosts", key.hosts(),
        "headers", Optional.of(key.headers()).filter(named -> !named.isEmpty()));
  }
}
