package dev.fence4j.linux;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A JVM in the C locale, as in most containers, cannot spell a name with an accent. */
class PlainLocaleTest {
  @AutoClose private final Rig rig = new Rig();

  PlainLocaleTest() throws Exception {
    Files.writeString(Files.createDirectory(rig.root.resolve("café")).resolve("key"), "secret\n");
  }

  private String host(String locale, String before, Object... arguments) throws Exception {
    String script = before + "; LC_ALL=" + locale + " exec \"$@\"";
    List<String> argv = new ArrayList<>(List.of("sh", "-ec", script, "sh"));
    argv.addAll(HostMain.argv(System.getProperty("java.class.path"), arguments));
    return rig.outside(argv.toArray(String[]::new));
  }

  @ParameterizedTest
  @ValueSource(strings = {"write", "deny-read"})
  void aRuleInSuchAFolderIsRefusedWithTheLocaleAsTheCause(String rule) throws Exception {
    assertThat(host("C", "cd café", "bubblewrap", "true", rule, "key"))
        .contains("locale", "LC_ALL=C.UTF-8")
        .doesNotContain("exit");
    assertThat(host("C.UTF-8", "cd café", "bubblewrap", "true", rule, "key")).startsWith("exit 0");
  }

  @ParameterizedTest
  @ValueSource(strings = {"HOME", "XDG_CONFIG_HOME", "GNUPGHOME"})
  void soIsAStoreThatLiesThere(String variable) throws Exception {
    assertThat(host("C", "export " + variable + "=$PWD/café", "bubblewrap", "true"))
        .contains("locale", "LC_ALL=C.UTF-8")
        .doesNotContain("exit");
  }

  @Test
  void aRefusedWriteToSuchANameKeepsTheStatusAndTheEvent() throws Exception {
    String script = "echo > /usr/caf$(printf '\\303\\251'); exit 7";
    assertThat(host("C", ":", "bubblewrap", script)).contains("exit 7", "write /usr/caf");
  }
}
