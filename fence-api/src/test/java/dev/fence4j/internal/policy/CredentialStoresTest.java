package dev.fence4j.internal.policy;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence4j.Policy;
import dev.fence4j.internal.host.CredentialStores;
import dev.fence4j.internal.host.StoreList;
import dev.fence4j.internal.host.StoreList.Store;
import dev.fence4j.spi.Access;
import dev.fence4j.spi.Region;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CredentialStoresTest {
  private final Map<String, String> host = new HashMap<>();
  private Path home;

  @BeforeEach
  void layOut(@TempDir Path folder) throws IOException {
    home = folder.toRealPath();
    host.put("HOME", home.toString());
  }

  private ResolvedFiles resolve(Policy.Builder policy) throws IOException {
    return new PolicyResolver(policy.build(), new CredentialStores(host)).finish();
  }

  private Access access(Path path) throws IOException {
    return resolve(Policy.builder()).access(path);
  }

  private Path write(String name) throws IOException {
    Files.createDirectories(home.resolve(name).getParent());
    return Files.writeString(home.resolve(name), "dummy");
  }

  private Path link(String name, Path target) throws IOException {
    Files.createDirectories(home.resolve(name).getParent());
    return Files.createSymbolicLink(home.resolve(name), target);
  }

  @ParameterizedTest
  @CsvSource({
    "CODEX_HOME, moved/auth.json",
    "CARGO_HOME, moved/credentials.toml",
    "GRADLE_USER_HOME, moved/gradle.properties",
    "NPM_CONFIG_USERCONFIG, moved",
    "npm_config_userconfig, moved",
    "KUBECONFIG, moved",
    "DOCKER_CONFIG, moved/config.json",
    "AWS_SHARED_CREDENTIALS_FILE, moved",
    "CLOUDSDK_CONFIG, moved/credentials.db",
    "GEMINI_CLI_HOME, moved/.gemini/oauth_creds.json",
    "XDG_RUNTIME_DIR, moved/containers/auth.json",
    "XDG_CACHE_HOME, moved/huggingface/token",
    "XDG_DATA_HOME, moved/uv/credentials/credentials.toml",
    "HF_HOME, moved/token",
    "COMPOSER_HOME, moved/auth.json",
    "NETRC, moved"
  })
  void aStoreThatAVariableMovesIsHiddenThere(String variable, String name) throws IOException {
    Path file = write(name);
    assertThat(access(file)).as("Control").isEqualTo(Access.READ);
    host.put(variable, home + "/moved");
    assertThat(access(file)).isEqualTo(Access.NONE);
  }

  @Test
  void aValueIsReadAsItsToolReadsIt() throws IOException {
    host.put("KUBECONFIG", home + "/one::/dev/null:~/two");
    host.put("CARGO_HOME", home + "/cargo");
    host.put("KRB5CCNAME", "FILE:" + home + "/tickets");
    assertThat(access(write("tickets"))).isEqualTo(Access.NONE);
    assertThat(access(write("one"))).isEqualTo(Access.NONE);
    assertThat(access(write("two"))).isEqualTo(Access.NONE);
    assertThat(access(Path.of("/dev/null"))).isEqualTo(Access.READ);
    assertThat(access(write("cargo/bin/cargo"))).isEqualTo(Access.READ);
  }

  @ParameterizedTest
  @CsvSource({"DIR:%s/caches", "DIR::%s/caches/tkt"})
  void aFolderOfTicketsIsHiddenWhole(String value) throws IOException {
    Path tickets = write("caches/tktOther");
    assertThat(access(tickets)).as("Control").isEqualTo(Access.READ);
    host.put("KRB5CCNAME", value.formatted(home));
    assertThat(access(tickets)).isEqualTo(Access.NONE);
  }

  @Test
  void aMacHasItsOwnPlaces() throws IOException {
    assertThat(new StoreList(Set.of(home), host).all(true))
        .extracting(Store::path)
        .contains(
            home.resolve("Library/Application Support/pypoetry/auth.toml"),
            home.resolve("Library/Application Support/sops/age"),
            home.resolve("Library/Preferences/pnpm/auth.ini"),
            home.resolve("Library/Preferences/pnpm/rc"),
            home.resolve("Library/Keychains"));
  }

  @Test
  void aGrantOfTheCacheNeedsNoNestedDenyUnlessATokenIsKeptThere() throws IOException {
    Policy.Builder policy = Policy.builder().allowWrite(write(".cache/x").getParent());
    assertThat(resolve(policy).hasNestedDeny()).isFalse();
    Path token = write(".cache/huggingface/token");
    assertThat(resolve(policy).access(token)).isEqualTo(Access.NONE);
  }

  @Test
  void linksAreFollowedThroughLinkedFolders() throws IOException {
    link(".ssh/keys", write("dotfiles/keys/plain").getParent());
    Path far = write("vault/key");
    link("dotfiles/keys/work/key", far);
    assertThat(access(home.resolve("dotfiles/keys/plain"))).isEqualTo(Access.NONE);
    assertThat(access(far)).isEqualTo(Access.NONE);
    assertThat(access(write("dotfiles/vimrc"))).isEqualTo(Access.READ);
  }

  @Test
  void whatAStoreLinksToBesideItsSecretsStaysReadable() throws IOException {
    link(".ssh/known_hosts", Path.of("/dev/null"));
    link(".ssh/home", home);
    link(".aws/ca.pem", Path.of("/etc/passwd"));
    link(".claude/CLAUDE.md", write("project/AGENTS.md"));
    link(".claude/skills", write("skills/one").getParent());
    link(".codex/tmp/arg0/apply_patch", write("programs/codex"));
    assertThat(resolve(Policy.builder()).rules())
        .noneMatch(rule -> rule.reason().startsWith("linked"));
    link(".claude/.credentials.json", write("project/login"));
    assertThat(resolve(Policy.builder()).rules())
        .as("Control")
        .anyMatch(rule -> rule.reason().startsWith("linked"));
  }

  @Test
  void aLinkThatIsAddedBetweenLaunchesIsSeen() throws Exception {
    Path key = write("key");
    write(".ssh/config");
    CredentialStores stores = new CredentialStores(host);
    Policy policy = Policy.builder().build();
    // Only the listing of a folder that has been unchanged for a while is remembered.
    Thread.sleep(2_100);
    assertThat(new PolicyResolver(policy, stores).finish().access(key)).isEqualTo(Access.READ);
    link(".ssh/id", key);
    assertThat(new PolicyResolver(policy, stores).finish().access(key)).isEqualTo(Access.NONE);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          .config/pip/pip.conf | index-url = https://a.test/simple | index-url = https://me:dummy@a.test/simple
          .config/uv/uv.toml | url = "https://a.test/@scope" | url = "https://dummy@a.test/"
          .cargo/config.toml | index = "ssh://git@a.test/index" | token = "dummy"
          .config/pnpm/config.yaml | registry: https://a.test | "//a.test/:_authToken": dummy
          .config/go/env | GOPROXY=https://a.test | GOPROXY=https://me:dummy@a.test
          """)
  void aBuildToolsSettingsAreHiddenOnceTheyHoldALogin(String name, String plain, String secret)
      throws IOException {
    assertThat(access(Files.writeString(write(name), plain))).isEqualTo(Access.READ);
    assertThat(access(Files.writeString(write(name), secret))).isEqualTo(Access.NONE);
  }

  @Test
  void aSecretInPlaceOfAPathIsNeverTakenForOne() throws IOException {
    for (String secret : List.of("{\"key\": \"DUMMY/DUMMY\"}", "DUMMY".repeat(400))) {
      host.put("GOOGLE_APPLICATION_CREDENTIALS", secret);
      assertThat(resolve(Policy.builder()).denies().toString()).doesNotContain("DUMMY");
    }
    host.put("GOOGLE_APPLICATION_CREDENTIALS", "pom.xml");
    assertThat(access(Path.of("pom.xml").toRealPath())).as("Control").isEqualTo(Access.NONE);
  }

  @Test
  void aToolsHomeInAProjectCostsNothingUntilItHoldsAStore() throws IOException {
    Path project = write("project/.git/HEAD").getParent().getParent();
    host.put("CARGO_HOME", project + "/.cargo");
    assertThat(resolve(Policy.builder().allowWrite(project)).hasNestedDeny()).isFalse();
    Path store = write("project/.cargo/credentials.toml");
    assertThat(resolve(Policy.builder().allowWrite(project)).access(store)).isEqualTo(Access.NONE);
  }

  @Test
  void noBlankStandsWhereGitWouldCommitIt() throws IOException {
    Path file = write("dotfiles/yarnrc.yml");
    link(".yarnrc.yml", file);
    Policy.Builder policy = Policy.builder().allowWrite(file.getParent());
    Predicate<Region> blank = region -> region.path().equals(file) && region.standIn().isPresent();
    assertThat(resolve(policy).regions()).as("Control").anyMatch(blank);
    write("dotfiles/.git/HEAD");
    assertThat(resolve(policy).regions()).noneMatch(blank);
    assertThat(resolve(policy).access(file)).isEqualTo(Access.NONE);
    assertThat(resolve(policy).warnings()).anyMatch(warning -> warning.contains("git cannot add"));
  }

  @ParameterizedTest
  @CsvSource({
    ".ssh/projects/id",
    ".config/gcloud/legacy_credentials/me/adc.json",
    ".mozilla/firefox/profile/logins.json"
  })
  void aLinkIsFoundWhereEachToolKeepsItsSecrets(String name) throws IOException {
    Path key = write("elsewhere/key");
    link(name, key);
    assertThat(access(key)).isEqualTo(Access.NONE);
  }

  @Test
  void anAgentsHooksThatLieInAWorkspaceAreReadableAndNotWritable() throws IOException {
    Path hook = write("dotfiles/hooks/start");
    Policy.Builder policy = Policy.builder().workspace(home.resolve("dotfiles"));
    assertThat(resolve(policy).access(hook)).as("Control").isEqualTo(Access.WRITE);
    link(".claude/hooks", hook.getParent());
    assertThat(resolve(policy).access(hook)).isEqualTo(Access.READ);
  }
}
