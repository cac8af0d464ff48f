package dev.fence4j.linux;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A deny holds wherever the host has its files mounted again. */
class SecondMountTest {
  private static final String NOBODY = "65534";

  private static final String LAY_OUT =
      """
      mkdir -p home/.ssh home/notes/part home/notes/granted work/locked lib disk
      mkdir 'whole view' part granted root again
      for file in .ssh/key notes/note notes/part/note notes/granted/note open; do echo "$file" > "home/$file"; done
      for entry; do cp -r "$entry" "lib/$(echo "$entry" | cksum | tr -d ' ').jar"; done
      chmod -R a+rX .
      """;

  /** The last is what WSL2 does. */
  private static final String MOUNT =
      """
      mount --bind home 'whole view'; mount --bind home/notes/part part
      mount --bind home/notes/granted granted; mount --bind work again; mount --bind / root
      exec "$@"
      """;

  private static final String READ =
      """
      cd "$HOME/.."; cat 'whole view/.ssh/key' 'whole view/notes/note' part/note home/.ssh/key
      cat "root$HOME/.ssh/key" "root$HOME/notes/note" home/notes/note
      echo then; cat 'whole view/open' "root$HOME/open" granted/note
      """;

  private Rig rig;
  private String user;

  @ParameterizedTest
  @CsvSource({"bubblewrap, 0", "landlock, 0", "bubblewrap, " + NOBODY, "landlock, " + NOBODY})
  void aDenyHoldsAtEachOfItsMounts(String backend, String uid) throws Exception {
    try (Rig opened = new Rig(backend)) {
      rig = opened;
      user = uid;
      assumeTrue(rig.outside("id", "-u").strip().equals("0"), "Only root can mount");
      String[] classPath = System.getProperty("java.class.path").split(":", -1);
      rig.outside(
          Stream.concat(
                  Stream.of("sh", "-ec", LAY_OUT + "chown -R " + uid + " .", "sh"),
                  Stream.of(classPath).filter(entry -> Files.exists(Path.of(entry))))
              .filter(word -> !word.isEmpty())
              .toArray(String[]::new));

      assertThat(host(backend, READ, "deny-read", "home/notes", "write", "granted"))
          .startsWith("then\nopen\nopen\nnotes/granted/note\nexit 0");
      assertThat(host(backend, READ))
          .as("Control")
          .startsWith("notes/note\nnotes/part/note\nnotes/note\nnotes/note\nthen");

      String write = "cd $HOME/../again; echo > free; echo > locked/new";
      host(backend, write, "write", "again", "deny-write", "work/locked");
      assertThat(rig.work.resolve("free")).as("Control").exists();
      assertThat(rig.work.resolve("locked/new")).doesNotExist();
    }
  }

  /** The launch's Landlock rules name that folder, and must not keep it busy. */
  @Test
  void theHostCanUnmountAFolderOfItsHomeDuringALaunch() throws Exception {
    try (Rig opened = new Rig("landlock")) {
      assumeTrue(opened.outside("id", "-u").strip().equals("0"), "Only root can mount");
      String host =
          """
          for name in disk .ssh; do mkdir -p home/$name; mount -t tmpfs none home/$name; done; echo shown > home/disk/f
          "$@" & until [ -e work/started ]; do sleep 0.01; done
          umount home/disk home/.ssh && echo unmounted; : > work/go; wait
          """;
      String child =
          "cd; cat disk/f; cd ../work; : > started; until [ -e go ]; do sleep 0.01; done";
      List<String> argv =
          new ArrayList<>(
              List.of(Rig.needProgram("/usr/bin/unshare"), "--mount", "sh", "-c", host, "sh"));
      argv.addAll(
          HostMain.argv(System.getProperty("java.class.path"), "landlock", child, "write", "work"));
      assertThat(opened.outside(argv.toArray(String[]::new))).contains("unmounted", "shown");
    }
  }

  private String host(Object... arguments) throws Exception {
    List<String> argv =
        new ArrayList<>(
            List.of(Rig.needProgram("/usr/bin/unshare"), "--mount", "sh", "-ec", MOUNT, "sh"));
    argv.addAll(List.of("setpriv", "--reuid", user, "--regid", user, "--clear-groups"));
    try (Stream<Path> jars = Files.list(rig.root.resolve("lib"))) {
      argv.addAll(HostMain.argv(String.join(":", jars.map(Path::toString).toList()), arguments));
    }
    return rig.outside(argv.toArray(String[]::new));
  }
}
