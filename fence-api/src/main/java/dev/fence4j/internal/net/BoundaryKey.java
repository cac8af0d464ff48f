package dev.fence4j.internal.net;

import java.util.List;
import java.util.function.Supplier;

/** A key with its stand-in in one boundary. Compared by identity. Thread-safe. */
public final class BoundaryKey {
  public final String variable;
  public final String standIn;
  public final List<HostPattern> hosts;

  /** In lower case, without {@code authorization}. */
  public final List<String> headers;

  /** The value when the boundary was planned. */
  public final String firstValue;

  private final Supplier<String> supplier;

  public BoundaryKey(
      String variable,
      String standIn,
      List<HostPattern> hosts,
      List<String> headers,
      String firstValue,
      Supplier<String> supplier) {
    this.variable = variable;
    this.standIn = standIn;
    this.hosts = hosts;
    this.headers = headers;
    this.firstValue = firstValue;
    this.supplier = supplier;
  }

  public boolean goesTo(Endpoint target) {
    return hosts.stream().anyMatch(host -> host.matches(target));
  }

  /** Whether {@link #value} can change, and so may block. */
  public boolean isSupplied() {
    return !(supplier instanceof KeyText.Fixed);
  }

  /** Throws {@link IllegalArgumentException}, with a message that is safe to show. */
  public String value() {
    return isSupplied() ? ask(variable, supplier) : firstValue;
  }

  /** As {@link #value}. */
  public static String ask(String variable, Supplier<String> supplier) {
    String value;
    try {
      value = supplier.get();
    } catch (RuntimeException | Error e) {
      // Its message and its cause are left out, since a vault's client may quote a secret in them.
      throw new IllegalArgumentException(
          "Invalid key %s: its supplier threw %s; mend that"
              .formatted(variable, e.getClass().getName()));
    }
    return KeyText.check(variable, value);
  }

  @Override
  public String toString() {
    return variable;
  }
}
