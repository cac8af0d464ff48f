package dev.fence4j.linux.supervisor;

import static dev.fence4j.launcher.kernel.Abi.AF_INET6;
import static dev.fence4j.launcher.kernel.Abi.AF_UNIX;
import static dev.fence4j.launcher.kernel.Abi.AT_FDCWD;
import static dev.fence4j.launcher.kernel.Abi.EACCES;
import static dev.fence4j.launcher.kernel.Abi.EAFNOSUPPORT;
import static dev.fence4j.launcher.kernel.Abi.ECONNREFUSED;
import static dev.fence4j.launcher.kernel.Abi.ENETUNREACH;
import static dev.fence4j.launcher.kernel.Abi.O_PATH;
import static dev.fence4j.launcher.kernel.Abi.RESOLVE_IN_ROOT;

import dev.fence4j.Event;
import dev.fence4j.internal.net.Endpoint;
import dev.fence4j.internal.net.HostRules;
import dev.fence4j.linux.supervisor.OwnListeners.Holder;
import dev.fence4j.linux.supervisor.config.EffectiveAccess;
import dev.fence4j.linux.supervisor.config.SupervisorConfig;
import dev.fence4j.spi.WrapRequest;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Judges and reports where the child connects to. */
final class Destinations {
  private static final int AF_UNSPEC = 0;

  /** Where to connect. A Unix socket's address leads through {@code file}, held open until then. */
  record Permit(Address address, @Nullable Descriptor file) implements AutoCloseable {
    @Override
    public void close() {
      if (file != null) {
        file.close();
      }
    }
  }

  private final SupervisorConfig config;
  private final WrapRequest request;
  private final OwnListeners own;
  private final EffectiveAccess access;
  private final Names names;
  private final Reporter reporter;

  Destinations(
      SupervisorConfig config,
      WrapRequest request,
      OwnListeners own,
      EffectiveAccess access,
      Names names,
      Reporter reporter) {
    this.access = access;
    this.names = names;
    this.config = config;
    this.request = request;
    this.own = own;
    this.reporter = reporter;
  }

  /** Throws the error that the child would get in a network namespace of its own. */
  Permit judge(Call call, Address to) throws Errno {
    if (to.isIp()) {
      return new Permit(judgeIp(call, to), null);
    } else if (to.family() == AF_UNIX) {
      return to.name().startsWith("\0") ? judgeAbstract(call, to) : judgePath(call, to.name());
    } else if (to.family() == AF_UNSPEC) {
      // This disconnects, which can also end a listener.
      return new Permit(to, null);
    }
    throw new Errno(EAFNOSUPPORT);
  }

  boolean isProxy(Address to) {
    return to.isIp()
        && request.proxy().filter(new InetSocketAddress(to.ip(), to.port())::equals).isPresent();
  }

  private Address judgeIp(Call call, Address to) throws Errno {
    InetAddress ip = to.destination();
    int port = to.port();
    boolean local = ip.isLoopbackAddress();
    // Port 0 reaches nothing: libc connects to it to learn which source address it would use.
    if (config.openNetwork() || !local) {
      if (port != 0) {
        report(call, ip, port, config.openNetwork());
      }
      if (!config.openNetwork()) {
        throw new Errno(ENETUNREACH);
      }
      return to;
    } else if (config.hasOwnLoopback() || isProxy(to)) {
      return to;
    } else if (port == 0) {
      throw new Errno(ECONNREFUSED);
    }
    Holder holder = listedAs(ip, port).isPresent() ? Holder.CHILD : own.ofPort(ip, port);
    // A server that asked for both families was given the IPv4 loopback alone.
    if (holder == Holder.NOBODY
        && to.family() == AF_INET6
        && ip.equals(Address.LOOPBACK6)
        && own.ofPort(Address.LOOPBACK, port) == Holder.CHILD) {
      return Address.ofIp(AF_INET6, Address.LOOPBACK, port);
    }
    if (holder != Holder.NOBODY) {
      report(call, ip, port, holder == Holder.CHILD);
    }
    if (holder != Holder.CHILD) {
      throw new Errno(ECONNREFUSED);
    }
    return Address.ofIp(to.family(), ip, port);
  }

  /** The spelling by which the rules allow this port of the host's loopback, if they do. */
  Optional<Endpoint> listedAs(InetAddress ip, int port) {
    Endpoint literal = Endpoint.of(ip.getHostAddress(), port);
    boolean isLocalhost = ip.equals(Address.LOOPBACK) || ip.equals(Address.LOOPBACK6);
    List<Endpoint> spellings =
        isLocalhost ? List.of(literal, Endpoint.of("localhost", port)) : List.of(literal);
    HostRules hosts = HostRules.parse(request.allowedHosts(), request.deniedHosts());
    return spellings.stream().allMatch(name -> hosts.denyMatching(name).isEmpty())
        ? spellings.stream().filter(hosts::allows).findFirst()
        : Optional.empty();
  }

  private void report(Call call, InetAddress ip, int port, boolean allowed) {
    if (config.monitor() || !allowed) {
      String target = Endpoint.of(ip.getHostAddress(), port).toString();
      reporter.report(call, Event.CONNECT, target, allowed);
    }
  }

  private Permit judgeAbstract(Call call, Address to) throws Errno {
    expectChild(call, "@" + to.name().substring(1), own.ofAbstractName(to.name()));
    return new Permit(to, null);
  }

  private Permit judgePath(Call call, String name) throws Errno {
    String path = call.spell(call.place(AT_FDCWD, name));
    Descriptor file;
    try (Descriptor root = Kernel.open(call.proc("root"), O_PATH)) {
      file = Kernel.open(root.number, path, O_PATH, RESOLVE_IN_ROOT);
    }
    try {
      Status status = file.status();
      if (!status.isSocket()) {
        throw new Errno(ECONNREFUSED);
      }
      String real = Kernel.readLink(file.link());
      // From a network namespace the table does not show the host's servers.
      boolean foreign = config.hasOwnLoopback() && !access.isWritableInside(names.path(real));
      expectChild(call, real, foreign ? Holder.HOST : own.ofFile(call, status));
      return new Permit(Address.ofPath(file.link()), file);
    } catch (Errno | RuntimeException e) {
      file.close();
      throw e;
    }
  }

  private void expectChild(Call call, String target, Holder holder) throws Errno {
    if (holder != Holder.NOBODY) {
      reporter.report(call, Event.SOCKET, target, holder == Holder.CHILD);
    }
    if (holder != Holder.CHILD) {
      throw new Errno(holder == Holder.HOST ? EACCES : ECONNREFUSED);
    }
  }
}
