package dev.fence4j.linux;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence4j.Policy;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A workspace protects the files that the hooks of pre-commit and lefthook obey. */
@Timeout(120)
class HookManagersTest {
  /** Prints each name that could be written. */
  private static String writing(String names) {
    return "for name in " + names + "; do (echo planted >> $name) && echo $name; done";
  }

  private static String inWorkspace(Rig rig, String script) throws Exception {
    return rig.shell(Policy.builder().workspace(rig.work), script).stdout();
  }

  @ParameterizedTest
  @ValueSource(strings = {"bubblewrap", "mounts", "landlock"})
  void theProjectsFilesCannotBeChangedAndGetNoPlaceholders(String backend) throws Exception {
    Rig.needProgram("/usr/bin/git");
    try (Rig rig = new Rig(backend)) {
      String setUp =
          """
          cd work; git init -q; mkdir .config .lefthook
          touch .pre-commit-config.yaml .config/lefthook.toml
          for tree in hooked plain; do git init -q $tree; touch $tree/lefthook.yml; done
          mkdir -p hooked/.git/hooks; touch hooked/.git/hooks/pre-commit
          """;
      rig.outside("sh", "-ec", setUp);
      String all =
          """
          .pre-commit-config.yaml .config/lefthook.toml .lefthook/run hooked/lefthook.yml \
          .config/other plain/lefthook.yml\
          """;
      assertThat(inWorkspace(rig, writing(all) + "; mv .config moved; rm -r plain; ls"))
          .startsWith(".config/other\nplain/lefthook.yml\n")
          .doesNotContain("\nlefthook", "prek", "moved", "plain\n");
      assertThat(rig.shell(rig.policy(), writing(all)).stdout().lines()).as("Control").hasSize(5);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"bubblewrap", "landlock"})
  void noOtherNameOfAManagerInUseCanBeMade(String backend) throws Exception {
    try (Rig rig = new Rig(backend)) {
      rig.outside("touch", "work/lefthook.toml");
      String script =
          "mkdir real; ln -s real .config; mkdir .config .lefthook-local; "
              + writing(
                  "lefthook.yml .lefthook-local.json .config/lefthook.yml .lefthook-local/run"
                      + " .config/other .pre-commit-config.yaml");
      assertThat(inWorkspace(rig, script)).isEqualTo(".config/other\n.pre-commit-config.yaml\n");
      assertThat(inWorkspace(rig, writing("prek.toml other.toml"))).isEqualTo("other.toml\n");
    }
  }
}
