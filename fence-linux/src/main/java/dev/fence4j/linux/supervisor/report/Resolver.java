package dev.fence4j.linux.supervisor.report;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.fence4j.internal.net.Endpoint;
import dev.fence4j.internal.util.Text;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** The machine's settings for looking names up, which the child's C library follows too. */
public final class Resolver {
  public static final int PORT = 53;

  private final List<InetAddress> servers = new ArrayList<>();
  private final String machine;
  private List<String> searched;

  /** {@code settings} is the text of resolv.conf(5), and {@code machine} the machine's name. */
  Resolver(String settings, String machine) {
    this.machine = machine.strip().toLowerCase(Locale.ROOT);
    int dot = this.machine.indexOf('.');
    searched = dot < 0 ? List.of() : List.of(this.machine.substring(dot + 1));
    for (String line : settings.toLowerCase(Locale.ROOT).lines().toList()) {
      List<String> words = Text.words(line);
      switch (words.size() < 2 ? "" : words.get(0)) {
        case "nameserver" -> addServer(words.get(1));
        case "search", "domain" -> searched = words.subList(1, words.size());
        default -> {}
      }
    }
  }

  public static Resolver ofThisMachine() {
    return new Resolver(read("/etc/resolv.conf"), read("/proc/sys/kernel/hostname"));
  }

  private static String read(String file) {
    try {
      return Files.readString(Path.of(file), ISO_8859_1);
    } catch (IOException absent) {
      return "";
    }
  }

  private void addServer(String address) {
    try {
      Endpoint.of(address.replaceFirst("%.*", ""), PORT).address().ifPresent(servers::add);
    } catch (IllegalArgumentException notAnAddress) {
      // The C library skips such a line too.
    }
  }

  /** A program that cannot read the settings asks loopback. */
  public boolean isServer(InetAddress ip) {
    return ip.isLoopbackAddress() || servers.contains(ip);
  }

  /** The host that a query asks for. A program looks the machine's own name up only in passing. */
  public Optional<String> hostIn(ByteBuffer query) {
    return DnsQuery.hostIn(query).filter(name -> !isMachine(name)).map(this::asTyped);
  }

  private boolean isMachine(String name) {
    return name.equals(machine)
        || searched.stream().anyMatch(domain -> name.equals(machine + suffix(domain)));
  }

  /**
   * In a Kubernetes pod the first query has a search domain after even a whole name. One label
   * before that domain is left, since the program may have asked for just that.
   */
  private String asTyped(String name) {
    return searched.stream()
        .map(Resolver::suffix)
        .filter(name::endsWith)
        .findFirst()
        .map(suffix -> name.substring(0, name.length() - suffix.length()))
        .filter(rest -> rest.contains("."))
        .orElse(name);
  }

  private static String suffix(String domain) {
    return "." + domain.replaceFirst("\\.$", "");
  }
}
