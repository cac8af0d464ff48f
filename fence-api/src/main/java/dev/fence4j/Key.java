package dev.fence4j;

import static java.util.Objects.requireNonNull;

import dev.fence4j.internal.net.HostPattern;
import dev.fence4j.internal.net.KeyText;
import dev.fence4j.internal.util.Text;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A secret that the child uses and never sees. Immutable.
 *
 * <p>The child's variable holds a stand-in. The proxy puts the real value in its place in {@code
 * Authorization} and in the key's named headers, in requests to the key's hosts, and nowhere else.
 */
public final class Key {
  private final String variable;
  private final @Nullable Supplier<String> supplier;
  private final @Nullable String standIn;
  private final List<String> hosts;
  private final List<String> headers;

  private Key(Builder builder) {
    variable = builder.variable;
    supplier = builder.supplier;
    standIn = builder.standIn;
    hosts = List.copyOf(builder.hosts);
    headers = List.copyOf(builder.headers);
  }

  /** A key with a fixed value. Each host is as for {@link Builder#host}. */
  public static Key of(String variable, String value, String... hosts) {
    Builder key = builder(variable).value(value);
    List.of(hosts).forEach(key::host);
    return key.build();
  }

  /** Without a value or a supplier, the key is the host's own variable of that name. */
  public static Builder builder(String variable) {
    return new Builder(variable);
  }

  /** The child's variable that holds the stand-in. */
  public String variable() {
    return variable;
  }

  /** What gives the real value. Empty if that comes from the host's environment. */
  public Optional<Supplier<String>> supplier() {
    return Optional.ofNullable(supplier);
  }

  /** What {@link Builder#standIn} set. */
  public Optional<String> standIn() {
    return Optional.ofNullable(standIn);
  }

  /** A builder that starts from this key. */
  public Builder toBuilder() {
    Builder copy = builder(variable);
    copy.supplier = supplier;
    copy.standIn = standIn;
    copy.hosts.addAll(hosts);
    copy.headers.addAll(headers);
    return copy;
  }

  /** Each as {@code host:port}, sorted. */
  public List<String> hosts() {
    return hosts;
  }

  /** The headers besides {@code Authorization}, in lower case and sorted. */
  public List<String> headers() {
    return headers;
  }

  /** The variable, the hosts and the headers. Never the value. */
  @Override
  public String toString() {
    String named = headers.isEmpty() ? "" : " in " + String.join(",", headers);
    return variable + "@" + String.join(",", hosts) + named;
  }

  /** Builds a {@link Key}. A malformed value throws {@link IllegalArgumentException}. */
  public static final class Builder {
    private static final int MAX_ENTRIES = 100;
    private static final Pattern VARIABLE = Pattern.compile("[A-Za-z_][A-Za-z0-9_]{0,127}");
    private static final Pattern STAND_IN = Pattern.compile("[A-Za-z0-9._~+/-]{12,8192}");
    private static final Pattern HEADER = Pattern.compile("[a-z0-9][a-z0-9_-]{0,127}");

    /** These frame or route a request, or servers log and echo them. */
    private static final Set<String> NOT_FOR_KEYS =
        Set.copyOf(
            Text.words(
"""
host content-length transfer-encoding connection upgrade te trailer expect accept-encoding range
proxy-authorization user-agent referer origin
"""));

    private final String variable;
    private final SortedSet<String> hosts = new TreeSet<>();
    private final SortedSet<String> headers = new TreeSet<>();
    private @Nullable Supplier<String> supplier;
    private @Nullable String standIn;

    private Builder(String variable) {
      if (!VARIABLE.matcher(variable).matches()) {
        // It is not quoted, since it may be the value, given in the wrong place.
        throw new IllegalArgumentException(
            "Invalid variable for a key: use letters, digits and underscores, as in GH_TOKEN");
      }
      this.variable = variable;
    }

    /** A fixed value. */
    public Builder value(String value) {
      return supplier(new KeyText.Fixed(variable, value));
    }

    /**
     * Gives the value, so that it can change during a session. It is asked at each launch and for
     * each request to the key's hosts, on threads of Fence's own, and may block.
     */
    public Builder supplier(Supplier<String> supplier) {
      this.supplier = requireNonNull(supplier);
      return this;
    }

    /**
     * Fixes the stand-in, for a child that reads its key from a file which the host writes. Make it
     * random: any local process that knows it can use the key through a proxy on loopback. By
     * default each boundary gets a new one.
     */
    public Builder standIn(String text) {
      if (!STAND_IN.matcher(text).matches()) {
        throw new IllegalArgumentException(
            "Invalid stand-in for the key %s: use 12 to 8,192 letters, digits and -._~+/"
                .formatted(variable));
      }
      standIn = text;
      return this;
    }

    /** Allows a name or an IP literal, on port 443 unless it ends in {@code :port}. */
    public Builder host(String host) {
      HostPattern entry = HostPattern.parse(host);
      if (entry.isWildcard()) {
        throw invalid("host", host, "a key goes only to hosts that are named in full");
      }
      return add(hosts, entry.port().isPresent() ? entry.toString() : entry + ":443");
    }

    /** Names a header that carries the key, such as {@code x-api-key}. */
    public Builder header(String name) {
      String header = name.toLowerCase(Locale.ROOT);
      if (!HEADER.matcher(header).matches() || NOT_FOR_KEYS.contains(header)) {
        throw invalid("header", name, "name the one that carries the key, such as x-api-key");
      }
      return header.equals("authorization") ? this : add(headers, header);
    }

    /** The key, which needs at least one host. */
    public Key build() {
      if (hosts.isEmpty()) {
        throw new IllegalArgumentException(
            "The key " + variable + " has no host: name each one that may receive it");
      }
      return new Key(this);
    }

    private Builder add(Set<String> entries, String entry) {
      if (entries.size() >= MAX_ENTRIES && !entries.contains(entry)) {
        throw invalid("entry", entry, "a key has at most 100 hosts and 100 headers");
      }
      entries.add(entry);
      return this;
    }

    private IllegalArgumentException invalid(String what, String entry, String remedy) {
      return new IllegalArgumentException(
          "Invalid %s for the key %s, %s: %s"
              .formatted(what, variable, Text.quoted(entry), remedy));
    }
  }
}
