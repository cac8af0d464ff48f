package dev.fence4j.internal.boundary;

import dev.fence4j.Mode;
import dev.fence4j.internal.host.GitIdentity;
import dev.fence4j.internal.process.CommandSpec;
import dev.fence4j.spi.FileRules;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** Works out every variable that a child gets. */
final class ChildEnvironment {
  /**
   * A server prints the wildcard address that it listens on, and that too leads to loopback.
   * Python's httpx fails on any entry in brackets.
   */
  private static final String OWN_HOSTS = "localhost,127.0.0.1,::1,0.0.0.0,::";

  private ChildEnvironment() {}

  /** {@code folder} is for the command's generated files. */
  static Map<String, String> of(
      SelectedBackend backend,
      ResolvedCommand resolved,
      FileRules files,
      Optional<ProxyRouting> route,
      Path folder) {
    BoundarySpec boundary = backend.spec();
    CommandSpec command = resolved.spec();
    boolean sharesHostFiles = backend.fence().sharesHostFiles();
    Map<String, String> host = boundary.context().environment();
    Map<String, String> child =
        new TreeMap<>(InheritedVariables.of(boundary, command, files, sharesHostFiles));
    for (String name : command.inherited()) {
      Optional.ofNullable(host.get(name)).ifPresent(value -> child.put(name, value));
    }

    if (!boundary.policy().workspaces().isEmpty()) {
      GitIdentity.inherit(host, child);
    }
    if (sharesHostFiles) {
      HiddenGitSettings.redirect(boundary, resolved, files, child);
    }

    // These replace inherited values, which would name places that the child cannot reach.
    child.put("TMPDIR", boundary.temporaryFolder().toString());
    List<String> jvm = new ArrayList<>();
    route.ifPresent(proxy -> addProxy(proxy, child));
    // Node and JVMs announce these settings on standard error. Their errors name the host anyway.
    if (route.isPresent() && !backend.proxyOnlyNamesHosts()) {
      child.put("NODE_USE_ENV_PROXY", "1");
      addJvmProxy(route.get(), jvm);
    }
    child.putAll(command.environment());

    // A JVM takes its home from the password file. A container's own file names the right one.
    if (boundary.privateHome().isPresent() && sharesHostFiles) {
      jvm.add("-Duser.home=" + quoted(child.getOrDefault("HOME", "/")));
    }

    // A JVM reads neither TMPDIR nor the proxy variables. It prints its options first, which breaks
    // scripts that read its version, so it gets none if it can do without.
    boolean usesTmp =
        boundary.policy().mode() == Mode.ENFORCE
            && backend
                .fence()
                .hasWritableTmp(backend.check().mechanism(), files, resolved.directory());
    if (!usesTmp || !jvm.isEmpty() || child.containsKey(FormerRoots.JVM_OPTIONS)) {
      jvm.add(0, "-Djava.io.tmpdir=\"" + boundary.temporaryFolder() + "\"");
      child.merge(
          FormerRoots.JVM_OPTIONS, String.join(" ", jvm), (theirs, ours) -> ours + " " + theirs);
    }
    if (!boundary.resolved().http().isEmpty()) {
      KeyVariables.set(backend, child);
      if (route.isPresent()) {
        TrustFiles.redirect(backend, resolved.directory(), child);
      }
    }
    return Collections.unmodifiableMap(child);
  }

  /** A JVM's options have no escapes, but it joins quoted parts as a shell does. */
  private static String quoted(String text) {
    return '"' + text.replace("\"", "\"'\"'\"") + '"';
  }

  private static void addProxy(ProxyRouting route, Map<String, String> child) {
    String url = "http://127.0.0.1:" + route.port();
    boolean ownLoopback = route.proxiedLoopback().isEmpty();
    for (String name : List.of("http_proxy", "https_proxy", "all_proxy", "no_proxy")) {
      String value = !name.equals("no_proxy") ? url : ownLoopback ? OWN_HOSTS : "";
      child.put(name, value);
      child.put(name.toUpperCase(Locale.ROOT), value);
    }
  }

  private static void addJvmProxy(ProxyRouting route, List<String> jvm) {
    boolean ownLoopback = route.proxiedLoopback().isEmpty();
    for (String scheme : List.of("http", "https")) {
      jvm.add("-D" + scheme + ".proxyHost=127.0.0.1");
      jvm.add("-D" + scheme + ".proxyPort=" + route.port());
    }
    jvm.add("-Dhttp.nonProxyHosts=" + (ownLoopback ? "localhost|127.*|[::1]|0.0.0.0|[::]" : ""));
    // Maven 3.9 and Maven 4 ignore those properties unless told otherwise.
    jvm.add("-Daether.connector.http.useSystemProperties=true");
    jvm.add("-Daether.transport.apache.useSystemProperties=true");
  }
}
