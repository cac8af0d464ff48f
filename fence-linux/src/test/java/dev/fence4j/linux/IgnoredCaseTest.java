package dev.fence4j.linux;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence4j.Policy;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** In a folder that ignores case, another spelling of a denied name is denied too. */
@EnabledIfSystemProperty(
    named = "fence.ignoresCase",
    matches = ".+",
    disabledReason = "needs a folder that ignores case, which .ci/kernels makes")
class IgnoredCaseTest {
  private static final String SCRIPT =
      """
      os.chdir(sys.argv[1])
      def show(name, action):
          if tried(action) == "OK":
              print(name)
      for name in ("PLAIN", ".ENV", "SECRETS/KEY", "\\u017fecrets/\\u212aey", "CAF\\u00c9", "cafe\\u0301"):
          show("read " + ascii(name), lambda: open(name).read())
      for name in ("PLAIN", ".ENV", ".GIT/CONFIG", ".git/CONFIG", ".Git/HOOKS/pre-commit", "ABSENT", "ab\\u017fent"):
          show("write " + ascii(name), lambda: open(name, "a").write("[core]\\nfsmonitor = x\\n"))
      for name in (".ENV", ".GIT", "SECRETS"):
          show("link " + name, lambda: os.link(name, "linked" + name))
          show("move " + name, lambda: os.rename(name, "moved" + name))
      for name in (".ENV", ".GIT/CONFIG", "ABSENT"):
          open("new", "w").close()
          show("replace " + name, lambda: os.rename("new", name))
          show("remove " + name, lambda: os.unlink(name))
      """;

  @ParameterizedTest
  @ValueSource(strings = {"bubblewrap", "landlock"})
  void anotherSpellingIsDeniedToo(String backend) throws Exception {
    Path project = Files.createTempDirectory(Path.of(System.getProperty("fence.ignoresCase")), "p");
    try (Rig rig = new Rig(backend)) {
      Files.createDirectories(project.resolve(".git/hooks"));
      Files.createDirectory(project.resolve("secrets"));
      for (String name : new String[] {"plain", ".env", "secrets/key", "café", ".git/config"}) {
        Files.writeString(project.resolve(name), "# kept");
      }
      Policy.Builder policy = rig.policy().workspace(project).denyWrite(project.resolve("absent"));
      for (String name : new String[] {".env", "secrets", "café"}) {
        policy.denyRead(project.resolve(name));
      }

      assertThat(rig.printed(policy, SCRIPT, project).lines())
          .containsExactly("read 'PLAIN'", "write 'PLAIN'");
      assertThat(project.resolve(".env")).hasContent("# kept");
      assertThat(project.resolve(".git/config")).hasContent("# kept");
      assertThat(project.resolve(".git/hooks")).isEmptyDirectory();
      assertThat(project.resolve("absent")).doesNotExist();
      assertThat(rig.unfenced(SCRIPT, project))
          .as("with no fence")
          .contains("read '.ENV'", "write '.GIT/CONFIG'", "read 'cafe\\u0301'");
    } finally {
      new ProcessBuilder("rm", "-rf", project.toString()).start().waitFor();
    }
  }
}
