package dev.fence4j;

import dev.fence4j.internal.util.Text;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Something that a policy needs and a backend keeps. An open set, compared by name.
 *
 * <p>A launch is refused when its backend does not keep a guarantee that it needs, unless the
 * policy {@linkplain Policy.Builder#tolerate tolerates} that one.
 */
public final class Guarantee {
  private static final Pattern NAME = Pattern.compile("[a-z][a-z0-9.-]{0,63}");

  private static final List<Guarantee> KNOWN = new ArrayList<>();

  /** No file's content or name changes outside the write grants. Always needed. */
  public static final Guarantee WRITES_CONFINED = constant("writes-confined");

  /** No file's mode, owner, times or attributes change outside the write grants. Always needed. */
  public static final Guarantee METADATA_CONFINED = constant("metadata-confined");

  /** A read-denied path is never read. Always needed, for the credential stores. */
  public static final Guarantee READ_DENY = constant("read-deny");

  /** The host's Unix sockets are out of reach. Always needed. */
  public static final Guarantee HOST_SOCKETS_CLOSED = constant("host-sockets-closed");

  /** No process outside the launch can be signalled. Always needed. */
  public static final Guarantee SIGNALS_CONFINED = constant("signals-confined");

  /** A deny holds inside a write grant. Needed by {@code workspace}, and by any such deny. */
  public static final Guarantee NESTED_DENY = constant("nested-deny");

  /** A symlink on the way to a denied path stays as it is. Needed if one is in a write grant. */
  public static final Guarantee LINKED_DENY = constant("linked-deny");

  /**
   * A denied path stays closed while the host replaces, creates or removes it, and the launch goes
   * on. Needed only if required.
   */
  public static final Guarantee LASTING_DENY = constant("lasting-deny");

  /**
   * The child works on the host's own files, and not on copies, so that each side sees the other's
   * changes at once. Needed only if required.
   */
  public static final Guarantee LIVE_FILES = constant("live-files");

  /** Only system folders and grants can be read. Needed by {@code confineReads}. */
  public static final Guarantee READS_CONFINED = constant("reads-confined");

  /** Nothing is reached except through the proxy. Needed unless all network is allowed. */
  public static final Guarantee NETWORK_CLOSED = constant("network-closed");

  /** The listed hosts can be reached. Needed by {@code allowHost}. */
  public static final Guarantee HOST_LIST = constant("host-list");

  /** The host's network can be used directly. Needed by {@code allowAllNetwork}. */
  public static final Guarantee OPEN_NETWORK = constant("open-network");

  /** A denied host stays unreachable on an open network. Needed by that combination. */
  public static final Guarantee OPEN_NETWORK_DENY = constant("open-network-deny");

  /** Nothing is blocked and accesses are reported. Needed by {@link Mode#MONITOR}. */
  public static final Guarantee MONITOR = constant("monitor");

  /** The child has a working controlling terminal. Needed by {@code withTerminal}. */
  public static final Guarantee TERMINAL = constant("terminal");

  /** The environment of the host's processes cannot be read. Needed only if required. */
  public static final Guarantee HOST_ENVIRONMENT_HIDDEN = constant("host-environment-hidden");

  /** No descendant outlives the launch or the JVM. Needed only if required. */
  public static final Guarantee TREE_ENDS = constant("tree-ends");

  /** The child can serve and reach its own loopback TCP ports. Needed only if required. */
  public static final Guarantee OWN_SERVERS = constant("own-servers");

  /** The child can send datagrams to itself with the network closed. Needed only if required. */
  public static final Guarantee OWN_UDP = constant("own-udp");

  /** The child can serve and reach its own Unix sockets. Needed only if required. */
  public static final Guarantee OWN_UNIX_SOCKETS = constant("own-unix-sockets");

  /**
   * A session's commands share their processes, loopback and {@code /tmp}, and background processes
   * live until it closes. Needed only if required.
   */
  public static final Guarantee SHARED_SESSION = constant("shared-session");

  /** The host can reach a server in a session. Needed by {@code publish}. */
  public static final Guarantee PUBLISHED_PORTS = constant("published-ports");

  /** The whole tree, or session, stays within its memory. Needed by {@code limitMemory}. */
  public static final Guarantee MEMORY_LIMIT = constant("memory-limit");

  /** It stays within its processes and threads. Needed by {@code limitProcesses}. */
  public static final Guarantee PROCESS_LIMIT = constant("process-limit");

  /** It keeps no more cores busy than it may. Needed by {@code limitCpus}. */
  public static final Guarantee CPU_LIMIT = constant("cpu-limit");

  /** It ends once it has used its processor time. Needed by {@code limitCpuTime}. */
  public static final Guarantee CPU_TIME_LIMIT = constant("cpu-time-limit");

  /**
   * The limits on memory and processes are the kernel's own, so they cannot be overshot as a
   * watcher's can. Needed only if required.
   */
  public static final Guarantee KERNEL_LIMITS = constant("kernel-limits");

  private final String name;

  private Guarantee(String name) {
    this.name = name;
  }

  /** The guarantee of that name: one of the constants, or a backend's own. */
  public static Guarantee named(String name) {
    if (!NAME.matcher(name).matches()) {
      throw new IllegalArgumentException(
          "Invalid guarantee "
              + Text.quoted(name)
              + ": use up to 64 lower-case letters, digits, dots and hyphens, as in nested-deny");
    }
    return new Guarantee(name);
  }

  /** The constants of this class. Later releases add more, so a backend lists its own by name. */
  public static List<Guarantee> known() {
    return List.copyOf(KNOWN);
  }

  private static Guarantee constant(String name) {
    Guarantee guarantee = named(name);
    KNOWN.add(guarantee);
    return guarantee;
  }

  /** The name that files and the runner use, such as {@code nested-deny}. */
  public String name() {
    return name;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Guarantee that && name.equals(that.name);
  }

  @Override
  public int hashCode() {
    return name.hashCode();
  }

  @Override
  public String toString() {
    return name;
  }
}
