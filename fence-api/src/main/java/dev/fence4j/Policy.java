package dev.fence4j;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.fence4j.PathRule.Kind;
import dev.fence4j.internal.net.HostPattern;
import dev.fence4j.internal.net.HostRules;
import dev.fence4j.internal.net.RequestRule;
import dev.fence4j.internal.util.Text;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * What a launch may write, read and reach. Immutable, and the same on every backend.
 *
 * <ul>
 *   <li><b>Writes</b> start closed, and a write deny always wins.
 *   <li><b>Reads</b> start open, less the credential stores. The deepest rule decides, and a tie is
 *       a deny. A writable path is readable; a read-denied path is not writable.
 *   <li><b>Network</b> starts closed.
 * </ul>
 *
 * <p>Paths are literal, and are resolved to real paths at each launch. A policy holds at most
 * 10,000 paths and 10,000 hosts.
 */
public final class Policy {
  private final List<PathRule> pathRules;
  private final List<DenyPattern> denyPatterns;
  private final List<Key> keys;
  private final List<String> allowedRequests;
  private final ResourceLimits limits;
  private final List<Path> workspaces;
  private final List<String> allowedHosts;
  private final List<String> deniedHosts;
  private final Set<Object> tags;
  private final boolean confinesReads;
  private final boolean hasPrivateHome;
  private final boolean allowsAllNetwork;
  private final Mode mode;
  private final Set<Guarantee> tolerated;
  private final Set<Guarantee> required;

  private Policy(Builder builder) {
    pathRules = List.copyOf(builder.pathRules);
    denyPatterns = List.copyOf(builder.denyPatterns);
    keys = List.copyOf(builder.keys.values());
    allowedRequests = List.copyOf(builder.allowedRequests);
    limits = builder.limits;
    workspaces = List.copyOf(builder.workspaces);
    allowedHosts = List.copyOf(builder.allowedHosts);
    deniedHosts = List.copyOf(builder.deniedHosts);
    tags = Set.copyOf(builder.tags);
    confinesReads = builder.confinesReads;
    hasPrivateHome = builder.hasPrivateHome;
    allowsAllNetwork = builder.allowsAllNetwork;
    mode = builder.mode;
    tolerated = Collections.unmodifiableSet(new LinkedHashSet<>(builder.tolerated));
    required = Collections.unmodifiableSet(new LinkedHashSet<>(builder.required));
  }

  /** Starts from no writes, no network, and reads of all but the credential stores. */
  public static Builder builder() {
    return new Builder();
  }

  /** A builder that starts from this policy, its mode included. */
  public Builder toBuilder() {
    return builder().include(this).mode(mode);
  }

  /** The path rules as they were given, made absolute. */
  public List<PathRule> pathRules() {
    return pathRules;
  }

  /** The folders given to {@link Builder#workspace}, made absolute. */
  public List<Path> workspaces() {
    return workspaces;
  }

  /** The entries of {@link Builder#allowHost}, in order and in canonical form. */
  public List<String> allowedHosts() {
    return allowedHosts;
  }

  /** As {@link #allowedHosts}, for {@link Builder#denyHost}. */
  public List<String> deniedHosts() {
    return deniedHosts;
  }

  /** The entries of {@link Builder#denyReadMatching} and {@link Builder#denyWriteMatching}. */
  public List<DenyPattern> denyPatterns() {
    return denyPatterns;
  }

  /** What was given to {@link Builder#key}. */
  public List<Key> keys() {
    return keys;
  }

  /** The entries of {@link Builder#allowRequest}, each as {@code METHOD host/path}. */
  public List<String> allowedRequests() {
    return allowedRequests;
  }

  /** The limits on memory, processes and processor. */
  public ResourceLimits limits() {
    return limits;
  }

  /** What {@link Builder#tag} attached. */
  public Set<Object> tags() {
    return tags;
  }

  /** Whether {@link Builder#confineReads} was called. */
  public boolean confinesReads() {
    return confinesReads;
  }

  /** Whether {@link Builder#privateHome} was called. */
  public boolean hasPrivateHome() {
    return hasPrivateHome;
  }

  /** Whether {@link Builder#allowAllNetwork} was called. */
  public boolean allowsAllNetwork() {
    return allowsAllNetwork;
  }

  /** Whether what the rules do not allow is refused, or only reported. */
  public Mode mode() {
    return mode;
  }

  /** The guarantees that a backend may lack. */
  public Set<Guarantee> tolerated() {
    return tolerated;
  }

  /** The guarantees that were explicitly required, beyond those that the rules need. */
  public Set<Guarantee> required() {
    return required;
  }

  /** A SHA-256, in hex, of the rules. Order, repeats, reasons and keys' values do not count. */
  public String digest() {
    return Text.sha256(String.join("\0", statements()).getBytes(UTF_8));
  }

  /** Hosts store digests, so a later setting may add a statement only when it is used. */
  private SortedSet<String> statements() {
    SortedSet<String> all = new TreeSet<>();
    all.add("MODE " + mode);
    pathRules.forEach(rule -> all.add(rule.kind() + " " + rule.path()));
    workspaces.forEach(folder -> all.add("WORKSPACE " + folder));
    allowedHosts.forEach(host -> all.add("ALLOW_HOST " + host));
    deniedHosts.forEach(host -> all.add("DENY_HOST " + host));
    for (DenyPattern pattern : denyPatterns) {
      String kind = pattern.deniesReading() ? "DENY_READ_MATCHING " : "DENY_WRITE_MATCHING ";
      all.add(kind + pattern.glob() + " //EXCEPT " + String.join(" //", pattern.exceptions()));
    }
    keys.forEach(key -> all.add("KEY " + key));
    allowedRequests.forEach(rule -> all.add("ALLOW_REQUEST " + rule));
    limits.entries().forEach(limit -> all.add("LIMIT " + limit));
    tolerated.forEach(gap -> all.add("TOLERATE " + gap));
    required.forEach(guarantee -> all.add("REQUIRE " + guarantee));
    if (confinesReads) {
      all.add("CONFINE_READS");
    }
    if (hasPrivateHome) {
      all.add("PRIVATE_HOME");
    }
    if (allowsAllNetwork) {
      all.add("ALLOW_ALL_NETWORK");
    }
    return all;
  }

  /** Policies are equal when their {@linkplain #digest digests} are. */
  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Policy that && statements().equals(that.statements());
  }

  @Override
  public int hashCode() {
    return statements().hashCode();
  }

  @Override
  public String toString() {
    return Text.printable("Policy" + statements());
  }

  /**
   * Builds a {@link Policy}. Not thread-safe. A malformed value, or one past a limit, throws {@link
   * IllegalArgumentException} where it is given.
   */
  public static final class Builder {
    /** The most path rules and workspaces, together, in one policy. */
    static final int MAX_PATHS = 10_000;

    /** The most keys, the most request rules, and the most patterns in one policy. */
    private static final int MAX_OTHERS = 1_000;

    private final Set<PathRule> pathRules = new LinkedHashSet<>();
    private final Set<Path> workspaces = new LinkedHashSet<>();
    private final Set<String> allowedHosts = new LinkedHashSet<>();
    private final Set<String> deniedHosts = new LinkedHashSet<>();
    private final Set<Guarantee> tolerated = new LinkedHashSet<>();
    private final Set<Guarantee> required = new LinkedHashSet<>();
    private final Set<Object> tags = new HashSet<>();
    private final Set<DenyPattern> denyPatterns = new LinkedHashSet<>();
    private final Map<String, Key> keys = new LinkedHashMap<>();
    private final Set<String> allowedRequests = new LinkedHashSet<>();
    private ResourceLimits limits = ResourceLimits.NONE;
    private boolean confinesReads;
    private boolean hasPrivateHome;
    private boolean allowsAllNetwork;
    private Mode mode = Mode.ENFORCE;

    private Builder() {}

    /** Grants writing. At launch the path must exist and must not pass through a symlink. */
    public Builder allowWrite(Path path) {
      return allowWrite(path, "");
    }

    /** As {@link #allowWrite(Path)}, with a reason for plans to show. */
    public Builder allowWrite(Path path, String reason) {
      return add(PathRule.of(Kind.ALLOW_WRITE, path, reason));
    }

    /** Refuses writing whatever else is granted, also where the path does not exist yet. */
    public Builder denyWrite(Path path) {
      return denyWrite(path, "");
    }

    /** As {@link #denyWrite(Path)}, with a reason for plans to show. */
    public Builder denyWrite(Path path, String reason) {
      return add(PathRule.of(Kind.DENY_WRITE, path, reason));
    }

    /** Grants reading. A credential store opens only to a grant that names it or a path in it. */
    public Builder allowRead(Path path) {
      return allowRead(path, "");
    }

    /** As {@link #allowRead(Path)}, with a reason for plans to show. */
    public Builder allowRead(Path path, String reason) {
      return add(PathRule.of(Kind.ALLOW_READ, path, reason));
    }

    /** Refuses reading and writing, except where a deeper grant says otherwise. */
    public Builder denyRead(Path path) {
      return denyRead(path, "");
    }

    /** As {@link #denyRead(Path)}, with a reason for plans to show. */
    public Builder denyRead(Path path, String reason) {
      return add(PathRule.of(Kind.DENY_READ, path, reason));
    }

    /**
     * Refuses reading and writing the paths under this policy's grants that match a glob, in the
     * JDK's syntax, and none of the exceptions. A leading {@code **} and slash also match at the
     * top of a grant.
     */
    public Builder denyReadMatching(String glob, String... exceptions) {
      return addOther(denyPatterns, new DenyPattern(true, glob, List.of(exceptions)));
    }

    /** As {@link #denyReadMatching}, for writing alone. */
    public Builder denyWriteMatching(String glob, String... exceptions) {
      return addOther(denyPatterns, new DenyPattern(false, glob, List.of(exceptions)));
    }

    /**
     * Grants writing to a project folder, less what would later run outside the boundary: git's
     * hooks and configuration, shell start-up files, and agent and editor settings.
     */
    public Builder workspace(Path folder) {
      return addPath(workspaces, PathRule.absolute(folder));
    }

    /** Hides everything but the system's folders and the grants. */
    public Builder confineReads() {
      confinesReads = true;
      return this;
    }

    /**
     * Gives the child an empty, writable {@code HOME} that goes with its boundary, and hides the
     * real one but for the grants in it and the tools on the host's {@code PATH}. git keeps the
     * person's name, address and ignore list. It opens nothing that the other rules close.
     */
    public Builder privateHome() {
      hasPrivateHome = true;
      return this;
    }

    /** Allows {@code name}, {@code *.name} or an IP literal, with an optional {@code :port}. */
    public Builder allowHost(String host) {
      return addHost(allowedHosts, HostPattern.parse(host).toString());
    }

    /** Refuses a host, in the form of {@link #allowHost}, whatever else is allowed. */
    public Builder denyHost(String host) {
      return addHost(deniedHosts, HostPattern.parse(host).toString());
    }

    /**
     * Lets the child use a key without seeing it, and allows the key's hosts. It replaces an
     * earlier key with the same variable.
     */
    public Builder key(Key key) {
      if (keys.size() >= MAX_OTHERS && !keys.containsKey(key.variable())) {
        throw full(key.variable(), MAX_OTHERS, "keys; leave out those that the child does not use");
      }
      keys.put(key.variable(), key);
      return this;
    }

    /**
     * Allows a host for the matching requests only, even if a key or {@link #allowHost} also names
     * it. In the path, {@code *} is one segment and {@code **} any number.
     *
     * @param method one such as {@code GET}, which includes {@code HEAD}; {@code *} for any; or the
     *     name of a set of rules: {@code git-fetch} for a repository, {@code npm-install} for a
     *     registry
     * @param hostAndPath such as {@code api.github.com/repos/acme/**}
     */
    public Builder allowRequest(String method, String hostAndPath) {
      RequestRule.expand(method, hostAndPath)
          .forEach(rule -> addOther(allowedRequests, rule.toString()));
      return this;
    }

    /** Limits the memory of all processes together. Of two such limits, the lower holds. */
    public Builder limitMemory(long bytes) {
      return limit(ResourceLimits.ofMemory(bytes));
    }

    /** Limits how many processes exist at once. Of two such limits, the lower holds. */
    public Builder limitProcesses(int count) {
      return limit(ResourceLimits.ofProcesses(count));
    }

    /** Limits the share of the processors, in cores. Of two such limits, the lower holds. */
    public Builder limitCpus(double cores) {
      return limit(ResourceLimits.ofCpus(cores));
    }

    /** Limits the processor time of all processes together. Of two, the lower holds. */
    public Builder limitCpuTime(Duration time) {
      return limit(ResourceLimits.ofCpuTime(time));
    }

    private Builder limit(ResourceLimits more) {
      limits = limits.and(more);
      return this;
    }

    /** Opens the network, with no proxy. The host's Unix sockets stay closed. */
    public Builder allowAllNetwork() {
      allowsAllNetwork = true;
      return this;
    }

    /** Sets the mode: {@link Mode#ENFORCE} unless set. */
    public Builder mode(Mode mode) {
      this.mode = requireNonNull(mode);
      return this;
    }

    /**
     * Attaches an object of the host's, by which to recognise launches under this policy and under
     * every policy that includes it. A tag changes no rule, and counts for neither the digest nor
     * equality.
     */
    public Builder tag(Object tag) {
      tags.add(requireNonNull(tag));
      return this;
    }

    /** Adds everything that {@code other} says, apart from its mode. */
    public Builder include(Policy other) {
      other.pathRules.forEach(this::add);
      other.workspaces.forEach(this::workspace);
      other.allowedHosts.forEach(host -> addHost(allowedHosts, host));
      other.deniedHosts.forEach(host -> addHost(deniedHosts, host));
      other.denyPatterns.forEach(pattern -> addOther(denyPatterns, pattern));
      other.keys.forEach(this::key);
      other.allowedRequests.forEach(rule -> addOther(allowedRequests, rule));
      limit(other.limits);
      tags.addAll(other.tags);
      tolerated.addAll(other.tolerated);
      required.addAll(other.required);
      confinesReads |= other.confinesReads;
      hasPrivateHome |= other.hasPrivateHome;
      allowsAllNetwork |= other.allowsAllNetwork;
      return this;
    }

    /** Accepts a backend that does not keep {@code gap}. The plan records it when that happens. */
    public Builder tolerate(Guarantee gap) {
      if (gap.equals(Guarantee.MONITOR)) {
        throw new IllegalArgumentException(
            "Cannot tolerate \"monitor\": it is a mode, not a gap; use Mode.ENFORCE instead");
      }
      tolerated.add(gap);
      return this;
    }

    /** Refuses a backend that does not keep {@code guarantee}, even if it is also tolerated. */
    public Builder require(Guarantee guarantee) {
      required.add(requireNonNull(guarantee));
      return this;
    }

    /** The policy. No file is looked at until a launch, and the builder may be used again. */
    public Policy build() {
      return new Policy(this);
    }

    private Builder add(PathRule rule) {
      return addPath(pathRules, rule);
    }

    private <T> Builder addPath(Set<T> entries, T entry) {
      int count = pathRules.size() + workspaces.size();
      return add(entries, entry, count, MAX_PATHS, "paths; name their common folder instead");
    }

    private Builder addHost(Set<String> entries, String entry) {
      int count = allowedHosts.size() + deniedHosts.size();
      return add(entries, entry, count, HostRules.MAX_ENTRIES, "hosts; use a wildcard instead");
    }

    private <T> Builder addOther(Set<T> entries, T entry) {
      return add(entries, entry, entries.size(), MAX_OTHERS, "of these; use a wildcard instead");
    }

    private <T> Builder add(Set<T> entries, T entry, int count, int limit, String remedy) {
      if (count >= limit && !entries.contains(entry)) {
        throw full(entry, limit, remedy);
      }
      entries.add(entry);
      return this;
    }

    private static IllegalArgumentException full(Object entry, int limit, String remedy) {
      return new IllegalArgumentException(
          "Cannot add %s: a policy holds at most %s %s"
              .formatted(Text.quoted(entry), limit, remedy));
    }
  }
}
