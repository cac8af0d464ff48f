package dev.fence4j.linux.supervisor.enforce;

import static dev.fence4j.launcher.kernel.Abi.AF_INET6;
import static dev.fence4j.launcher.kernel.Abi.AF_UNIX;
import static dev.fence4j.launcher.kernel.Abi.AF_UNSPEC;
import static dev.fence4j.launcher.kernel.Abi.EACCES;
import static dev.fence4j.launcher.kernel.Abi.EAFNOSUPPORT;
import static dev.fence4j.launcher.kernel.Abi.ECONNREFUSED;
import static dev.fence4j.launcher.kernel.Abi.ENETUNREACH;
import static dev.fence4j.launcher.kernel.Abi.ENFILE;

import dev.fence4j.internal.host.ExtendedRequest;
import dev.fence4j.internal.net.Endpoint;
import dev.fence4j.internal.net.HostRules;
import dev.fence4j.internal.net.LiveHosts;
import dev.fence4j.linux.supervisor.config.EffectiveAccess;
import dev.fence4j.linux.supervisor.config.SupervisorConfig;
import dev.fence4j.linux.supervisor.enforce.OwnListeners.Holder;
import dev.fence4j.linux.supervisor.kernel.Address;
import dev.fence4j.linux.supervisor.kernel.Call;
import dev.fence4j.linux.supervisor.kernel.Descriptor;
import dev.fence4j.linux.supervisor.kernel.Errno;
import dev.fence4j.linux.supervisor.kernel.Kernel;
import dev.fence4j.linux.supervisor.kernel.Names;
import dev.fence4j.linux.supervisor.kernel.Status;
import dev.fence4j.spi.WrapRequest;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Decides which addresses the child may connect to. */
public record Destinations(
    SupervisorConfig config,
    WrapRequest request,
    LiveHosts hosts,
    OwnListeners own,
    EffectiveAccess access,
    Names names) {

  /**
   * The verdict on an address, and where to connect if it is allowed. A Unix socket is reached
   * through {@code file}, which stays open until then.
   */
  public record Destination(
      Verdict verdict, Address address, @Nullable Descriptor file, boolean isListedPort)
      implements AutoCloseable {
    Destination(Verdict verdict, Address address, @Nullable Descriptor file) {
      this(verdict, address, file, false);
    }

    @Override
    public void close() {
      if (file != null) {
        file.close();
      }
    }
  }

  /**
   * A refusal has the error that the child would get in a network namespace of its own. An error
   * that is no refusal, as when nothing listens, is thrown.
   */
  public Destination judge(Call call, Address to) throws Errno {
    if (to.isIp()) {
      return judgeIp(to);
    } else if (to.family() == AF_UNIX) {
      return to.name().startsWith("\0") ? judgeAbstract(to) : judgePath(call);
    } else if (to.family() == AF_UNSPEC) {
      // This disconnects, which can also end a listener.
      return new Destination(Verdict.SUCCEED, to, null);
    }
    throw new Errno(EAFNOSUPPORT);
  }

  public boolean isProxy(Address to) {
    return to.isIp()
        && request.proxy().filter(new InetSocketAddress(to.ip(), to.port())::equals).isPresent();
  }

  private Destination judgeIp(Address to) throws Errno {
    InetAddress ip = to.destination();
    int port = to.port();
    if (config.openNetwork() || !ip.isLoopbackAddress()) {
      return new Destination(verdictOn(ip, port, config.openNetwork() ? 0 : ENETUNREACH), to, null);
    } else if (config.hasOwnLoopback() || isProxy(to)) {
      return new Destination(Verdict.SUCCEED, to, null);
    } else if (port == 0) {
      throw new Errno(ECONNREFUSED);
    }
    boolean listed = listedAs(ip, port).isPresent();
    if (listed
        && !config.monitor()
        && ExtendedRequest.httpRulesOf(request).coversLoopback(OptionalInt.of(port))) {
      Optional<Integer> redirect = redirect(ip, port);
      if (redirect.isPresent()) {
        return new Destination(
            Verdict.SUCCEED, Address.ofIp(to.family(), Address.LOOPBACK, redirect.get()), null);
      }
      // A direct connection would go past the keys and the request rules.
      listed = false;
    }
    Holder holder = listed ? Holder.CHILD : own.ofPort(ip, port);
    if (holder != Holder.NOBODY) {
      Verdict verdict = verdictOn(ip, port, holder == Holder.CHILD ? 0 : ECONNREFUSED);
      return new Destination(verdict, Address.ofIp(to.family(), ip, port), null, listed);
    }
    // A server that asked for both families was bound to the IPv4 loopback alone.
    if (to.family() == AF_INET6
        && ip.equals(Address.LOOPBACK6)
        && own.ofPort(Address.LOOPBACK, port) == Holder.CHILD) {
      return new Destination(Verdict.SUCCEED, Address.ofIp(AF_INET6, Address.LOOPBACK, port), null);
    }
    throw new Errno(ECONNREFUSED);
  }

  private Verdict verdictOn(InetAddress ip, int port, int errno) {
    // Port 0 reaches nothing: libc connects to it to learn which source address it would use.
    boolean notable = port != 0 && (config.monitor() || errno != 0);
    return Verdict.finish(
        errno, notable ? Endpoint.of(ip.getHostAddress(), port).toString() : null);
  }

  /** The spelling by which the rules allow this port of the host's loopback, if they do. */
  Optional<Endpoint> listedAs(InetAddress ip, int port) {
    List<Endpoint> spellings = spellings(ip, port);
    HostRules rules = hosts.get();
    return spellings.stream().allMatch(name -> rules.denyMatching(name).isEmpty())
        ? spellings.stream().filter(rules::allows).findFirst()
        : Optional.empty();
  }

  private static List<Endpoint> spellings(InetAddress ip, int port) {
    Endpoint literal = Endpoint.of(ip.getHostAddress(), port);
    boolean isLocalhost = ip.equals(Address.LOOPBACK) || ip.equals(Address.LOOPBACK6);
    return isLocalhost ? List.of(literal, Endpoint.of("localhost", port)) : List.of(literal);
  }

  /** The port where the proxy takes the connections to this one. */
  private Optional<Integer> redirect(InetAddress ip, int port) {
    Map<String, Integer> ports =
        request instanceof ExtendedRequest extended ? extended.redirects() : Map.of();
    return spellings(ip, port).stream()
        .flatMap(name -> Stream.ofNullable(ports.get(name.toString())))
        .findFirst();
  }

  private Destination judgeAbstract(Address to) throws Errno {
    return new Destination(
        verdictOn("@" + to.name().substring(1), own.ofAbstractName(to.name())), to, null);
  }

  private static Verdict verdictOn(String socket, Holder holder) throws Errno {
    if (holder == Holder.NOBODY) {
      throw new Errno(ECONNREFUSED);
    }
    return Verdict.finish(holder == Holder.CHILD ? 0 : EACCES, socket);
  }

  private Destination judgePath(Call call) throws Errno {
    Descriptor file = call.copyOfFile().orElseThrow(() -> new Errno(ENFILE));
    try {
      Status status = file.status();
      if (!status.isSocket()) {
        throw new Errno(ECONNREFUSED);
      }
      String real = Kernel.readLink(file.link());
      // From a network namespace the table does not show the host's servers.
      boolean foreign = config.hasOwnLoopback() && !access.isWritableInside(names.path(real));
      Verdict verdict = verdictOn(real, foreign ? Holder.HOST : own.ofFile(status));
      return new Destination(verdict, Address.ofPath(file.link()), file);
    } catch (Errno | RuntimeException e) {
      file.close();
      throw e;
    }
  }
}
