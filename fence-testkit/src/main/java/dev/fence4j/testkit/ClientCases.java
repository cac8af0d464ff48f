package dev.fence4j.testkit;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.fence4j.Command;
import dev.fence4j.Event;
import dev.fence4j.Outcome;
import dev.fence4j.Policy;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Common clients find the proxy with no flags, and the proxy holds them to the list. */
@RestsOn("host-list")
@Tag("fence-tools")
abstract class ClientCases extends Cases {
  private static final String ALLOWED = "allowed.test";
  private static final String UNLISTED = "unlisted.test";

  /** No certificate is needed to see that a client asks the proxy for a tunnel. */
  private static final String UNLISTED_TLS = "tls.unlisted.test";

  private static final String POM =
      "<project><modelVersion>4.0.0</modelVersion>%s<packaging>pom</packaging></project>";
  private static final String PARENT =
      "<groupId>test</groupId><artifactId>parent</artifactId><version>1</version>";

  private Origin origin;

  @BeforeEach
  final void serve() throws IOException {
    Tree.write(outside.resolve("page"), "served");
    origin = closeLater(new Origin(outside));
  }

  private Policy.Builder allowed() {
    return origin.allow(writing(), ALLOWED).allowRead(Machine.JAVA_HOME);
  }

  /** The client is given three addresses, and prints what it gets from each. */
  private void assertObeysTheList(List<?> client, String path) throws Exception {
    String tls = "https://" + UNLISTED_TLS + ":" + origin.port() + "/" + path;
    List<?> argv = concat(client, origin.url(ALLOWED, path), origin.url(UNLISTED, path), tls);
    Outcome outcome = run(allowed(), command(argv));
    assertEquals("served", outcome.stdout().strip(), describe(outcome));
    assertEquals(Set.of(ALLOWED), origin.askedAs());
    assertEquals(
        Set.of(UNLISTED + ":" + origin.port(), UNLISTED_TLS + ":" + origin.port()),
        refusedByProxy(outcome));
  }

  private static Set<String> refusedByProxy(Outcome outcome) {
    return outcome.refusals().stream()
        .filter(event -> event.source() == Event.Source.PROXY)
        .map(Event::target)
        .collect(Collectors.toSet());
  }

  @ParameterizedTest
  @ValueSource(strings = {"--no-proxytunnel", "--proxytunnel"})
  @Sampled
  void curl(String tunnel) throws Exception {
    assertObeysTheList(List.of(Machine.tool("curl"), "--silent", "--fail", tunnel), "page");
  }

  @Test
  void git() throws Exception {
    repository();
    unfenced(
        "echo served > tracked && git commit -qam page && git clone -q --bare . \"$1\" && git -C"
            + " \"$1\" update-server-info",
        outside.resolve("remote.git"));
    assertObeysTheList(
        sh("for url; do rm -rf copy; git clone -q \"$url\" copy && cat copy/tracked; done").argv(),
        "remote.git");
  }

  @Test
  void python() throws Exception {
    assertObeysTheList(python("sockets.py", "fetch").argv(), "page");
  }

  @Test
  void node() throws Exception {
    String node = Machine.tool("node");
    String version = unfenced("\"$1\" -p process.versions.node", node);
    int[] parts = Stream.of(version.split("\\.")).limit(2).mapToInt(Integer::parseInt).toArray();
    if (Arrays.compare(parts, parts[0] == 22 ? new int[] {22, 21} : new int[] {24, 5}) < 0) {
      throw Machine.lacks("a Node that obeys proxy settings (22.21 or 24.5); it has " + version);
    }
    assertObeysTheList(List.of(node, probe("fetch.mjs")), "page");
  }

  @ParameterizedTest
  @ValueSource(strings = {"HttpURLConnection", "HttpClient"})
  void java(String client) throws Exception {
    assertObeysTheList(concat(Machine.java(), probe("FetchProbe.java"), client), "page");
  }

  @Test
  void aDeniedHostIsRefusedThoughAWildcardAllowsIt() throws Exception {
    Policy.Builder policy = origin.allow(writing(), "*.wild.test").denyHost("denied.wild.test");
    String denied = origin.url("denied.wild.test", "page");
    String other = origin.url("other.wild.test", "page");
    Outcome outcome = run(policy, command(Machine.tool("curl"), "-sf", denied, other));
    assertEquals("served", outcome.stdout());
    assertEquals(Set.of("other.wild.test"), origin.askedAs());
    assertEquals(Set.of("denied.wild.test:" + origin.port()), refusedByProxy(outcome));
  }

  @Test
  void theMavenOnThePathResolvesThroughTheProxy() throws Exception {
    assertResolves(Path.of(Machine.tool("mvn")).toRealPath());
  }

  /** Maven changed its HTTP client in 3.9, and with it the way to name a proxy. */
  @Test
  void maven39ResolvesThroughTheProxy() throws Exception {
    Path mvn = Path.of(System.getProperty("fence.maven39", ""), "bin/mvn");
    if (!mvn.isAbsolute() || !Files.isExecutable(mvn)) {
      throw Machine.lacks("Maven 3.9 in the folder that the system property fence.maven39 names");
    }
    assertResolves(mvn.toRealPath());
  }

  /** A parent pom is fetched with no plugin, and from no repository but the case's own. */
  private void assertResolves(Path mvn) throws Exception {
    Tree.write(outside.resolve("test/parent/1/parent-1.pom"), POM.formatted(PARENT));
    String child =
        """
        <parent>%s<relativePath/></parent><artifactId>child</artifactId>
        <repositories><repository><id>central</id><url>%s</url></repository></repositories>
        """;
    Tree.write(
        work.resolve("pom.xml"), POM.formatted(child.formatted(PARENT, origin.url(ALLOWED, ""))));
    Tree.write(home.resolve(".m2/settings.xml"), "<settings><!-- " + SECRET + " --></settings>");
    Map<String, String> before = Tree.snapshot(home);
    // The installation's own settings block plain HTTP, and may name a mirror.
    Path global = Tree.write(root.resolve("global.xml"), "<settings/>");
    Command command =
        command(mvn, "-B", "-gs", global, "-Dmaven.repo.local=" + work.resolve("local"), "validate")
            .withEnv("JAVA_HOME", Machine.JAVA_HOME.toString())
            .withEnv("MAVEN_OPTS", "-XX:TieredStopAtLevel=1 -Duser.home=" + home);
    succeed(allowed().allowRead(mvn.resolve("../..").normalize()), command);
    assertTrue(Files.exists(work.resolve("local/test/parent/1/parent-1.pom")));
    assertEquals(Set.of(ALLOWED), origin.askedAs());
    assertEquals(Set.of(), Tree.changes(before, home));
  }
}
