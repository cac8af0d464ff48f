package dev.fence4j.agent;

import static dev.fence4j.agent.Person.SECRET;
import static dev.fence4j.agent.Person.succeeded;
import static dev.fence4j.agent.Person.write;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fence4j.Outcome;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledIfSystemProperty;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Each real package manager obeys the person's own settings file, and never sees its token. */
@DisabledIfSystemProperty(named = "fence.lane", matches = "root")
class JavaScriptSettingsTest {
  private static final String NAME = "@company/cold";

  @RegisterExtension final Person person = new Person();
  @AutoClose final LoopbackRegistry registry = new LoopbackRegistry();

  JavaScriptSettingsTest() throws IOException {}

  @BeforeEach
  void publish() throws Exception {
    person.uses("npm", "");
    new Packages(registry, person.root).npm(NAME, registry.url());
    write(person.project.resolve("package.json"), "{}");
  }

  private Path has(String file, String text) throws IOException {
    return person.has(
        file,
        text.replace("URL", registry.url())
            .replace("HOST", registry.host())
            .replace("SECRET", SECRET));
  }

  @Test
  void npmHoldsBackANewRelease() throws Exception {
    person.usesBuildTool("npm-11", "npm");
    String npmrc =
        "@company:registry=URL\n//HOST/:_authToken=SECRET\naudit=false\nsave-exact=true\n";
    has(".npmrc", npmrc + "min-release-age=30000\n");
    Outcome held = run("npm install " + NAME);
    assertThat(held.exitCode()).isNotZero();
    assertThat(held.stderr()).contains("ENOVERSIONS");
    has(".npmrc", npmrc + "min-release-age=3\n");
    assertThat(addsExactly("npm install").stderr()).doesNotContain("Unknown");
  }

  @Test
  void pnpm10() throws Exception {
    person.usesBuildTool("pnpm-10", "pnpm");
    has(
        ".config/pnpm/rc",
        "@company:registry=URL\n//HOST/:_authToken=SECRET\nsave-exact=true\nstore-dir=~/store\n");
    addsExactly("pnpm add");
  }

  @Test
  void pnpm12() throws Exception {
    person.usesBuildTool("pnpm-12", "pnpm");
    has(".config/pnpm/auth.ini", "@company:registry=URL\n//HOST/:_authToken=SECRET\n");
    has(".config/pnpm/config.yaml", "saveExact: true\nstoreDir: ~/store\n");
    addsExactly("pnpm add");
  }

  @Test
  void yarn1() throws Exception {
    person.usesBuildTool("yarn-1", "yarn");
    has(".npmrc", "//HOST/:_authToken=SECRET\n");
    has(".yarnrc", "registry \"URL\"\n--add.exact true\n\"//HOST/:_authToken\" SECRET\n");
    addsExactly("yarn add");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void yarn4BeneathTheProjectsSettings(boolean projectHasItsOwn) throws Exception {
    person.usesBuildTool("yarn-4", "yarn");
    has(
        ".yarnrc.yml",
        """
        defaultSemverRangePrefix: ""
        nodeLinker: node-modules
        npmMinimalAgeGate: 1440
        httpRetry: 0
        httpProxy: http://127.0.0.1:1
        unsafeHttpWhitelist: [registry.test]
        npmScopes:
          company:
            npmRegistryServer: URL
            npmAlwaysAuth: true
            npmAuthToken: SECRET
        """);
    if (projectHasItsOwn) {
      has(".yarnrc", "ignore-engines true\n");
      write(person.project.resolve(".yarnrc.yml"), "nodeLinker: pnp\nenableGlobalCache: false\n");
    }
    addsExactly("yarn add");
    assertThat(person.project.resolve(projectHasItsOwn ? ".yarn/cache" : "node_modules"))
        .isNotEmptyDirectory();
    assertThat(person.project.resolve(projectHasItsOwn ? "node_modules" : ".pnp.cjs"))
        .doesNotExist();
  }

  @Test
  void bun() throws Exception {
    person.usesBuildTool("bun", "bun");
    has(
        ".bunfig.toml",
        """
        [install]
        exact = true
        cache.dir = "~/cache"
        scopes.company = { url = "URL", token = "SECRET" }
        """);
    addsExactly("bun add");
  }

  @Test
  void corepackFetchesTheProjectsPackageManager() throws Exception {
    person.uses("corepack", "");
    has(".npmrc", "registry=URL/\n");
    String program = "console.log('the pinned one')";
    byte[] pnpm =
        LoopbackRegistry.tarball(
            person.root,
            "package",
            Map.of(
                "package.json",
                "{\"bin\": {\"pnpm\": \"bin/pnpm.cjs\"}}",
                "bin/pnpm.cjs",
                program));
    registry.files.put("pnpm/-/pnpm-9.0.0.tgz", pnpm);
    registry.put(
        "pnpm/9.0.0",
        "{\"dist\": {\"tarball\": \"" + registry.url() + "/pnpm/-/pnpm-9.0.0.tgz\"}}");
    String hash = HexFormat.of().formatHex(LoopbackRegistry.digest("SHA-512", pnpm));
    write(
        person.project.resolve("package.json"),
        "{\"packageManager\": \"pnpm@9.0.0+sha512." + hash + "\"}");
    assertThat(succeeded(run("corepack pnpm")).stdout()).contains("the pinned one");
  }

  private Outcome addsExactly(String add) throws Exception {
    Outcome outcome = succeeded(run(add + " " + NAME));
    assertThat(person.project.resolve("package.json"))
        .content()
        .containsIgnoringWhitespaces('"' + NAME + "\":\"1.0.0\"");
    assertThat(registry.served).contains(NAME + "/-/cold-1.0.0.tgz");
    return outcome;
  }

  private Outcome run(String script) throws Exception {
    Map<String, String> before = Person.snapshot(person.home);
    try (Sandbox sandbox = person.fenced();
        Run run = Run.open(sandbox)) {
      Policy policy = registry.reachable(person.policy());
      // Whatever the toolchain made, and the variables.
      String search =
          "; env; grep -rsh '%s' '%s' ${XDG_CONFIG_HOME:-} || true"
              .formatted(SECRET, run.folder().resolve("shared/npm"));
      Outcome outcome = run.run(policy, person.shell(script + search), Toolchain.NPM);
      assertThat(outcome.stdout()).doesNotContain(SECRET);
      assertThat(registry.logins).isEmpty();
      person.assertHomeIs(before);
      return outcome;
    }
  }
}
