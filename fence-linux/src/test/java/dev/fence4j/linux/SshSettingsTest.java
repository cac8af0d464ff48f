package dev.fence4j.linux;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** An ordinary user's ssh reads root's settings. The test mounts its own over the machine's. */
class SshSettingsTest {
  /** The nested include through a link is what Fedora has. */
  private static final String LAY_OUT =
      """
      umask 022; mkdir -p ssh/ssh_config.d lib policies
      echo 'Include /etc/ssh/ssh_config.d/*.conf' > ssh/ssh_config
      printf 'Port 2201\\n  include = "nested one" # note\\n' > ssh/ssh_config.d/10-port.conf
      echo 'User nested' > policies/ssh; ln -s "$PWD/policies/ssh" 'ssh/nested one'
      for entry; do cp -r "$entry" "lib/$(echo "$entry" | cksum | tr -d ' ').jar"; done
      chmod -R a+rX .
      """;

  @Test
  void includedFilesOfRootsAreAccepted() throws Exception {
    Rig.needProgram("/usr/bin/ssh");
    try (Rig rig = new Rig()) {
      assumeTrue(rig.outside("id", "-u").strip().equals("0"), "Only root can make root's files");
      rig.outside(
          Stream.concat(
                  Stream.of("sh", "-ec", LAY_OUT, "sh"),
                  Stream.of(System.getProperty("java.class.path").split(":", -1))
                      .filter(entry -> !entry.isEmpty() && Files.exists(Path.of(entry))))
              .toArray(String[]::new));
      String script =
          "ssh -G forge.test 2>&1; echo >> /etc/ssh/ssh_config.d/10-port.conf || echo ro";
      assertThat(asNobody(rig, script).lines()).contains("port 2201", "user nested", "ro");

      String read = "cat /etc/ssh/nested*";
      assertThat(asNobody(rig, read, "deny-read", "policies/ssh")).startsWith("exit 1");

      rig.outside("chmod", "o+w", "policies/ssh");
      assertThat(asNobody(rig, script)).as("As outside").contains("Bad owner or permissions");
    }
  }

  private static String asNobody(Rig rig, String script, String... rules) throws Exception {
    String mount = "mount --bind ssh /etc/ssh; umask 000; exec \"$@\"";
    List<String> argv =
        new ArrayList<>(
            List.of(Rig.needProgram("/usr/bin/unshare"), "--mount", "sh", "-ec", mount, "sh"));
    argv.addAll(List.of("setpriv", "--reuid", "65534", "--regid", "65534", "--clear-groups"));
    try (Stream<Path> jars = Files.list(rig.root.resolve("lib"))) {
      String classPath = String.join(":", jars.map(Path::toString).toList());
      argv.addAll(HostMain.argv(classPath, "bubblewrap", script));
    }
    argv.addAll(List.of(rules));
    return rig.outside(argv.toArray(String[]::new));
  }
}
