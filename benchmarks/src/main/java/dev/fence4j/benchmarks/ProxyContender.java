package dev.fence4j.benchmarks;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.fence4j.proxy.AllowListProxy;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/**
 * A proxy in a process of its own that listens on loopback and allows loopback alone.
 *
 * @param originName a name that it resolves to 127.0.0.1 from a hosts file
 */
record ProxyContender(String name, Process process, String port, String originName)
    implements AutoCloseable {
  /** Not localhost, which Fence answers without its resolver. */
  private static final String ORIGIN = "origin.test";

  /** Fence's process: serves on the given port until its standard input ends. */
  public static void main(String[] args) throws IOException {
    try (AllowListProxy proxy =
        AllowListProxy.builder()
            .allowHost("127.0.0.1")
            .allowHost(ORIGIN)
            .noUpstream()
            .port(Integer.parseInt(args[0]))
            .start()) {
      System.in.readAllBytes();
    }
  }

  static ProxyContender fence(Path folder) throws Exception {
    String port = freePort();
    Path hosts = Files.writeString(folder.resolve("hosts"), "127.0.0.1 " + ORIGIN + "\n");
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    String jar = System.getProperty("java.class.path");
    String main = ProxyContender.class.getName();
    List<String> argv = List.of(java, "-Djdk.net.hosts.file=" + hosts, "-cp", jar, main, port);
    return start("Fence", port, ORIGIN, folder, argv);
  }

  /** {@code fence proxy}, as a person starts it. It prints each event, here to a file. */
  static ProxyContender runner(Path folder, String script) throws Exception {
    String port = freePort();
    List<String> argv = List.of(script, "proxy", "--host", "127.0.0.1", "--port", port);
    return start("runner", port, "localhost", folder, argv);
  }

  static ProxyContender tinyproxy(Path folder) throws Exception {
    String port = freePort();
    Path filter = Files.writeString(folder.resolve("filter"), "^127\\.0\\.0\\.1$\n^localhost$\n");
    Path config =
        Files.writeString(
            folder.resolve("tinyproxy.conf"),
            """
            Listen 127.0.0.1
            Port %s
            MaxClients 4096
            LogLevel Critical
            Filter "%s"
            FilterDefaultDeny Yes
            """
                .formatted(port, filter));
    List<String> argv = List.of("tinyproxy", "-d", "-c", config.toString());
    return start("tinyproxy", port, "localhost", folder, argv);
  }

  static ProxyContender squid(Path folder) throws Exception {
    String port = freePort();
    Path config =
        Files.writeString(
            folder.resolve("squid.conf"),
            """
            http_port 127.0.0.1:%s
            visible_hostname localhost
            dns_nameservers 127.0.0.1
            acl origin dstdomain -n 127.0.0.1 localhost
            http_access allow origin
            http_access deny all
            cache deny all
            access_log none
            cache_log /dev/null
            pid_filename none
            pinger_enable off
            max_filedescriptors 16384
            shutdown_lifetime 0 seconds
            """
                .formatted(port));
    // The service name keeps its shared memory apart from that of a squid that the machine runs.
    List<String> argv = List.of("squid", "-N", "-n", "fence" + port, "-f", config.toString());
    return start("squid", port, "localhost", folder, argv);
  }

  private static String freePort() throws IOException {
    try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      return Integer.toString(socket.getLocalPort());
    }
  }

  private static ProxyContender start(
      String name, String port, String originName, Path folder, List<String> command)
      throws Exception {
    Path log = folder.resolve(name + ".log");
    Process process =
        new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(log.toFile()).start();
    for (int attempt = 0; attempt < 200 && process.isAlive(); attempt++) {
      try (Socket probe = new Socket(InetAddress.getLoopbackAddress(), Integer.parseInt(port))) {
        return new ProxyContender(name, process, port, originName);
      } catch (ConnectException notYet) {
        Thread.sleep(100);
      }
    }
    process.destroyForcibly();
    throw new IOException(name + " did not start: " + Files.readString(log));
  }

  String pid() {
    return Long.toString(process.pid());
  }

  @Override
  public void close() {
    process.destroy();
    process.onExit().completeOnTimeout(process, 5, SECONDS).join().destroyForcibly();
  }
}
