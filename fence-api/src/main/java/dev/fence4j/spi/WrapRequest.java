package dev.fence4j.spi;

import dev.fence4j.Guarantee;
import dev.fence4j.Mode;
import dev.fence4j.ResourceLimits;
import java.net.SocketAddress;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** One launch, resolved and ready to render. All paths are real. */
public interface WrapRequest {
  /** The id that the launch's plan and events carry. */
  String launchId();

  /**
   * Whether this is the trial. A backend may leave out mounts that its own options add, and must
   * otherwise render it as any launch.
   */
  boolean isTrial();

  /** What {@link Fence#check} returned. */
  Mechanism mechanism();

  /** Always {@link Mode#ENFORCE}, unless the backend keeps {@link Guarantee#MONITOR}. */
  Mode mode();

  /** What may be read and written. */
  FileRules files();

  /** What the policy explicitly requires. No option of a backend may weaken these. */
  Set<Guarantee> required();

  /** The gaps that the host accepts. A project's file can add none. */
  Set<Guarantee> tolerated();

  /** The policy's limits. One whose guarantee the backend does not keep has been tolerated. */
  ResourceLimits limits();

  /** Whether the child uses the host's network directly. If not, it reaches only the proxy. */
  boolean openNetwork();

  /** As {@code Policy.allowedHosts}. The proxy applies both lists, where there is one. */
  List<String> allowedHosts();

  /** As {@code Policy.deniedHosts}. */
  List<String> deniedHosts();

  /** Where the proxy listens on the host; empty when there is none. */
  Optional<SocketAddress> proxy();

  /** The listeners to provide inside, for a backend whose {@link ProxyRoute} has relays. */
  List<Relay> relays();

  /** The command and its arguments, to reach the child unchanged. */
  List<String> argv();

  /** The file that the first argument names, if there is one. */
  Optional<Path> program();

  /** The child's working directory. It grants no write. */
  Path directory();

  /** The child's whole environment. Apply it inside the boundary; put no value in an argv. */
  Map<String, String> environment();

  /** The variables that the command itself set or asked to inherit, as against the defaults. */
  Set<String> givenVariables();

  /** The encoding in which this JVM gives paths and arguments to the operating system. */
  Charset charset();

  /** Whether the child keeps its spawner's controlling terminal. */
  boolean terminal();

  /** Whether to report accesses through a {@link Companion}. Always true under Monitor. */
  boolean watch();

  /** This launch's folder, for generated files. No launch can read or write it. */
  Path folder();

  /** The boundary's writable folder that {@code TMPDIR} names. A session's commands share it. */
  Path temporaryFolder();

  /** An empty folder or file of mode 000, to mount over a hidden path. */
  Path mask(boolean folder);

  /**
   * A file whose second byte a wrapper may hold a shared {@code fcntl} lock on until its tree is
   * gone. After a crash, nothing is reaped while that lock is held.
   */
  Path ownerLock();
}
