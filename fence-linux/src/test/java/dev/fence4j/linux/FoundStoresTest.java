package dev.fence4j.linux;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.fence4j.Outcome;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The credential stores that have no fixed name. */
@Timeout(120)
class FoundStoresTest {
  private static final List<String> LOGINS =
      List.of(
          "credentials { password 'dummy' }",
          "credentials { password = \"dummy\" }",
          "def p = 'dummy'\ncredentials { password p }",
          "credentials.setPassword(\"dummy\")",
          "password = System.getenv('PASS') ?: 'dummy'",
          "extra[\"repoToken\"] = \"dummy\"",
          "credentials(HttpHeaderCredentials) { value = 'dummy' }",
          "maven { url 'https://me:dummy@mirror.test' }");

  private static final String NO_LOGIN =
      """
      maven { url 'https://mirror.test'; credentials(PasswordCredentials::class) }
      credentials { password = System.getenv("REPO_TOKEN") }
      password = providers.gradleProperty("repoPassword").get()
      """;

  private static Path has(Rig rig, String inHome, String text) throws Exception {
    Path file = rig.root.resolve("home").resolve(inHome);
    Files.createDirectories(file.resolveSibling(""));
    return Files.writeString(file, text);
  }

  @ParameterizedTest
  @ValueSource(strings = {"bubblewrap", "landlock"})
  void anInitScriptIsBlankIfItHoldsALogin(String backend) throws Exception {
    try (Rig rig = new Rig(backend)) {
      for (String login : LOGINS) {
        has(rig, ".gradle/init.d/" + LOGINS.indexOf(login) + ".gradle", login);
      }
      has(rig, ".gradle/init.d/mirror.gradle.kts", NO_LOGIN);
      Path script = has(rig, ".gradle/init.gradle", LOGINS.get(0));
      String read = "cat ~/.gradle/init.d/* ~/.gradle/init.gradle";
      Outcome outcome = rig.shell(rig.policy(), read);
      assertThat(outcome.stdout() + outcome.stderr()).isEqualTo(NO_LOGIN);
      assertThat(rig.shell(rig.policy().allowRead(script), read).stdout())
          .isEqualTo(NO_LOGIN + LOGINS.get(0));
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"bubblewrap", "landlock"})
  void aFileThatCargoIncludesIsBlankIfItHoldsALogin(String backend) throws Exception {
    try (Rig rig = new Rig(backend)) {
      String mirror = "include = [{ path = '../../login.toml' }, 'mirror.toml']\n";
      has(rig, ".cargo/config.toml", "include = [\"parts/mirror.toml\"]\n");
      has(rig, ".cargo/parts/mirror.toml", mirror);
      has(rig, "login.toml", "registry.token = 'dummy'\n");
      Outcome outcome = rig.shell(rig.policy(), "cat ~/login.toml ~/.cargo/parts/mirror.toml");
      assertThat(outcome.stdout() + outcome.stderr()).isEqualTo(mirror);
    }
  }

  @ParameterizedTest
  @CsvSource({
    "-Dplain=dummy-text, 1",
    "-Ddb.password=dummy-text, 0",
    "-Durl=https://me:dummy-text@db.test, 0",
    "-Dplain=dummy-text-of-a-key, 0"
  })
  void theHostsPublishedArgumentsAreHiddenIfTheyHoldASecret(String option, int found)
      throws Exception {
    try (Rig rig = new Rig("landlock")) {
      String mark = rig.root.getFileName().toString();
      String child =
          "cat /tmp/hsperfdata_*/* | tr '\\0' '\\n' | grep -ac '^-XX.* -Dmark=%s '".formatted(mark);
      List<String> argv =
          HostMain.argv(
              System.getProperty("java.class.path"), "landlock", child, "key", "-of-a-key");
      argv.remove("-XX:-UsePerfData");
      argv.addAll(argv.indexOf("-cp"), List.of("-Dmark=" + mark, option));
      assertThat(rig.outside(argv.toArray(String[]::new))).contains(found + "\nexit ");
    }
  }

  /** The host gets a /tmp of its own, so that no other test's launch meets these tickets. */
  @Test
  void kerberosTicketsInTheSharedTmpAreHidden() throws Exception {
    try (Rig rig = new Rig("landlock")) {
      assumeTrue(rig.outside("id", "-u").strip().equals("0"), "Only root can mount");
      String classPath = System.getProperty("java.class.path");
      List<String> argv = new ArrayList<>(List.of(Rig.needProgram("/usr/bin/bwrap")));
      argv.addAll(List.of("--dev-bind", "/", "/", "--tmpfs", "/tmp"));
      for (String entry : classPath.split(":", -1)) {
        if (entry.startsWith("/tmp/")) {
          argv.addAll(List.of("--ro-bind-try", entry, entry));
        }
      }
      String setUp =
          """
          for name in krb5cc_0 krb5cc_0_a1B2c3 other; do echo $name > /tmp/$name; done
          ln -s other /tmp/krb5cc_1; exec "$@"
          """;
      argv.addAll(List.of("sh", "-ec", setUp, "sh"));
      String child = "cd /tmp; cat krb5cc_0*; cat other; echo own > own; cat own";
      argv.addAll(HostMain.argv(classPath, "landlock", child));
      assertThat(rig.outside(argv.toArray(String[]::new)))
          .contains("other\nown\nexit 0", "/tmp/krb5cc_0_a1B2c3")
          .doesNotContainPattern("(?m)^krb5cc");
    }
  }
}
