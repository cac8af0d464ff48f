package dev.fence4j.docker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.fence4j.FenceException;
import dev.fence4j.Policy;
import dev.fence4j.docker.internal.settings.ExtraMount;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ExtraMountTest extends Rig {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          /data                          | HOST:CONTAINER
          /a:/b:z                        | HOST:CONTAINER
          :/data                         | start the host's path
          data:/data                     | start the host's path
          ~other/x:/data                 | start the host's path
          $OTHER/x:/data                 | only $HOME and $WORKSPACE
          /a:$HOME/x                     | no variable
          /a:data                        | must start with /
          /a/../b:/data                  | without ..
          /a:/data/../etc                | without ..
          /a:/                           | system folder
          /a:/etc/cron.d                 | system folder
          /a://usr/./bin/                | system folder
          /a:/proc/x                     | system folder
          /a:/var/run/x                  | system folder
          /a:/root                       | system folder
          /a:/.fence/link                | system folder
          /var/run/docker.sock:/data     | engine's socket
          /run:/data                     | engine's socket
          /srv/engine:/data:ro           | engine's socket
          /:/data                        | engine's socket
          /proc/1:/data                  | kernel
          ~/.ssh:/data                   | credential store
          ${HOME}/.aws/credentials:/data | credential store
          $HOME/.config:/data:ro         | credential store
          /fake:/data                    | credential store
          """)
  void aBadEntryIsNamedWhenItIsSaved(String entry, String why) {
    Map<String, String> host = Map.of("HOME", "/fake/home", "DOCKER_HOST", "unix:///srv/engine/s");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> ExtraMount.parse(entry, host))
        .withMessageContainingAll('"' + entry + '"', why);
  }

  @Test
  void aHostChecksAnEntryWithNoBuilder() {
    assertThat(Docker.checkMount(" $WORKSPACE/out:/data:rw")).isEqualTo("$WORKSPACE/out:/data");
    assertThatIllegalArgumentException().isThrownBy(() -> Docker.checkMount("/srv/out:/etc"));
  }

  @Test
  void aLaunchsOwnMountReplacesADefaultAndCollidesWithAnyOther() throws Exception {
    Path first = Files.createDirectory(root.resolve("first"));
    Path second = Files.createDirectory(root.resolve("second"));
    Docker defaults = Docker.builder().mount(first + ":/data").mount(first + ":/kept").build();
    Docker.Builder own = defaults.toBuilder().mount(second + ":/data").mount(second + ":/data/");
    assertThat(preview(own, writing()).argv())
        .filteredOn(word -> word.endsWith("/data") || word.endsWith("/kept"))
        .containsExactly(
            "--mount=type=bind,source=" + second + ",target=/data",
            "--mount=type=bind,source=" + first + ",target=/kept");
    for (String target : new String[] {"/data", "/data/deeper", "/kept/deeper"}) {
      assertThatIllegalArgumentException()
          .isThrownBy(() -> own.mount(first + ":" + target))
          .withMessageContaining("collides");
    }
  }

  private void assertRefused(String entry, Policy.Builder policy, String why) {
    assertThatExceptionOfType(FenceException.class)
        .isThrownBy(() -> preview(Docker.builder().mount(entry), policy))
        .withMessageContainingAll(entry, why);
  }

  @Test
  void eachLaunchChecksItAgainstTheFilesAndThePolicy() throws Exception {
    Path data = Files.createDirectories(root.resolve("data/inner")).getParent();
    Files.createSymbolicLink(work.resolve("link"), Files.createDirectory(home.resolve(".ssh")));
    assertRefused("$WORKSPACE/absent:/data", writing(), "does not exist");
    assertThat(work.resolve("absent")).doesNotExist();
    assertRefused("$WORKSPACE/link:/data", writing(), "symlink");
    assertRefused(home + "/.ssh:/data:ro", writing(), "credential store");
    assertRefused(data + ":/data:ro", writing().denyRead(data.resolve("inner")), "deny read");
    assertRefused("$WORKSPACE:/data", Policy.builder().workspace(work), "deny write");
    assertRefused(data + ":" + work + "/inner", writing(), "collides");
    assertRefused(data + ":" + root, writing(), "collides");
    assertThat(
            preview(Docker.builder().mount(data + ":/data:ro"), writing().denyWrite(data)).argv())
        .contains("--mount=type=bind,source=" + data + ",target=/data,readonly");
  }

  @Test
  void variablesAreExpandedAndReadOnlyHolds() throws Exception {
    write(home.resolve("notes/file"), "read");
    Files.createDirectory(work.resolve("state"));
    Docker.Builder docker =
        busybox().mount("~/notes:/notes:ro").mount("${WORKSPACE}/state:/srv/state");
    succeed(open(docker), writing(), sh("(: > /notes/new); cat /notes/file > /srv/state/copy"));
    assertThat(work.resolve("state/copy")).hasContent("read");
    assertThat(home.resolve("notes/new")).doesNotExist();
  }
}
