package dev.fence4j.agent;

import static dev.fence4j.agent.Person.SECRET;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fence4j.Command;
import dev.fence4j.FenceException;
import dev.fence4j.Launch;
import dev.fence4j.Plan;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import dev.fence4j.agent.internal.settings.ToolConfig;
import dev.fence4j.agent.internal.settings.UserEnvironment;
import dev.fence4j.agent.internal.toolchain.GoSetup;
import dev.fence4j.agent.internal.toolchain.GradleSetup;
import dev.fence4j.testkit.FakeFence;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What is derived from settings. The tools are scripts that print an answer. */
class ToolchainTest {
  @RegisterExtension final Person person = new Person();

  private record Derived(
      List<String> hosts, Map<String, String> variables, List<String> warnings, String files) {}

  @BeforeEach
  void hideTheMachinesTools() {
    person.variables.put("PATH", "/nowhere");
  }

  private Derived derive(Part part) throws Exception {
    return derive(part, person.command("/bin/true"));
  }

  private Derived derive(Part part, Command command) throws Exception {
    FakeFence fake = FakeFence.builder().build();
    try (Sandbox sandbox = person.sandbox().backend(fake).build();
        Run run = Run.open(sandbox)) {
      return new Derived(
          Person.hosts(run.run(person.policy().build(), command, part).plan()),
          fake.launches().get(0).environment(),
          run.warnings(),
          Person.snapshot(run.folder()).toString());
    }
  }

  private void answers(String tool, String answer) throws IOException {
    person.installs(person.root.resolve("bin").resolve(tool), "echo '" + answer + "'");
  }

  @Test
  void goTakesHostsFromFourSettingsAndNamesWhatIsTooBroad() throws Exception {
    answers(
        "go",
        """
        {"GOPROXY": "https://me:%s@one.test/go|two.test:8443,file:///x,direct",
         "GOSUMDB": "sums.test+abc", "GOPRIVATE": "git.test/team/*,*.corp.example.org,*.com,git*.a.test",
         "GONOPROXY": "other.test/x,*", "GOFLAGS": "-mod=mod"}
        """
            .formatted(SECRET));
    Derived go = derive(Toolchain.GO, person.command("/bin/true").withEnv("GOFLAGS", "-v"));
    assertThat(go.hosts())
        .containsExactlyInAnyOrder(
            "one.test:443",
            "two.test:8443",
            "sums.test:443",
            "git.test",
            "*.corp.example.org",
            "other.test");
    assertThat(go.warnings().toString())
        .contains("GOPRIVATE names \"*.com\"", "\"git*.a.test\"", "GONOPROXY names \"*\"");
    assertThat(go.variables()).containsEntry("GOFLAGS", "-mod=mod -modcacherw -v");
    assertThat(go.toString()).contains("the login in GOPROXY").doesNotContain(SECRET);
  }

  @Test
  void nothingOfTheProjectsIsRunOrObeyed() throws Exception {
    person.installs(
        person.root.resolve("bin/go"), "echo \"{\\\"GOPROXY\\\": \\\"own.test,$GOENV$PWD\\\"}\"");
    person.installs(person.project.resolve("bin/go"), "echo '{\"GOPROXY\": \"planted.test\"}'");
    person.variables.put("GOENV", person.project + "/env");
    Derived go = derive(Toolchain.GO);
    assertThat(go.hosts()).containsExactly("own.test:443");
    assertThat(go.variables()).containsEntry("GOPROXY", "own.test,/");
  }

  @Test
  void aToolThatFailsRefusesTheLaunchAndAMissingOneWarns() throws Exception {
    Derived none = derive(Toolchain.NPM);
    assertThat(none.hosts()).isEmpty();
    assertThat(none.warnings()).singleElement().asString().contains("no npm is on the PATH");
    assertThat(none.variables()).containsKey("npm_config_cache");

    person.installs(person.root.resolve("bin/npm"), "echo bad line 3 >&2; exit 1");
    assertThatThrownBy(() -> derive(Toolchain.NPM))
        .isInstanceOf(FenceException.class)
        .hasMessageContainingAll("bin/npm", "bad line 3", "Remedy");
  }

  @Test
  void mavenKeepsMirrorsAndRepositoriesAndNoSecret() throws Exception {
    person.has(
        ".m2/settings.xml",
        """
        <settings xmlns="http://maven.apache.org/SETTINGS/1.0.0">
          <servers><server><password>%1$s</password></server></servers>
          <mirrors>
            <mirror><id>m</id><mirrorOf>*,!own</mirrorOf><url>https://u:%1$s@mirror.test/a&amp;b</url></mirror>
            <mirror><id>b</id><mirrorOf>x</mirrorOf><url>http://blocked.test</url><blocked>true</blocked></mirror>
          </mirrors>
          <profiles><profile><id>p</id><properties><token>%1$s</token></properties><repositories>
            <repository><id>own</id><url>https://own.test</url></repository>
            <repository><id>mirrored</id><url>https://mirrored.test</url></repository>
          </repositories></profile></profiles>
        </settings>
        """
            .formatted(SECRET));
    person.variables.put("MAVEN_OPTS", "-Xmx1g -Dpassword=" + SECRET);
    Derived maven = derive(Toolchain.MAVEN);
    assertThat(maven.hosts()).containsExactlyInAnyOrder("mirror.test:443", "own.test:443");
    assertThat(maven.toString())
        .contains("https://mirror.test/a&amp;b", "-Xmx1g")
        .doesNotContain(SECRET);
  }

  @Test
  void withNoMirrorMavensOwnDefaultIsTaken() throws Exception {
    person.installs(person.root.resolve("maven/bin/mvn"), "exit 1");
    Person.write(person.root.resolve("maven/bin/m2.conf"), "");
    Files.write(
        Person.write(person.root.resolve("maven/lib/maven-model-builder-3.jar"), ""),
        LoopbackRegistry.zip(
            Map.of(
                "org/apache/maven/model/pom-4.0.0.xml",
                "<project><repositories><repository><id>central</id><url>https://usual.test/m2</url>"
                    + "</repository></repositories></project>")));
    assertThat(derive(Toolchain.MAVEN).hosts()).containsExactly("usual.test:443");
    assertThat(derive(Toolchain.GRADLE).hosts()).containsExactly("usual.test:443");

    person.has(".m2/settings.xml", "<settings>\n<mirrors>");
    assertThatThrownBy(() -> derive(Toolchain.MAVEN))
        .hasMessageContainingAll("settings.xml", "line 2");
  }

  @Test
  void gradleSharesItsCacheAndTakesHostsFromInitScripts() throws Exception {
    person.has(".gradle/caches/modules-2/x", "");
    person.has(".gradle/wrapper/dists/gradle-9/hash/gradle-9.zip.ok", "");
    person.has(".gradle/wrapper/dists/gradle-9/hash/gradle-9.zip.lck", "");
    person.has(
        ".gradle/init.gradle.kts",
        """
        // url = 'https://old.test'
        maven { url = uri("https://a.test/m") }
        maven("https://b.test")
        """);
    Derived gradle = derive(Toolchain.GRADLE);
    assertThat(gradle.hosts()).containsExactlyInAnyOrder("a.test:443", "b.test:443");
    assertThat(gradle.variables())
        .containsEntry("GRADLE_RO_DEP_CACHE", person.home + "/.gradle/caches");
    assertThat(gradle.files()).contains("hash/gradle-9.zip.ok").doesNotContain(".lck");
  }

  @Test
  void cargoTakesEachKnownIndexWithItsFileHostAndNoToken() throws Exception {
    answers("cargo", "Search packages in the registry. Default registry is usual.test");
    person.has(
        ".cargo/config.toml",
        "[registries.ours]\nindex = 'sparse+https://ours.test/'\ntoken = '" + SECRET + "'\n");
    for (String host : List.of("index.usual.test", "ours.test", "some-project.test")) {
      person.has(
          ".cargo/registry/index/" + host + "-1949cf8c/config.json",
          "{\"dl\": \"https://files." + host + "/{crate}\"}");
    }
    Derived cargo = derive(Toolchain.CARGO);
    assertThat(cargo.hosts())
        .containsExactlyInAnyOrder(
            "ours.test:443",
            "files.ours.test:443",
            "index.usual.test:443",
            "files.index.usual.test:443");
    assertThat(cargo.files()).contains("sparse+https://ours.test/").doesNotContain(SECRET);
  }

  @Test
  void cargoWithNoSettingsGetsAnEmptyFileAndItsDefaultRegistry() throws Exception {
    answers("cargo", "Search packages in the registry. Default registry is usual.test");
    Derived cargo = derive(Toolchain.CARGO);
    assertThat(cargo.hosts()).containsExactly("*.usual.test:443");
    assertThat(cargo.files()).contains("config.toml").doesNotContain("= {}");
    assertThat(cargo.warnings()).isEmpty();
  }

  @Test
  void cargoKeepsAllButSecretsProxiesAndOutputFolders() throws Exception {
    person.has(
        ".cargo/config.toml",
        """
        include = [{ path = "absent.toml", optional = true }]
        http.proxy = "proxy.test:1"
        build = { jobs = 3, target-dir = "/elsewhere" }
        registries.auth = { index = "sparse+https://auth.test/", token = "%1$s" }
        target.'cfg(unix)' = { linker = "bin/link", runner = ["qemu", "-L", "a/b"] }
        [env]
        PLAIN = "kept"
        API_TOKEN = { value = "%1$s", force = true }
        ODD = { value = "dummy0123456789abcdefghij" }
        """
            .formatted(SECRET));
    Derived cargo = derive(Toolchain.CARGO);
    assertThat(cargo.files())
        .contains("build.jobs = 3", "env.PLAIN = 'kept'", "registries.auth.index")
        .contains(person.home + "/bin/link", "['qemu', '-L', 'a/b']")
        .doesNotContain("dummy", "ODD", "proxy.test", "/elsewhere", "absent.toml");

    person.has(".cargo/config.toml", "include = ['config.toml']");
    assertThatThrownBy(() -> derive(Toolchain.CARGO))
        .hasMessageContainingAll("config.toml", "includes itself");
  }

  @Test
  void npmKeepsAllButSecretsProxiesAndFolders() throws Exception {
    person.variables.putAll(
        Map.of(
            "NPM_TOKEN",
            SECRET,
            "MIRROR",
            "js.test",
            "npm_config_fund",
            "false",
            "npm_config_otp",
            SECRET));
    person.variables.put("NPM_CONFIG_USERCONFIG", person.home + "/moved");
    person.has(
        "moved",
        """
        registry = https://me:%1$s@${MIRROR}/
        @auth:registry=https://auth.test
        min-release-age=3 ; was %1$s
        ignore-scripts
        init-author-name="A; B"
        ; _authToken=%1$s
        //js.test/:_authToken=%1$s
        _auth=%1$s
        fontAwesomeToken=%1$s
        odd=${NPM_TOKEN}
        other=npm_dummy0123456789abcdefghij
        npm_dummy0123456789abcdefghij
        https-proxy=http://proxy.test
        prefix=~/global
        """
            .formatted(SECRET));
    Derived npm = derive(Toolchain.NPM);
    assertThat(npm.hosts()).containsExactlyInAnyOrder("js.test:443", "auth.test:443");
    assertThat(npm.files())
        .contains(
            """
            registry=https://js.test/
            @auth:registry=https://auth.test
            min-release-age=3
            ignore-scripts=true
            init-author-name="A; B"
            fund="false"
            update-notifier=false
            """);
    assertThat(npm.warnings().toString()).contains("\"odd\"", "\"other\"", "the login in");
    assertThat(npm.toString()).doesNotContain("dummy");
  }

  @Test
  void aPresetAndAToolchainShareOneSettingsFolder() throws Exception {
    person.has(".bunfig.toml", "telemetry = false");
    person.has(".config/opencode/AGENTS.md", "rules\n");
    person.has(".config/git/ignore", "ignore\n");
    Preset opencode = Presets.standard().agent("opencode");
    Command show =
        person
            .shell("cd \"$XDG_CONFIG_HOME\"; cat .bunfig.toml opencode/* git/*")
            .withEnv("PATH", "/usr/bin:/bin");
    try (Sandbox sandbox = person.sandbox().unfenced("a test").build();
        Run run = Run.open(sandbox)) {
      Policy policy = person.policy().build();
      for (List<Part> parts :
          List.of(List.of(opencode, Toolchain.NPM), List.of(Toolchain.NPM, opencode))) {
        assertThat(run.run(policy, show, parts.toArray(Part[]::new)).stdout())
            .isEqualTo("telemetry = false\nrules\nignore\n");
      }
      assertThat(
              run.plan(policy, show, Toolchain.NPM, opencode.withPersistentState())
                  .environmentNames())
          .doesNotContain("XDG_CONFIG_HOME");
    }
  }

  @Test
  void mavenFillsInPropertiesAndNamesOneThatIsUnset() throws Exception {
    person.installs(person.root.resolve("maven/bin/mvn"), "exit 1");
    Person.write(person.root.resolve("maven/bin/m2.conf"), "");
    String repository =
        "<repositories><repository><id>%s</id><url>%s</url></repository></repositories>";
    Person.write(
        person.root.resolve("maven/conf/settings.xml"),
        "<settings>" + repository.formatted("central", "${maven.repo.central}") + "</settings>");
    assertThat(derive(Toolchain.MAVEN).warnings())
        .singleElement()
        .asString()
        .contains("central", "is not set");

    Person.write(
        person.root.resolve("maven/conf/maven-system.properties"),
        "maven.repo.central = ${env.MAVEN_REPO_CENTRAL:-https://usual.test/m2}");
    assertThat(derive(Toolchain.MAVEN).hosts()).containsExactly("usual.test:443");

    person.variables.put("MAVEN_REPO_CENTRAL", "https://moved.test");
    person.has(
        ".m2/settings.xml",
        "<settings><profiles><profile><properties><nexus>own.test</nexus><token>%s</token></properties>%s</profile></profiles></settings>"
            .formatted(SECRET, repository.formatted("own", "https://${nexus}/${token}")));
    Derived maven = derive(Toolchain.MAVEN);
    assertThat(maven.hosts()).containsExactlyInAnyOrder("moved.test:443", "own.test:443");
    assertThat(maven.variables()).containsEntry("MAVEN_REPO_CENTRAL", "https://moved.test");
    assertThat(maven.files()).contains("https://own.test/").doesNotContain(SECRET);
  }

  @Test
  void gradleKeepsItsOwnSwitchesAndNoOtherProperty() throws Exception {
    person.has(
        ".gradle/gradle.properties",
        """
        org.gradle.jvmargs=-Xmx3g -Dhttps.proxyHost=proxy.test -Dkeystore.password=%1$s
        org.gradle.project.release=%1$s
        nexus=%1$s
        """
            .formatted(SECRET));
    assertThat(derive(Toolchain.GRADLE).files())
        .contains("org.gradle.jvmargs=-Xmx3g\n")
        .doesNotContain(SECRET);
  }

  @Test
  void aSecretInsideAValueIsWithheldWithAWarning() throws Exception {
    person.has(
        ".cargo/config.toml",
        """
        registries.source = { index = "sparse+https://r.test/0a1b2c3d-0000-1111-2222-333344445555/", token = "DUMMY" }
        [env]
        DATABASE_URL = "postgres://db.test/app?user=me&password=DUMMY0123456789abcdefghijKLMN"
        DB = "host=db user=me password=DUMMYhunter2"
        PGPASSWORD = "DUMMY"
        [alias]
        pub = "publish --index sparse+https://r.test/ --token cioDUMMY0123456789abcdefghijKLMN"
        list = ["publish", "--token", "DUMMY"]
        inner = "publish --index https://r.test/DUMMY0123456789abcdefghijKLMN/"
        """);
    Derived cargo = derive(Toolchain.CARGO);
    assertThat(cargo.toString()).contains("333344445555/").doesNotContain("DUMMY");
    assertThat(cargo.warnings().toString())
        .contains("\"DATABASE_URL\"", "\"DB\"", "\"pub\"", "\"list\"", "\"inner\"");

    person.has(
        ".npmrc",
        "sentrycli_cdnurl=https://m.test/dl?token=DUMMYquery\n"
            + "@a:registry=https://a.test:x/DUMMY?DUMMY");
    Derived npm = derive(Toolchain.NPM);
    assertThat(npm.files()).doesNotContain("DUMMYquery");
    assertThat(npm.warnings().toString())
        .contains("sentrycli_cdnurl", "\"https://a.test:x\"")
        .doesNotContain("DUMMY");

    person.has(
        ".gradle/gradle.properties",
        "org.gradle.jvmargs=-Xmx3g -Ddb.url=jdbc:mysql://h/db?password=DUMMYgr"
            + " -Dsign.password=\"DUMMY two words\" -Da=\"b c\"");
    Derived gradle = derive(Toolchain.GRADLE);
    assertThat(gradle.files()).contains("-Xmx3g -Da\\=\"b c\"\n").doesNotContain("DUMMY", "words");
    assertThat(gradle.warnings().toString()).contains("org.gradle.jvmargs");

    answers("go", "{\"GOPROXY\": \"https://go.test/m?token=DUMMY,off\"}");
    assertThat(derive(Toolchain.GO).variables()).containsEntry("GOPROXY", "https://go.test/m,off");
    answers("go", "{\"GOFLAGS\": \"-ldflags=-X=main.apiKey=DUMMY\"}");
    assertThat(derive(Toolchain.GO).variables()).containsEntry("GOFLAGS", "-modcacherw");
  }

  @Test
  void cargoKeepsPackagesWithSecretLookingNamesAndFillsInNoVariable() throws Exception {
    answers("cargo", "Default registry is usual.test");
    person.variables.put("MY_SIGNING", SECRET);
    person.has(
        ".cargo/config.toml",
        """
        build.rustflags = ["-C", "link-arg=-Wl,-rpath,${ORIGIN}/lib"]
        env = { TOKENIZERS_PARALLELISM = "false", SIGNING = "${MY_SIGNING}" }
        profile.dev.package.jsonwebtoken.opt-level = 3
        [patch.crates-io]
        jsonwebtoken = { path = "/jwt" }
        tokenizers = { git = "https://git.test/t", rev = "0123456789abcdef0123456789abcdef01234567" }
        """);
    Derived cargo = derive(Toolchain.CARGO);
    assertThat(cargo.files())
        .contains("${ORIGIN}/lib", "${MY_SIGNING}", "TOKENIZERS_PARALLELISM")
        .contains("jsonwebtoken.opt-level", "jsonwebtoken.path", "tokenizers.rev");
    assertThat(cargo.warnings()).isEmpty();

    person.has(".yarnrc.yml", "packageExtensions: {'a@*': {dependencies: {jsonwebtoken: '9'}}}");
    assertThat(derive(Toolchain.NPM).files()).contains("jsonwebtoken");
  }

  @Test
  void aStandbyToolchainGivesWayOnlyToOneThatItsLaunchHas() throws Exception {
    assertThat(activatesBeside(Toolchain.MAVEN, Toolchain.MAVEN)).isFalse();
    assertThat(activatesBeside(Toolchain.GRADLE, Toolchain.GRADLE)).isFalse();
    assertThat(activatesBeside(Toolchain.MAVEN, Presets.standard().hostGroup("registry"))).isTrue();
  }

  private boolean activatesBeside(Toolchain toolchain, Part other) throws Exception {
    StandbyToolchains standby = StandbyToolchains.of(List.of(toolchain));
    Command command = person.command("/bin/true");
    try (Sandbox sandbox = person.sandbox().backend(FakeFence.builder().build()).build();
        Run run = Run.open(sandbox);
        Launch launch = run.wrap(person.policy().build(), command, other, standby)) {
      return standby.activate(toolchain);
    }
  }

  @Test
  void onlyANamedGradleOpensAWayPastTheProxyOnAMac() throws Exception {
    Person.write(person.project.resolve("build.gradle"), "");
    try (Sandbox sandbox = person.sandbox().backend(FakeFence.builder().build()).build();
        Run run = Run.open(sandbox)) {
      Policy policy = person.policy().build();
      Command command = person.command("/bin/true");
      assertThat(run.plan(policy, command, Toolchain.GRADLE).policy().tolerated()).hasSize(1);
      answers("go", "{\"GOVERSION\": \"go1.26.1\"}");
      Toolchain detected = Toolchain.detect(person.project).get(0);
      assertThat(detected).isEqualTo(Toolchain.GRADLE);
      assertThat(run.plan(policy, command, detected).policy().tolerated()).isEmpty();
    }
    UserEnvironment setup = new UserEnvironment(person.variables, List.of());
    ToolConfig mac = new ToolConfig("tool", setup, true);
    new GoSetup(mac, person.root, person.root).configure();
    GradleSetup.detected(mac, person.root, person.root).configure();
    assertThat(mac.files.build().tolerated()).isEmpty();
    assertThat(mac.warnings.toString())
        .contains("--trust-service", "allowTrustService()", "--toolchain gradle");
  }

  @Test
  void anNpmrcMayHaveAByteOrderMarkAndOneInUtf16IsNamed() throws Exception {
    answers("npm", "{}");
    person.has(".npmrc", "\uFEFFregistry=https://npm.test/\r\n");
    Files.writeString(
        person.has(".yarnrc", ""), "registry \"https://y.test\"", StandardCharsets.UTF_16);
    try (Sandbox sandbox = person.sandbox().backend(FakeFence.builder().build()).build();
        Run run = Run.open(sandbox)) {
      Plan plan = run.plan(person.policy().build(), person.command("/bin/true"), Toolchain.NPM);
      assertThat(Person.hosts(plan)).containsExactly("npm.test:443");
      assertThat(run.warnings().toString()).contains(".yarnrc", "save it as UTF-8");
    }
  }

  private void hasMavenMirror(String of, String url) throws IOException {
    person.has(
        ".m2/settings.xml",
        "<settings><mirrors><mirror><mirrorOf>%s</mirrorOf><url>%s</url></mirror></mirrors></settings>"
            .formatted(of, url));
  }

  @Test
  void mavenWarnsOfAPropertyThatIsLeft() throws Exception {
    person.variables.put("REPO_TOKEN", SECRET);
    hasMavenMirror("*", "https://mirror.test/${env.REPO_TOKEN}/maven");
    Derived maven = derive(Toolchain.MAVEN);
    assertThat(maven.warnings()).singleElement().asString().contains("env.REPO_TOKEN");
    assertThat(maven.toString()).doesNotContain(SECRET);
  }

  @Test
  void gradleGetsNoPublicRepositoryBesideMavensMirrorOfIt() throws Exception {
    person.installs(person.root.resolve("gradle/bin/gradle"), "exit 1");
    Files.write(
        Person.write(person.root.resolve("gradle/lib/gradle-core-api-9.jar"), ""),
        LoopbackRegistry.zip(
            Map.of(
                "org/gradle/api/artifacts/ArtifactRepositoryContainer.class",
                "MAVEN_CENTRAL_URL https://usual.test/m2")));
    hasMavenMirror("other", "https://mirror.test");
    assertThat(derive(Toolchain.GRADLE).hosts()).contains("usual.test:443");
    hasMavenMirror("*", "https://mirror.test");
    assertThat(derive(Toolchain.GRADLE).hosts()).containsExactly("mirror.test:443");
  }

  @Test
  void aMirrorOfPipsKeepsThePublicIndexClosed() throws Exception {
    answers("uv", "");
    answers("poetry", "");
    String usual = "[\"https://usual.test/simple\", \"https://files.test\"]";
    answers("python3", "{\"urls\": [\"https://mirror.test\"], \"usual\": " + usual + "}");
    Derived pinned = derive(Toolchain.PIP);
    assertThat(pinned.hosts()).containsExactly("mirror.test:443");
    assertThat(pinned.warnings()).singleElement().asString().contains("uv and Poetry");

    answers("python3", "{\"urls\": " + usual + ", \"usual\": " + usual + "}");
    assertThat(derive(Toolchain.PIP).hosts()).contains("usual.test:443", "files.test:443");
  }

  @Test
  void uvKeepsThePathsThatItOnlyReads() throws Exception {
    Map<String, String> paths =
        Map.of(
            "UV_PYTHON", "/usr/bin/python3",
            "UV_CONSTRAINT", person.has("constraints.txt", "").toString(),
            "UV_FIND_LINKS", Person.folder(person.home.resolve("wheels")).toString());
    person.variables.putAll(paths);
    person.variables.put("UV_PROJECT_ENVIRONMENT", person.home + "/unwritable");
    assertThat(derive(Toolchain.PIP).variables())
        .containsAllEntriesOf(paths)
        .doesNotContainKey("UV_PROJECT_ENVIRONMENT");
  }

  @Test
  void theRegistryGroupOpensHostsAndNothingElse() throws Exception {
    answers("npm", "{\"registry\": \"https://js.test/\", \"@a:registry\": \"http://a.test:81\"}");
    answers("python3", "{\"urls\": [\"https://py.test/simple\", \"/wheels\"]}");
    Derived group = derive(Presets.standard().hostGroup("registry"));
    assertThat(group.hosts()).containsExactlyInAnyOrder("js.test:443", "a.test:81", "py.test:443");
    assertThat(group.variables()).doesNotContainKeys("npm_config_cache", "PIP_CACHE_DIR");
  }

  @Test
  void aRunAsksOnceAndAPlanSeedsNothing() throws Exception {
    Path asked = person.root.resolve("asked");
    person.installs(person.root.resolve("bin/npm"), "echo once >> " + asked + "; echo {}");
    person.has(".npm/_cacache/content-v2/blob", "x");
    try (Sandbox sandbox = person.sandbox().backend(FakeFence.builder().build()).build();
        Run run = Run.open(sandbox)) {
      run.plan(person.policy().build(), person.command("/bin/true"), Toolchain.NPM);
      assertThat(run.folder().resolve("shared/npm")).isEmptyDirectory();
      run.run(person.policy().build(), person.command("/bin/true"), Toolchain.NPM);
      run.run(person.policy().build(), person.command("/bin/true"), Toolchain.NPM);
      assertThat(run.folder().resolve("shared/npm/cache/_cacache/content-v2/blob"))
          .isSymbolicLink();
    }
    assertThat(asked).hasContent("once");
  }

  @Test
  void anUnknownNameListsTheKnownOnes() {
    assertThat(Toolchain.named(" Maven")).isSameAs(Toolchain.MAVEN);
    assertThatThrownBy(() -> Toolchain.named("make"))
        .hasMessageContainingAll("\"make\"", "go, maven, gradle, npm, pip, cargo");
  }
}
