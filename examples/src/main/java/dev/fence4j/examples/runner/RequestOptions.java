package dev.fence4j.examples.runner;

import dev.fence4j.Key;
import dev.fence4j.internal.net.RequestRule;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import picocli.CommandLine.Option;

/** {@code --key} and {@code --request}, for a boundary or for the proxy alone. */
final class RequestOptions {
  @Option(
      names = "--key",
      paramLabel = "VARIABLE@HOST[,HOST]",
      description = "Let the command use this variable's value at those hosts, and never see it.")
  List<String> keys = new ArrayList<>();

  @Option(
      names = "--key-header",
      paramLabel = "VARIABLE=NAME",
      description = "That key goes in this header too, besides Authorization.")
  List<String> headers = new ArrayList<>();

  @Option(
      names = "--request",
      paramLabel = "'METHOD HOST/PATH'",
      description = "Allow the host for matching requests only.")
  List<String> requests = new ArrayList<>();

  /** No message quotes an entry, since someone may type a key's value into it. */
  List<Key> keys() {
    Map<String, Key.Builder> all = new LinkedHashMap<>();
    for (String entry : keys) {
      String[] parts = entry.split("@", -1);
      if (parts.length != 2 || parts[0].contains("=")) {
        throw new IllegalArgumentException(
            "Invalid --key: write VARIABLE@HOST, and set that variable to the value");
      }
      List.of(parts[1].split(",", -1)).forEach(all.computeIfAbsent(parts[0], Key::builder)::host);
    }
    for (String entry : headers) {
      String[] parts = entry.split("=", 2);
      Key.Builder key = all.get(parts[0]);
      if (parts.length != 2 || key == null) {
        throw new IllegalArgumentException(
            "Invalid --key-header: write VARIABLE=NAME, with a variable that --key names");
      }
      key.header(parts[1]);
    }
    return all.values().stream().map(Key.Builder::build).toList();
  }

  /** Gives the method and the rest of each rule. */
  void forEachRequest(BiConsumer<String, String> rule) {
    requests.stream()
        .map(RequestRule::words)
        .forEach(words -> rule.accept(words.get(0), words.get(1)));
  }
}
