package dev.fence4j.config;

import static java.nio.charset.StandardCharsets.UTF_16BE;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Named.named;

import dev.fence4j.Guarantee;
import dev.fence4j.Mode;
import dev.fence4j.Policy;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Files as people save them give the policy that a clean one does. */
class SpellingsTest {
  private static final String CLEAN =
      """
      {
        "version": 1,
        "mode": "enforce",
        "denyRead": ["~/café"],
        "allowHosts": ["example.org:443", "*.xn--bcher-kva.example"],
        "tolerate": ["nested-deny"]
      }
      """;

  @AutoClose private final TestHome user = new TestHome();

  SpellingsTest() throws IOException {}

  private static Named<byte[]> edit(String name, String from, String to) {
    assertThat(CLEAN).contains(from);
    return named(name, CLEAN.replace(from, to).getBytes(UTF_8));
  }

  static Stream<Named<byte[]>> spellings() {
    return Stream.of(
        named("clean", CLEAN.getBytes(UTF_8)),
        named("a byte-order mark", ("\uFEFF" + CLEAN).getBytes(UTF_8)),
        named("UTF-16LE", ("\uFEFF" + CLEAN).getBytes(UTF_16LE)),
        named("UTF-16BE", ("\uFEFF" + CLEAN).getBytes(UTF_16BE)),
        named("UTF-16LE with no mark", CLEAN.getBytes(UTF_16LE)),
        named("UTF-16BE with no mark", CLEAN.getBytes(UTF_16BE)),
        edit("CRLF", "\n", "\r\n"),
        edit("CR", "\n", "\r"),
        edit("tabs", "  ", "\t"),
        edit("line comments", "\n", " // it's \"so\"\n"),
        edit("hash comments", "\n", " # so\n"),
        edit("a block comment first", "{", "/* a\n b */ {"),
        edit("trailing commas in lists", "\"]", "\",]"),
        edit("a trailing comma in the object", "]\n}", "],\n}"),
        edit("a schema", "{", "{\"$schema\": \"policy-1.schema.json\","),
        edit("1.0", ": 1", ": 1.0"),
        edit("a host in capitals", "example.org", "Example.ORG"),
        edit("spaces around a host", "\"example.org:443\"", "\" example.org:443\\t\u00A0\""),
        edit("a final dot", "example.org", "example.org."),
        edit("a host twice", "\"example.org:443\"", "\"example.org:443\", \"EXAMPLE.org:443\""),
        edit("an international name", "xn--bcher-kva", "bücher"),
        edit("an international name in capitals", "xn--bcher-kva", "BÜCHER"),
        edit("a decomposed accent in a name", "xn--bcher-kva", "bu\u0308cher"),
        edit("a mode in capitals", "enforce", "ENFORCE"),
        edit("a guarantee as its constant", "nested-deny", "NESTED_DENY"),
        edit("$HOME", "~", "$HOME"),
        edit("${HOME}", "~", "${HOME}"),
        edit("a relative path", "~", "../home"),
        edit("spare slashes and dots", "~/café", "~//./café/"));
  }

  @ParameterizedTest
  @MethodSource("spellings")
  void eachGivesTheSamePolicy(byte[] content) throws IOException {
    assertThat(user.read(content))
        .isEqualTo(
            Policy.builder()
                .denyRead(user.home.resolve("café"))
                .allowHost("example.org:443")
                .allowHost("*.xn--bcher-kva.example")
                .tolerate(Guarantee.NESTED_DENY)
                .build());
  }

  @ParameterizedTest
  @CsvSource({
    "., project",
    "out, project/out",
    "link/../x, project/link/../x",
    "./~x, project/~x",
    "a$$HOME, project/a$HOME",
    "cost$5, project/cost$5",
    "x*, project/x*",
    "~, home",
    "$WORKSPACE/a, given/a",
  })
  void pathsExpandAndOtherwiseStayAsWritten(String entry, String expected) throws IOException {
    TestHome.write(
        user.project.resolve("policy.json"), TestHome.json("'denyRead': ['" + entry + "']"));
    Policy policy = user.policyFile().withWorkspace(user.root.resolve("given")).read();
    assertThat(policy.pathRules().get(0).path()).hasToString(user.root + "/" + expected);
  }

  @Test
  void theFilesOwnWorkspaceComesBeforeTheHosts() throws IOException {
    TestHome.write(
        user.project.resolve("policy.json"),
        TestHome.json("'denyWrite': ['$WORKSPACE/a'], 'workspace': ['sub', 'other']"));
    Policy policy = user.policyFile().withWorkspace(user.home).read();
    assertThat(policy.pathRules().get(0).path()).hasToString(user.project + "/sub/a");
  }

  @Test
  void aFileReachedThroughALinkStartsAtItsRealFolder() throws IOException {
    TestHome.write(user.project.resolve("policy.json"), TestHome.json("'workspace': ['.']"));
    Path link = Files.createSymbolicLink(user.home.resolve("link"), user.project);
    assertThat(PolicyFile.at(link.resolve("policy.json")).read().workspaces())
        .containsExactly(user.project);
  }

  @Test
  void theThreeModes() throws IOException {
    assertThat(user.read(TestHome.json(""))).isEqualTo(Policy.builder().build());
    assertThat(user.read(TestHome.json("'mode': 'enforce-fs'")))
        .isEqualTo(Policy.builder().allowAllNetwork().build());
    assertThat(user.read(TestHome.json("'mode': 'monitor'")))
        .isEqualTo(Policy.builder().mode(Mode.MONITOR).build());
  }
}
