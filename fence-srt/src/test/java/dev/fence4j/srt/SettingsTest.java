package dev.fence4j.srt;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import dev.fence4j.FenceException;
import dev.fence4j.Mode;
import dev.fence4j.PathRule;
import dev.fence4j.Plan;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import dev.fence4j.internal.net.HostPattern;
import dev.fence4j.internal.util.OperatingSystem;
import dev.fence4j.shaded.jackson.databind.JsonNode;
import dev.fence4j.shaded.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.FieldSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What is rendered. A plan needs no srt, so these sandboxes are given an empty PATH. */
class SettingsTest {
  static final List<String> VERSIONS = Installation.TESTED;

  private static final ObjectMapper JSON = new ObjectMapper();
  private static final List<String> HOSTS =
      List.of(
          "a.test",
          "*.a.test",
          "a.test:443",
          "A.Test.",
          "localhost",
          "localhost:8080",
          "127.0.0.1:80",
          "[::1]",
          "[::1]:8080",
          "intranet",
          "intranet:80",
          "*.test",
          "*.localhost");

  /** Prints, for each file, what srt's own schema makes of it. */
  private static final String JUDGE =
      """
      const [schema, ...files] = process.argv.slice(1);
      import(schema).then(({SandboxRuntimeConfigSchema}) => files.forEach(file => {
        const given = JSON.parse(fs.readFileSync(file));
        const read = SandboxRuntimeConfigSchema.safeParse(given);
        console.log(!read.success ? 'rejected' : util.isDeepStrictEqual(read.data, given) ? 'whole' : 'stripped');
      }));
      """;

  @AutoClose private final Rig rig = new Rig();

  SettingsTest() throws IOException {}

  private Plan plan(OperatingSystem platform, boolean proxy, Policy.Builder policy)
      throws IOException {
    Srt srt = new Srt(Optional.empty(), platform);
    Sandbox sandbox = rig.open(proxy ? rig.builder(srt, "") : rig.withoutProxy(srt, ""));
    return sandbox.plan(
        policy.build(), rig.sh(": secret-argument").withEnv("NAME", "secret-value"));
  }

  private static Path settingsFile(Plan plan) {
    return Path.of(plan.argv().get(plan.argv().indexOf("--settings") + 1));
  }

  private static JsonNode settings(Plan plan) throws IOException {
    return JSON.readTree(plan.files().get(settingsFile(plan)));
  }

  private static List<String> paths(Plan plan, String list) throws IOException {
    return settings(plan).get("filesystem").get(list).findValuesAsText("path");
  }

  private Policy.Builder everyKindOfRule() throws IOException {
    Path odd = Files.createDirectories(rig.root.resolve("r[1] \"*\"\n/shown"));
    return Policy.builder()
        .workspace(rig.work)
        .denyRead(odd.getParent())
        .allowRead(odd)
        .allowHost("*.a.test:443")
        .allowHost("[::1]:8080")
        .denyHost("b.a.test");
  }

  private List<String> judge(String version, List<String> texts) throws Exception {
    Path schema = Releases.packageOf(version).resolve("dist/sandbox/sandbox-config.js");
    List<Object> argv = new ArrayList<>(List.of(Releases.node(), "-e", JUDGE, schema));
    for (String text : texts) {
      argv.add(Rig.write(rig.root.resolve(argv.size() + ".json"), text));
    }
    return rig.outside(argv.toArray()).lines().toList();
  }

  @ParameterizedTest
  @FieldSource("VERSIONS")
  void srtsSchemaKeepsEveryKey(String version) throws Exception {
    List<String> texts = new ArrayList<>();
    for (OperatingSystem platform : List.of(OperatingSystem.LINUX, OperatingSystem.MACOS)) {
      texts.add(settings(plan(platform, true, Policy.builder())).toString());
      texts.add(settings(plan(platform, false, everyKindOfRule().confineReads())).toString());
      texts.add(settings(plan(platform, true, everyKindOfRule())).toString());
    }
    // A plan's proxy has no port yet.
    texts.replaceAll(text -> text.replace("Port\":0", "Port\":1"));
    texts.add(texts.get(0).replace("allowRead", "alowRead"));
    List<String> verdicts = judge(version, texts);
    assertThat(verdicts.subList(0, 6)).containsOnly("whole");
    assertThat(verdicts.get(6)).as("Control: a misspelt key").isEqualTo("stripped");
  }

  @ParameterizedTest
  @FieldSource("VERSIONS")
  void withNoProxyExactlyTheHostsThatSrtRejectsAreRefusedByName(String version) throws Exception {
    String template =
        settings(plan(OperatingSystem.LINUX, false, Policy.builder().allowHost("x.test")))
            .toString();
    List<String> entries = HOSTS.stream().map(host -> HostPattern.parse(host).toString()).toList();
    List<String> verdicts =
        judge(version, entries.stream().map(entry -> template.replace("x.test", entry)).toList());
    assertThat(verdicts).contains("whole", "rejected");
    for (int i = 0; i < HOSTS.size(); i++) {
      String entry = entries.get(i);
      Policy.Builder allowing = Policy.builder().allowHost(HOSTS.get(i));
      Policy.Builder denying = Policy.builder().allowHost("x.test").denyHost(HOSTS.get(i));
      if (verdicts.get(i).equals("whole")) {
        assertThat(
                settings(plan(OperatingSystem.LINUX, false, allowing))
                    .at("/network/allowedDomains/0")
                    .asText())
            .isEqualTo(entry);
        assertThat(
                settings(plan(OperatingSystem.LINUX, false, denying))
                    .at("/network/deniedDomains/0")
                    .asText())
            .isEqualTo(entry);
      } else {
        assertThatThrownBy(() -> plan(OperatingSystem.LINUX, false, allowing))
            .hasMessageContaining("[" + entry + "]");
        assertThatThrownBy(() -> plan(OperatingSystem.LINUX, false, denying))
            .hasMessageContaining("[" + entry + "]");
        assertThat(
                settings(plan(OperatingSystem.LINUX, true, allowing))
                    .get("network")
                    .has("socksProxyPort"))
            .isTrue();
      }
    }
  }

  /** Asks srt's own guard for its verdicts. Nothing is resolved or dialled. */
  @ParameterizedTest
  @FieldSource("VERSIONS")
  void withNoProxyANameLeadsToAPrivateAddressOnlyIfThatIsListed(String version) throws Exception {
    String verdicts =
        """
        import(process.argv[1]).then(({createResolvedAddressGuard}) => {
          const given = JSON.parse(process.argv[2]);
          for (const network of [given, {...given, deniedResolvedAddresses: []}]) {
            const guard = createResolvedAddressGuard({...network, localAddresses: () => []});
            console.log(['192.168.7.7', 'fd12::7', '10.7.7.7', '203.0.113.7']
              .map(address => guard.permits('x.test', address, 443)).join());
          }
        });
        """;
    Policy.Builder policy = Policy.builder().allowHost("x.test").allowHost("10.7.7.7");
    JsonNode network = settings(plan(OperatingSystem.LINUX, false, policy)).get("network");
    Path guard = Releases.packageOf(version).resolve("dist/sandbox/resolved-address-guard.js");
    assertThat(rig.outside(Releases.node(), "-e", verdicts, guard, network).lines())
        .containsExactly("false,false,true,true", "true,true,true,true");
  }

  @ParameterizedTest
  @EnumSource(names = {"LINUX", "MACOS"})
  void everyPathIsLiteralAndNothingWeakensSrt(OperatingSystem platform) throws Exception {
    Plan plan = plan(platform, true, everyKindOfRule());
    JsonNode settings = settings(plan);
    assertThat(settings.fieldNames())
        .toIterable()
        .isSubsetOf("network", "filesystem", "bwrapPath", "socatPath", "ripgrep", "seccomp");
    assertThat(settings.get("network").fieldNames())
        .toIterable()
        .containsOnly("allowedDomains", "deniedDomains", "httpProxyPort", "socksProxyPort");
    assertThat(settings.get("filesystem").fieldNames())
        .toIterable()
        .containsOnly("denyRead", "allowRead", "allowWrite", "denyWrite");
    for (JsonNode list : settings.get("filesystem")) {
      assertThat(list).isNotEmpty().allMatch(entry -> entry.path("literal").asBoolean());
    }
    assertThat(paths(plan, "allowWrite")).noneMatch(settingsFile(plan)::startsWith);
    assertThat(String.join(" ", plan.argv()))
        .doesNotContain("--control-fd", "secret-", rig.home.toString());
    assertThat(plan.files().toString()).doesNotContain("secret-value");
  }

  @Test
  void thePlanListsWhatSrtGrantsAndProtectsOnItsOwn() throws Exception {
    assertThat(plan(OperatingSystem.LINUX, true, rig.policy()).backendRules())
        .extracting(PathRule::kind, rule -> rule.path().toString())
        .contains(
            tuple(PathRule.Kind.ALLOW_WRITE, "/dev"),
            tuple(PathRule.Kind.ALLOW_WRITE, "/tmp"),
            tuple(PathRule.Kind.DENY_WRITE, "/tmp/claude"),
            tuple(PathRule.Kind.DENY_READ, "/etc/ssh/ssh_config.d"));
    Plan mac = plan(OperatingSystem.MACOS, true, rig.policy());
    assertThat(mac.backendRules())
        .extracting(PathRule::kind, rule -> rule.path().toString())
        .contains(
            tuple(PathRule.Kind.ALLOW_WRITE, "/dev/tty"),
            tuple(PathRule.Kind.DENY_WRITE, "/private/tmp/claude"),
            tuple(PathRule.Kind.DENY_WRITE, settingsFile(mac).resolveSibling("srt").toString()));
    assertThat(paths(mac, "denyWrite")).contains("/private/tmp/claude");
  }

  @Test
  void onMacOsAHiddenPathIsAlsoUnwritableAndAGrantAlsoReadable() throws Exception {
    Path hidden = rig.work.resolve("hidden");
    Path link = Files.createSymbolicLink(rig.work.resolve("link"), hidden);
    Plan plan = plan(OperatingSystem.MACOS, true, rig.policy().denyRead(rig.root).denyRead(link));
    assertThat(paths(plan, "denyRead")).contains(rig.root.toString(), hidden.toString());
    assertThat(paths(plan, "allowRead")).contains(rig.work.toString());
    assertThat(paths(plan, "denyWrite")).contains(hidden.toString(), link.toString());

    Plan confined =
        plan(
            OperatingSystem.MACOS,
            true,
            rig.policy().confineReads().denyRead(Path.of("/dev/zero")));
    assertThat(paths(confined, "allowRead")).contains("/dev");
    assertThat(paths(confined, "denyRead")).contains("/", "/dev/zero");

    Path deeper = Files.createDirectories(hidden.resolve("deeper"));
    assertThatThrownBy(
            () ->
                plan(OperatingSystem.MACOS, true, rig.policy().denyRead(hidden).allowWrite(deeper)))
        .hasMessageContaining("srt cannot grant writing " + deeper);
  }

  @ParameterizedTest
  @EnumSource(names = {"LINUX", "MACOS"})
  void whatSrtCannotKeepIsRefusedByName(OperatingSystem platform) {
    assertThatThrownBy(() -> plan(platform, true, rig.policy().allowAllNetwork()))
        .hasMessageContainingAll("open-network", "list the hosts");
    assertThatThrownBy(() -> plan(platform, true, rig.policy().mode(Mode.MONITOR)))
        .hasMessageContainingAll("monitor", FenceException.GUARANTEE_MISSING);
  }

  @ParameterizedTest
  @ValueSource(strings = {"localhost:3128", "127.0.0.1:1080"})
  void aLoopbackPortThatSrtUsesItselfIsRefused(String host) {
    assertThatThrownBy(() -> plan(OperatingSystem.LINUX, true, rig.policy().allowHost(host)))
        .hasMessageContaining("cannot carry " + host);
  }

  @Test
  void aRuleThatSrtWouldDropIsRefused() throws Exception {
    plan(OperatingSystem.LINUX, true, rig.policy().allowWrite(Path.of("/dev/null")));
    assertThatThrownBy(
            () -> plan(OperatingSystem.LINUX, true, rig.policy().denyRead(Path.of("/dev/zero"))))
        .hasMessageContainingAll("/dev/zero", FenceException.BAD_PATH);
    Path file = Rig.write(rig.work.resolve("file"), "");
    Policy.Builder buried = Policy.builder().confineReads().allowRead(rig.work).allowWrite(file);
    assertThatThrownBy(() -> plan(OperatingSystem.LINUX, true, buried))
        .hasMessageContaining("single file \"" + file);
  }
}
