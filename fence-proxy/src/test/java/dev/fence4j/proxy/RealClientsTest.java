package dev.fence4j.proxy;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import dev.fence4j.internal.net.Endpoint;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.ProxySelector;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Function;
import javax.net.ssl.HttpsURLConnection;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Unmodified programs, verifying TLS. Only the proxy knows where {@code allowed.test} is. */
class RealClientsTest {
  @TempDir static Path siteFolder;
  private static Website site;

  @RegisterExtension final Rig rig = new Rig();
  @TempDir Path home;
  private AllowListProxy proxy;
  private Tool tool;

  @BeforeAll
  static void publish() throws Exception {
    site = new Website(siteFolder);
  }

  @AfterAll
  static void withdraw() {
    site.close();
  }

  @BeforeEach
  void start() throws IOException {
    site.routeFrom(rig);
    proxy = rig.allowing("allowed.test");
    String url = "http://127.0.0.1:" + proxy.port();
    tool = new Tool(home).env("http_proxy", url).env("https_proxy", url);
  }

  private void assertOneHostAllowedAndOneRefused() throws IOException {
    proxy.close();
    assertThat(
            rig.events.stream()
                .map(event -> event.verdict() + " " + Endpoint.parse(event.target()).host()))
        .containsOnly("ALLOWED allowed.test", "REFUSED other.test");
    assertThat(rig.resolved).containsOnly("allowed.test");
  }

  @ParameterizedTest
  @CsvSource({"http,http", "http,https", "socks5h,http", "socks5h,https"})
  void curl(String protocol, String scheme) throws Exception {
    tool.env(scheme + "_proxy", protocol + "://127.0.0.1:" + proxy.port())
        .env("CURL_CA_BUNDLE", site.certificate);
    String upload = "x".repeat(2_000_000);
    Files.writeString(home.resolve("upload"), upload);

    assertThat(
            tool.succeed(
                "curl", "-fsS", scheme + "://allowed.test/1", scheme + "://allowed.test/2"))
        .isEqualTo(Website.PAGE.repeat(2));
    assertThat(
            tool.succeed("curl", "-fsS", "-T", "upload", scheme + "://allowed.test/")
                .equals(Website.PAGE + upload))
        .isTrue();
    assertThat(tool.fail("curl", "-fsS", scheme + "://other.test/"))
        .contains(protocol.equals("http") ? "403" : "(2)");
    assertOneHostAllowedAndOneRefused();
  }

  @ParameterizedTest
  @ValueSource(strings = {"http", "socks5h"})
  void curlWithATokenInTheProxyUrl(String protocol) throws Exception {
    int port = rig.start(rig.proxy().allowHost("allowed.test").token("dummy")).port();

    tool.fail(
        "curl", "-fsS", "-x", protocol + "://u:wrong@127.0.0.1:" + port, "http://allowed.test/");
    assertThat(rig.resolved).isEmpty();
    assertThat(
            tool.succeed(
                "curl",
                "-fsS",
                "-x",
                protocol + "://u:dummy@127.0.0.1:" + port,
                "http://allowed.test/"))
        .isEqualTo(Website.PAGE);
  }

  @ParameterizedTest
  @ValueSource(strings = {"http", "https"})
  void git(String scheme) throws Exception {
    new Tool(siteFolder).repository("over " + scheme);
    tool.env("GIT_SSL_CAINFO", site.certificate);

    tool.succeed("git", "clone", scheme + "://allowed.test/git", "clone");
    assertThat(tool.succeed("git", "-C", "clone", "log", "-1", "--format=%s"))
        .isEqualTo("over " + scheme + "\n");
    assertThat(tool.fail("git", "clone", scheme + "://other.test/git", "other")).contains("403");
    assertOneHostAllowedAndOneRefused();
  }

  @ParameterizedTest
  @ValueSource(strings = {"http", "https"})
  void python(String scheme) throws Exception {
    String script =
        "import sys, urllib.request as r; sys.stdout.buffer.write(r.urlopen(sys.argv[1]).read())";
    tool.env("SSL_CERT_FILE", site.certificate);

    assertThat(tool.succeed("python3", "-c", script, scheme + "://allowed.test/"))
        .isEqualTo(Website.PAGE);
    assertThat(tool.fail("python3", "-c", script, scheme + "://other.test/")).contains("403");
    assertOneHostAllowedAndOneRefused();
  }

  @ParameterizedTest
  @ValueSource(strings = {"http", "https"})
  void node(String scheme) throws Exception {
    // An older Node would ignore the proxy and look the name up itself.
    Tool.need(
        tool.succeed("node", "--help").contains("--use-env-proxy"), "Node 22.21 or 24.5, or later");
    tool.env("NODE_USE_ENV_PROXY", 1)
        .env("NODE_NO_WARNINGS", 1)
        .env("NODE_EXTRA_CA_CERTS", site.certificate);
    String fetch =
        "fetch(process.argv[1]).then(r => r.ok ? r.text() : process.exit(1)).then(t =>"
            + " process.stdout.write(t))";
    String get =
        "require('"
            + scheme
            + "').get(process.argv[1], r => r.statusCode == 200 ? r.pipe(process.stdout) :"
            + " process.exit(1))";

    for (String script : List.of(fetch, get)) {
      assertThat(tool.succeed("node", "-e", script, scheme + "://allowed.test/"))
          .isEqualTo(Website.PAGE);
      tool.fail("node", "-e", script, scheme + "://other.test/");
    }
    assertOneHostAllowedAndOneRefused();
  }

  @ParameterizedTest
  @ValueSource(strings = {"http", "https"})
  void jdkHttpClient(String scheme) throws Exception {
    HttpClient client =
        HttpClient.newBuilder()
            .proxy(ProxySelector.of((InetSocketAddress) proxy.address()))
            .sslContext(site.tls)
            .build();
    Function<String, HttpRequest> post =
        host ->
            HttpRequest.newBuilder(URI.create(scheme + "://" + host))
                .POST(HttpRequest.BodyPublishers.ofString("!"))
                .build();

    assertThat(client.send(post.apply("allowed.test"), HttpResponse.BodyHandlers.ofString()).body())
        .isEqualTo(Website.PAGE + "!");
    // A refused tunnel is a response or an exception, by the JDK's version.
    assertThat(
            client
                .sendAsync(post.apply("other.test"), HttpResponse.BodyHandlers.ofString())
                .handle(
                    (response, failure) ->
                        response == null ? failure.toString() : "status " + response.statusCode())
                .get())
        .contains("403");
    assertOneHostAllowedAndOneRefused();
  }

  @ParameterizedTest
  @ValueSource(strings = {"http", "https"})
  void jdkUrlConnection(String scheme) throws Exception {
    assertThat(fetch(scheme + "://allowed.test/")).isEqualTo(Website.PAGE);
    assertThatIOException()
        .isThrownBy(() -> fetch(scheme + "://other.test/"))
        .withMessageContaining("403");
    assertOneHostAllowedAndOneRefused();
  }

  private String fetch(String url) throws IOException {
    var connection =
        URI.create(url).toURL().openConnection(new Proxy(Proxy.Type.HTTP, proxy.address()));
    if (connection instanceof HttpsURLConnection secure) {
      secure.setSSLSocketFactory(site.tls.getSocketFactory());
    }
    try (InputStream in = connection.getInputStream()) {
      return new String(in.readAllBytes(), UTF_8);
    }
  }

  @Test
  void maven() throws Exception {
    Files.writeString(
        home.resolve("pom.xml"),
        "<project><modelVersion>4.0.0</modelVersion><parent>"
            + Website.PARENT
            + "<relativePath/></parent><artifactId>child</artifactId></project>");
    Files.writeString(
        home.resolve("settings.xml"),
        """
        <settings>
          <mirrors><mirror><id>m</id><mirrorOf>*</mirrorOf><url>https://${env.REMOTE}/maven</url></mirror></mirrors>
          <proxies><proxy><protocol>https</protocol><host>127.0.0.1</host><port>%d</port></proxy></proxies>
        </settings>
        """
            .formatted(proxy.port()));
    tool.env("JAVA_HOME", System.getProperty("java.home"))
        .env("MAVEN_SKIP_RC", 1)
        .env(
            "MAVEN_OPTS",
            "-XX:TieredStopAtLevel=1 -Duser.home="
                + home
                + " -Djavax.net.ssl.trustStore="
                + site.keyStore
                + " -Djavax.net.ssl.trustStorePassword="
                + Website.PASSWORD);
    String[] validate = {
      "mvn",
      "-B",
      "-s",
      "settings.xml",
      "-gs",
      "settings.xml",
      "-Dmaven.repo.local=repo",
      "validate"
    };

    assertThat(tool.env("REMOTE", "other.test").fail(validate)).contains("403");
    tool.env("REMOTE", "allowed.test").succeed(validate);
    assertThat(home.resolve("repo/test/parent/1/parent-1.pom")).content().contains(Website.PARENT);
    assertOneHostAllowedAndOneRefused();
  }
}
