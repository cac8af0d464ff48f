package dev.fence4j.spi;

import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.List;

/** Turns a name into addresses. May block. A test supplies one so that no query is sent. */
@FunctionalInterface
public interface Resolver {
  /** Every address of a canonical name, in the order to try them. */
  List<InetAddress> resolve(String name) throws UnknownHostException;

  /** The JVM's own resolver. */
  static Resolver system() {
    return name -> List.of(InetAddress.getAllByName(name));
  }
}
