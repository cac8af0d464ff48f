package dev.fence4j.agent;

import static dev.fence4j.agent.Person.SECRET;
import static dev.fence4j.agent.Person.succeeded;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpHandler;
import dev.fence4j.Command;
import dev.fence4j.Event;
import dev.fence4j.Key;
import dev.fence4j.Outcome;
import dev.fence4j.Policy;
import dev.fence4j.Session;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledIfSystemProperty;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Real clients use a key and meet request rules. The builds are in {@link EmptyHomeBuildsTest}. */
@DisabledIfSystemProperty(named = "fence.lane", matches = "user")
class KeyClientsTest {
  private static final String OPENED = "forge.test";
  private static final String TUNNEL = "tunnel.test";
  private static final Key KEY = Key.of("TOKEN", SECRET, OPENED);

  @RegisterExtension final Person person = new Person();

  private static void answerWithLogin(HttpExchange exchange) throws IOException {
    try (exchange) {
      String login = String.valueOf(exchange.getRequestHeaders().getFirst("Authorization"));
      exchange.sendResponseHeaders(200, 0);
      exchange
          .getResponseBody()
          .write((login.endsWith(SECRET) ? "real\n" : "stand-in\n").getBytes(UTF_8));
    }
  }

  private LoopbackInternet internet(HttpHandler handler, boolean isTrusted) throws Exception {
    LoopbackInternet internet = new LoopbackInternet(person, handler, isTrusted);
    internet.start(List.of(OPENED, TUNNEL));
    return internet;
  }

  /**
   * The tunnel's certificate is from an authority of the person's, which each client knew before.
   */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          curl    | curl -sS -H "Authorization: Bearer $TOKEN" $url
          node    | node -e 'fetch(process.argv[1], {headers: {authorization: process.env.TOKEN}}).then(r => r.text()).then(t => console.log(t.trim()))' $url
          python3 | python3 -c 'import os, sys, urllib.request as u; print(u.urlopen(u.Request(sys.argv[1], None, {"Authorization": os.environ["TOKEN"]})).read().decode().strip())' $url
          java    | java Get.java $url
          """)
  void aClientTrustsTheAuthorityAndWhatItDidBefore(String program, String get) throws Exception {
    person.uses(program, System.getProperty("java.home") + "/bin");
    Person.write(
        person.project.resolve("Get.java"),
        """
        import java.net.http.*;
        class Get { public static void main(String[] a) throws Exception {
          var request = HttpRequest.newBuilder(java.net.URI.create(a[0])).header("Authorization", System.getenv("TOKEN"));
          System.out.print(HttpClient.newHttpClient().send(request.build(), HttpResponse.BodyHandlers.ofString()).body());
        } }
        """);
    try (LoopbackInternet internet = internet(KeyClientsTest::answerWithLogin, true)) {
      String script =
          "for url in https://%s/ https://%s/; do %s; done".formatted(OPENED, TUNNEL, get);
      Outcome outcome =
          succeeded(internet.run(person.policy().key(KEY).allowHost(TUNNEL), person.shell(script)));
      assertThat(outcome.stdout()).isEqualTo("real\nstand-in\n");
      assertThat(outcome.advice()).isEmpty();
    }
  }

  @Test
  void rootsThatASettingsFileNamesAreKeptAndNothingElseIsCopied() throws Exception {
    try (LoopbackInternet internet = internet(KeyClientsTest::answerWithLogin, false)) {
      String root = Files.readString(internet.authority());
      Path both =
          person.has(
              "both.pem",
              "-----BEGIN PRIVATE KEY-----\r\ndummyPrivate\r\n-----END PRIVATE KEY-----\r\n"
                  + root.replace("\n", "\r\n"));
      person.has(
          ".gitconfig", "[http \"https://" + TUNNEL + "\"]\n\tsslCAInfo = \"" + both + "\"\n");
      person.has(".config/pip/pip.conf", "[global]\ncert = " + both + "\n");
      Person.write(
          person.project.resolve(".cargo/config.toml"), "[http]\ncainfo = '" + both + "'\n");
      for (String variable : List.of("GIT_SSL_CAINFO", "PIP_CERT", "CARGO_HTTP_CAINFO")) {
        Command show = person.shell("cat \"$" + variable + "\"");
        assertThat(succeeded(internet.run(person.policy().key(KEY), show)).stdout())
            .as(variable)
            .contains(root)
            .doesNotContain("dummyPrivate");
      }
      Outcome denied =
          internet.run(person.policy().key(KEY).denyRead(both), person.shell("cat \"$PIP_CERT\""));
      assertThat(denied.stdout()).contains("BEGIN CERTIFICATE").doesNotContain(root);
    }
  }

  @Test
  void aSessionFollowsARotatedKeyAndRestoresRootsThatACommandRemoved() throws Exception {
    person.uses("curl", "");
    AtomicReference<String> value = new AtomicReference<>("dummy-expired");
    Key key = Key.builder("TOKEN").supplier(value::get).host(OPENED).build();
    Command get =
        person.shell(
            "curl -sS -H \"Authorization: $TOKEN\" https://" + OPENED + "; rm \"$CURL_CA_BUNDLE\"");
    try (LoopbackInternet internet = internet(KeyClientsTest::answerWithLogin, false);
        Session session =
            internet.sandbox.openSession(
                person.policy().key(key).allowHost("127.0.0.1:443").build())) {
      assertThat(succeeded(session.run(get)).stdout()).isNotEqualTo("real\n");
      value.set(SECRET);
      assertThat(succeeded(session.run(get)).stdout()).isEqualTo("real\n");
      session.denyHost(OPENED);
      assertThat(session.run(get).stderr()).contains("403");
    }
  }

  @Test
  void aClientThatPinsOrSpeaksOnlyHttp2GetsAdviceThatSaysSo() throws Exception {
    person.uses("curl", "");
    person.uses("openssl", "");
    try (LoopbackInternet internet = internet(KeyClientsTest::answerWithLogin, false)) {
      String pin = "sha256//" + "A".repeat(43) + "=";
      Map<String, String> expected =
          Map.of(
              "curl --pinnedpubkey " + pin + " https://" + OPENED, "may pin its certificate",
              "curl --cacert " + internet.authority() + " https://" + OPENED,
                  "may pin its certificate",
              "openssl s_client -alpn h2 -proxy ${https_proxy#*//} -connect " + OPENED + ":443",
                  "speaks only HTTP/2");
      for (Map.Entry<String, String> client : expected.entrySet()) {
        Outcome outcome = internet.run(person.policy().key(KEY), person.shell(client.getKey()));
        assertThat(outcome.exitCode()).isNotZero();
        assertThat(outcome.advice()).singleElement().asString().contains(OPENED, client.getValue());
      }
    }
  }

  /** Serves the repositories in a folder with git's own server, to those who have the token. */
  private static void serveGit(Path folder, HttpExchange exchange) throws IOException {
    try (exchange) {
      Headers headers = exchange.getRequestHeaders();
      String login =
          Base64.getEncoder().encodeToString(("x-access-token:" + SECRET).getBytes(UTF_8));
      if (!("Basic " + login).equals(headers.getFirst("Authorization"))) {
        exchange.getResponseHeaders().add("WWW-Authenticate", "Basic realm=\"git\"");
        exchange.sendResponseHeaders(401, -1);
        return;
      }
      Map<String, String> variables = new HashMap<>();
      variables.put("GIT_PROJECT_ROOT", folder.toString());
      variables.put("GIT_HTTP_EXPORT_ALL", "1");
      variables.put("REMOTE_USER", "someone");
      variables.put("REQUEST_METHOD", exchange.getRequestMethod());
      variables.put("PATH_INFO", exchange.getRequestURI().getPath());
      variables.put("QUERY_STRING", Objects.toString(exchange.getRequestURI().getQuery(), ""));
      variables.put("CONTENT_TYPE", Objects.toString(headers.getFirst("Content-Type"), ""));
      ProcessBuilder builder = new ProcessBuilder(Person.find("git", "") + "/git", "http-backend");
      builder.environment().putAll(variables);
      Process server = builder.start();
      try (OutputStream in = server.getOutputStream()) {
        exchange.getRequestBody().transferTo(in);
      }
      String[] reply =
          new String(server.getInputStream().readAllBytes(), ISO_8859_1).split("\r\n\r\n", 2);
      reply[0]
          .lines()
          .map(line -> line.split(": ", 2))
          .forEach(field -> exchange.getResponseHeaders().add(field[0], field[1]));
      exchange.sendResponseHeaders(200, 0);
      exchange.getResponseBody().write(reply[1].getBytes(ISO_8859_1));
    }
  }

  @Test
  void gitPushesWithAStandInAndUnderGitFetchOnlyFetches() throws Exception {
    person.uses("git", "");
    Path forge = Person.folder(person.root.resolve("forge"));
    // This helper's login would be refused as the child's own.
    person.has(
        ".gitconfig",
        "[user]\nname=A\nemail=a@a.test\n[credential]\nhelper=!echo password=dummy-stored #\n");
    try (LoopbackInternet internet = internet(exchange -> serveGit(forge, exchange), false)) {
      Policy anywhere = Policy.builder().allowWrite(person.root).build();
      succeeded(
          internet.sandbox.run(
              anywhere, person.shell("git init -q --bare -b main ../forge/acme/app.git")));
      String url = "https://" + OPENED + "/acme/app.git";
      // Large enough for git to send it in chunks.
      String push =
          "head -c 3000000 /dev/urandom > data; git add data; git commit -qm %s; git push -q origin"
              + " HEAD:main";
      succeeded(
          internet.run(
              person.policy().key(KEY),
              person.shell("git clone -q " + url + " one; cd one; " + push.formatted("First"))));

      Policy.Builder fetching =
          person.policy().key(KEY).allowRequest("git-fetch", OPENED + "/acme/app");
      Outcome refused =
          internet.run(
              fetching,
              person.shell("git clone -q " + url + " two; cd two; " + push.formatted("Second")));
      assertThat(person.project.resolve("two/data")).exists();
      assertThat(refused.exitCode()).isNotZero();
      assertThat(refused.advice())
          .singleElement()
          .asString()
          .contains("POST " + OPENED + ":443/acme/app.git/git-receive-pack");
      assertThat(
              internet
                  .sandbox
                  .run(anywhere, person.shell("git -C ../forge/acme/app.git log --format=%s"))
                  .stdout())
          .isEqualTo("First\n");
    }
  }

  @Test
  void underNpmInstallNpmInstallsAScopedPackageAndCannotPublish() throws Exception {
    person.uses("npm", "");
    List<String> puts = new CopyOnWriteArrayList<>();
    try (LoopbackRegistry registry = new LoopbackRegistry();
        LoopbackInternet internet =
            internet(
                exchange -> {
                  if (exchange.getRequestMethod().equals("PUT")) {
                    exchange.getRequestBody().readAllBytes();
                    puts.add(exchange.getRequestHeaders().getFirst("Authorization"));
                    answerWithLogin(exchange);
                  } else {
                    registry.serveAnyHost(exchange);
                  }
                },
                false)) {
      new Packages(registry, person.root).npm("@acme/cold", "https://" + OPENED);
      Person.write(
          person.project.resolve("package.json"), "{\"name\": \"app\", \"version\": \"1.0.0\"}");
      // With a cafile, npm ignores Node's own variable.
      Person.write(
          person.project.resolve(".npmrc"),
          "registry=https://%1$s/\n//%1$s/:_authToken=${TOKEN}\ncache=.cache\nupdate-notifier=false\ncafile=%2$s\n"
              .formatted(OPENED, internet.authority()));
      Policy.Builder installing = person.policy().key(KEY).allowRequest("npm-install", OPENED);
      Outcome refused =
          internet.run(installing, person.shell("npm install @acme/cold; npm publish"));
      assertThat(person.project.resolve("node_modules/@acme/cold/index.js"))
          .as(refused.stderr())
          .exists();
      assertThat(registry.logins).isNotEmpty().containsOnly("Bearer " + SECRET);
      assertThat(refused.exitCode()).isNotZero();
      assertThat(refused.refusals()).map(Event::target).contains("PUT " + OPENED + ":443/app");
      assertThat(puts).isEmpty();

      succeeded(internet.run(person.policy().key(KEY), person.shell("npm publish")));
      assertThat(puts).as("Control: with no rule").containsExactly("Bearer " + SECRET);
    }
  }
}
