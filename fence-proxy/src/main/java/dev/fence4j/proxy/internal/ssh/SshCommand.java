package dev.fence4j.proxy.internal.ssh;

import dev.fence4j.internal.util.Text;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.URISyntaxException;
import java.net.URL;
import java.net.UnixDomainSocketAddress;
import java.nio.file.Path;
import java.security.CodeSource;
import java.util.List;

/** Renders the shell command that runs {@code ssh} through a proxy. */
public final class SshCommand {
  private SshCommand() {}

  public static String through(SocketAddress proxy) {
    String where =
        proxy instanceof InetSocketAddress tcp
            ? Integer.toString(tcp.getPort())
            : ((UnixDomainSocketAddress) proxy).getPath().toAbsolutePath().toString();
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    // Two shells read this, git's and then ssh's, and between them ssh expands each %.
    List<String> jvm = List.of(java, "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData");
    List<String> main = List.of("-cp", classPath(), ProxyCommand.class.getName(), where);
    String proxyCommand = (Text.shellWords(jvm) + " " + Text.shellWords(main)).replace("%", "%%");
    return "ssh -o " + Text.shellWord("ProxyCommand=" + proxyCommand + " '%h' %p");
  }

  private static String classPath() {
    CodeSource source = ProxyCommand.class.getProtectionDomain().getCodeSource();
    URL location = source == null ? null : source.getLocation();
    String problem =
        "The SSH proxy command needs fence-proxy as a jar file or folder of its own, not at "
            + location;
    if (location == null || !location.getProtocol().equals("file")) {
      throw new IllegalStateException(problem);
    }
    try {
      return Path.of(location.toURI()).toString();
    } catch (URISyntaxException e) {
      throw new IllegalStateException(problem, e);
    }
  }
}
