package dev.fence4j.internal.boundary;

import dev.fence4j.internal.process.CommandSpec;
import dev.fence4j.spi.FileRules;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/** Works out every variable that a child gets. */
final class ChildEnvironment {
  private static final Set<String> INHERITED =
      Set.of("PATH", "HOME", "USER", "LOGNAME", "LANG", "LANGUAGE", "TZ", "TERM", "COLORTERM");
  private static final String JVM_OPTIONS = "JAVA_TOOL_OPTIONS";

  private ChildEnvironment() {}

  static Map<String, String> of(
      BoundarySpec boundary,
      CommandSpec command,
      FileRules files,
      Optional<ProxyRouting> route,
      boolean sharesHostFiles) {
    Map<String, String> host = boundary.context().environment();
    Map<String, String> child = new TreeMap<>();
    child.put("PATH", boundary.context().searchPath());
    child.put("HOME", System.getProperty("user.home", "/"));
    child.put("USER", System.getProperty("user.name", ""));
    String home = host.getOrDefault("HOME", System.getProperty("user.home", "/"));
    boolean ownHome = !command.environment().getOrDefault("HOME", home).equals(home);
    LocationVariables locations = new LocationVariables(files, home, ownHome);
    host.forEach(
        (name, value) -> {
          if (INHERITED.contains(name)
              || name.startsWith("LC_")
              || command.inherited().contains(name)) {
            child.put(name, value);
          } else if (sharesHostFiles) {
            locations.inherit(name, value).ifPresent(usable -> child.put(name, usable));
          }
        });

    // These replace inherited values, which would name places that the child cannot reach.
    child.put("TMPDIR", boundary.temporaryFolder().toString());
    List<String> jvm = new ArrayList<>();
    // A JVM reads neither TMPDIR nor the proxy variables.
    jvm.add("-Djava.io.tmpdir=\"" + boundary.temporaryFolder() + "\"");
    route.ifPresent(proxy -> addProxy(proxy, child, jvm));

    child.putAll(command.environment());
    child.merge(JVM_OPTIONS, String.join(" ", jvm), (theirs, ours) -> ours + " " + theirs);
    return Collections.unmodifiableMap(child);
  }

  private static void addProxy(ProxyRouting route, Map<String, String> child, List<String> jvm) {
    String url = "http://127.0.0.1:" + route.port();
    boolean ownLoopback = route.proxiedLoopback().isEmpty();
    for (String name : List.of("http_proxy", "https_proxy", "all_proxy", "no_proxy")) {
      String value = !name.equals("no_proxy") ? url : ownLoopback ? "localhost,127.0.0.1,::1" : "";
      child.put(name, value);
      child.put(name.toUpperCase(Locale.ROOT), value);
    }
    child.put("NODE_USE_ENV_PROXY", "1");
    for (String scheme : List.of("http", "https")) {
      jvm.add("-D" + scheme + ".proxyHost=127.0.0.1");
      jvm.add("-D" + scheme + ".proxyPort=" + route.port());
    }
    jvm.add("-Dhttp.nonProxyHosts=" + (ownLoopback ? "localhost|127.*|[::1]" : ""));
    // Maven 3.9 and Maven 4 ignore those properties unless told otherwise.
    jvm.add("-Daether.connector.http.useSystemProperties=true");
    jvm.add("-Daether.transport.apache.useSystemProperties=true");
  }
}
