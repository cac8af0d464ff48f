package dev.fence4j.config;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.assertj.core.api.Assertions.tuple;

import dev.fence4j.Policy;
import dev.fence4j.config.ConfigException.Problem;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Each thing that can be wrong with a policy file, and what the person is told. */
class RefusalsTest {
  @AutoClose private final TestHome user = new TestHome();

  RefusalsTest() throws IOException {}

  private ConfigException refusal(String text) {
    return catchThrowableOfType(ConfigException.class, () -> user.read(text));
  }

  private String message(String text) {
    return refusal(text)
        .getMessage()
        .replace(user.project + "/", "")
        .replace(user.home.toString(), "~");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          ``                     | the file is empty; the least that it can hold is {"version": 1}
          // nothing             | the file is empty; the least that it can hold is {"version": 1}
          []                     | the file is not a JSON object; the least that it can hold is {"version": 1}
          {}                     | version: missing; add "version": 1
          {"version": "1"}       | version: expected a number, found text; write 1, with no quotes
          {"version": 0}         | version: "0" is out of range; write 1
          {"version": 1e999999}  | version: "1e999999" is out of range; write 1
          {"version": 2, "x": 1} | version: this Fence reads version 1, not 2; upgrade Fence, or write 1
          {"version": 1          | version: the file ends too soon; close each quote, bracket and brace
          {"version": 1} {}      | more follows the closing brace; keep to one object
          {'version': 1}         | not valid JSON at column 2; use straight double quotes
          {“version”: 1}         | not valid JSON at column 4; use straight double quotes
          {"version": 1 "a": 1}  | version: not valid JSON at column 15; put a comma between entries
          {version: 1}           | not valid JSON at column 2; put keys and text in double quotes, and check the commas and brackets
          """)
  void ofTheWholeFile(String text, String message) {
    assertThat(message(text)).isEqualTo("policy.json:1: " + message);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          "allowHost": []                     | allowHost: unknown key; did you mean "allowHosts"?
          "deny_read": []                     | deny_read: unknown key; did you mean "denyRead"?
          "version": 1                        | version: repeated key; merge it with the one on line 1
          "keys": [{"variable": "K", "hosts": ["a.test"], "value": "dummy"}] | keys[0].value: a file never holds a key's value; remove it, and set the variable
          "keys": [{"variable": "K", "hosts": ["a.test", "*.a.test"]}] | keys[0].hosts[1]: invalid host for the key K, "*.a.test"; a key goes only to hosts that are named in full
          "allowRequests": ["GET a.test"]     | allowRequests[0]: invalid request rule "GET a.test"; it has no path; add /** for every path
          "limits": {"memory": "lots"}        | limits.memory: invalid size "lots"; write bytes, or a number with k, m or g, as in 512m
          "limits": {"proceses": 9}           | limits.proceses: unknown key; did you mean "processes"?
          "denyRead": "~/a"                   | denyRead: expected a list, found text; write it in brackets, as in ["one", "two"], or leave the key out
          "denyRead": null                    | denyRead: expected a list, found null; write it in brackets, as in ["one", "two"], or leave the key out
          "denyRead": ["a", 7]                | denyRead[1]: expected text, found a number; write one value in double quotes
          "denyRead": [{"reason": "r"}]       | denyRead[0].path: missing; add it
          "denyRead": [""]                    | denyRead[0]: the path is empty; write "." for the file's own folder
          "denyRead": [" ~/a"]                | denyRead[0]: " ~/a" starts with a space; remove it, or put ./ before it
          "denyRead": ["$TMPDIR/a"]           | denyRead[0]: unknown variable "$TMPDIR"; only ~, $HOME and $WORKSPACE expand, and $$ is a dollar sign
          "denyRead": ["$HOMEa"]              | denyRead[0]: unknown variable "$HOMEa"; only ~, $HOME and $WORKSPACE expand, and $$ is a dollar sign
          "denyRead": ["$(pwd)"]              | denyRead[0]: unknown variable "$("; only ~, $HOME and $WORKSPACE expand, and $$ is a dollar sign
          "denyRead": ["$WORKSPACE"]          | denyRead[0]: $WORKSPACE has no value; name a folder in "workspace"
          "denyRead": ["~ann/a"]              | denyRead[0]: only ~ and ~/ expand, not "~ann/a"; write the whole path, or put ./ before a name that starts with ~
          "denyRead": ["%APPDATA%/a"]         | denyRead[0]: "%APPDATA%/a" is a Windows path; write it with / and ~
          "confineReads": yes                 | confineReads: not valid JSON at column 17; put keys and text in double quotes, and check the commas and brackets
          "confineReads": "true"              | confineReads: expected true or false, found text; write one of them, with no quotes
          "mode": "monitr"                    | mode: unknown mode "monitr"; did you mean "monitor"?
          "mode": "strict"                    | mode: unknown mode "strict"; use one of enforce, enforce-fs, monitor
          "mode": "off"                       | mode: no mode turns the fence off; only the machine's file, ~/.config/fence/machine.json, turns the fence off or chooses the backend
          "backend": "srt"                    | backend: not allowed in this file; only the machine's file, ~/.config/fence/machine.json, turns the fence off or chooses the backend
          "mode": "enforce-fs", "allowAllNetwork": false | allowAllNetwork: the mode enforce-fs opens the network; remove one of the two
          "allowHosts": ["https://a.test/x"]  | allowHosts[0]: a URL where a host belongs; write "a.test"
          "allowHosts": ["http://u:pw@a.test:81?k=v"] | allowHosts[0]: a URL where a host belongs; write "a.test:81"
          "allowHosts": ["git@a.test:o/r"]    | allowHosts[0]: an account before the host; write "a.test"
          "allowHosts": ["a.test/x"]          | allowHosts[0]: invalid host "a.test/x"; give only the host and an optional port, with no scheme or path
          "allowHosts": ["*"]                 | allowHosts[0]: invalid host "*"; it matches every host; list them, or use "mode": "enforce-fs"
          "allowHosts": ["*.com"]             | allowHosts[0]: invalid host "*.com"; anyone can register a name under com; name the domain, as in *.example.com
          "denyHosts": ["a.test:0"]           | denyHosts[0]: invalid host "a.test:0"; the port must be a number from 1 to 65535
          "denyHosts": ["faß.example"]        | denyHosts[0]: clients disagree on which domain "faß.example" is; write it in its xn-- form
          "tolerate": ["nested-den"]          | tolerate[0]: unknown guarantee "nested-den"; did you mean "nested-deny"?
          "tolerate": ["monitor"]             | tolerate[0]: monitor is a mode, not a gap; remove it
          """)
  void ofOneEntry(String member, String message) {
    assertThat(message("{\"version\": 1,\n" + member + "}")).isEqualTo("policy.json:2: " + message);
  }

  @Test
  void allProblemsComeAtOnceInTheOrderOfTheirLines() {
    ConfigException refusal =
        refusal(
            """
            {
              "allowHosts": [
                "ok.test",
                "https://a.test"],
              /* two
                 lines */ "denyRed": [],
              "workspace": ".",
              "allowHosts": []
            }
            """
                .replace("\n", "\r\n"));
    assertThat(refusal.problems())
        .extracting(Problem::line, Problem::key)
        .containsExactly(
            tuple(1, "version"),
            tuple(4, "allowHosts[1]"),
            tuple(6, "denyRed"),
            tuple(7, "workspace"),
            tuple(8, "allowHosts"));
    assertThat(refusal.problems().get(0).file()).isEqualTo(user.project.resolve("policy.json"));
  }

  @Test
  void aMessageCannotMoveTheCursorOrQuoteStrayText() {
    assertThat(message(TestHome.json("'\\u001b[2J\\n': 1, 'denyRead': ['a\\u0000']")))
        .contains("\\u001b[2J\\u000a: unknown key", "\"a\\u0000\" is not a valid path")
        .hasLineCount(2);
    assertThat(message("```json\n" + TestHome.json("") + "\n```"))
        .endsWith("remove the Markdown fence");
    assertThat(message("dummysecret123")).contains("not valid JSON").doesNotContain("dummy");
    assertThat(message(TestHome.json("'denyRead': ['a\\docs']")))
        .contains("separate folders with /");
  }

  @ParameterizedTest
  @ValueSource(strings = {"café", "été/x", "Größe", "À°", "a\u00A0b"})
  void anotherEncodingIsNotGuessed(String name) {
    byte[] latin = TestHome.json("\n'denyRead': ['" + name + "']").getBytes(ISO_8859_1);
    assertThatThrownBy(() -> user.read(latin))
        .hasMessageContainingAll(
            ":2: denyRead", "the text is not valid UTF-8; save the file as UTF-8");
  }

  /** The # marks the place of half a surrogate pair. */
  @ParameterizedTest
  @ValueSource(strings = {"'denyRead': ['caf#e']", "// a comment #\n'denyRead': ['a']\n"})
  void brokenUtf16IsRefused(String member) {
    for (String mark : List.of("", "\uFEFF")) {
      String text = mark + TestHome.json(member);
      byte[] broken = text.getBytes(StandardCharsets.UTF_16BE);
      broken[2 * text.indexOf('#')] = (byte) 0xD8;
      assertThatThrownBy(() -> user.read(broken))
          .hasMessageEndingWith("the text is not valid UTF-16; save the file as UTF-8");
    }
  }

  @Test
  void aStrayCharacterIsNamedInEitherEncoding() {
    Map<String, String> remedies =
        Map.of(
            TestHome.json("'denyRead': [“a”]"),
            "use straight double quotes",
            TestHome.json("'denyRead':\u00A0[]"),
            "replace the no-break space with a plain one",
            "\uFEFF\uFEFF" + TestHome.json(""),
            "remove the extra byte-order mark");
    for (Charset charset : List.of(StandardCharsets.UTF_8, StandardCharsets.UTF_16LE)) {
      remedies.forEach(
          (text, remedy) ->
              assertThatThrownBy(() -> user.read(text.getBytes(charset)))
                  .hasMessageEndingWith(remedy));
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "~/my café ",
        "\u00A0~/my café",
        "~/my\u00A0café",
        "~/my café\u200B",
        "~/my cafe\u0301",
        "~/my caf\uFFFD"
      })
  @EnabledOnOs(value = OS.LINUX, disabledReason = "A Mac takes both forms of an accent")
  void aDenyThatOnlyLooksLikeAFilesNameIsRefused(String entry) throws IOException {
    TestHome.needUnicode();
    TestHome.write(user.home.resolve("my café"), "");
    String text = TestHome.json("'denyRead': ['" + entry + "']");
    assertThat(message(text)).startsWith("policy.json:1: denyRead[0]: ");

    Path asWritten = user.project.resolve(entry.replaceFirst("^~", "" + user.home));
    Policy meant = Policy.builder().denyRead(asWritten).build();
    user.policyFile().write(meant);
    assertThat(user.policyFile().read()).isEqualTo(meant);

    TestHome.write(asWritten, "");
    assertThat(user.read(text).pathRules().get(0).path()).isEqualTo(asWritten);
  }

  @Test
  void whatIsNotAFile() {
    assertThatThrownBy(user.policyFile()::read).hasMessageContaining("there is no such file");
    assertThatThrownBy(PolicyFile.at(user.home)::read).hasMessageContaining("this is a folder");
    assertThatThrownBy(PolicyFile.at(Path.of("/dev/zero"))::read)
        .hasMessageContaining("larger than 4 MiB");
  }

  private static String list(String key, String entry, int count) {
    return IntStream.range(0, count)
        .mapToObj(i -> "'" + entry + i + "'")
        .collect(Collectors.joining(",", "'" + key + "': [", "]"));
  }

  @Test
  void theLimitsHoldToTheEntry() throws IOException {
    String paths = list("denyRead", "p", 10_000);
    String hosts = list("allowHosts", "h", 10_000);
    assertThat(user.read(TestHome.json(paths + "," + hosts)).pathRules()).hasSize(10_000);
    assertThat(message(TestHome.json(paths + ", 'workspace': ['.']")))
        .contains("denyRead[9999]", "at most 10000 paths")
        .hasLineCount(1);
    assertThat(message(TestHome.json(hosts + ", 'denyHosts': ['a', 'b']")))
        .contains("denyHosts[0]", "at most 10000 hosts")
        .hasLineCount(1);
    assertThat(message(TestHome.json(list("denyRead", "", 50_000))))
        .contains("more than 50000 values");
    assertThat(message(TestHome.json("'denyRead':" + "[".repeat(100_000))))
        .contains("more than 8 deep");
    assertThat(refusal(TestHome.json(list("denyRead", "$X", 150))).problems())
        .hasSize(101)
        .last()
        .asString()
        .contains("there are 50 more");

    String swelling =
        "'workspace': ['" + "w".repeat(3000) + "'], 'denyRead': ['$WORKSPACE$WORKSPACE']";
    assertThat(message(TestHome.json(swelling)))
        .contains("denyRead[0]: the path is longer than 4096");

    String small = TestHome.json("");
    String full = small + " ".repeat((4 << 20) - small.length());
    assertThat(user.read(full)).isEqualTo(Policy.builder().build());
    assertThat(message(full + " ")).contains("larger than 4 MiB");
  }
}
