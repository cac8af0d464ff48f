package dev.fence4j.docker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.fence4j.FenceException;
import dev.fence4j.Sandbox;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PersistenceTest extends Rig {
  private PersistentFolders agent(String id, String... folders) {
    return PersistentFolders.in(root.resolve("kept"))
        .withAgent(id, List.of(folders), Map.of("STATE", ".tool"));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        ".",
        "~",
        "$HOME/",
        ".config",
        "~/.config/",
        "./.config/.",
        ".local",
        "/etc",
        "a/../..",
        "a:b",
        "a\nb"
      })
  void aFolderThatIsTooWideOrOutsideTheHomeIsNamed(String entry) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> PersistentFolders.checkFolder(entry))
        .withMessageContaining('"' + entry.replace("\n", "\\u000a") + '"');
    assertThatIllegalArgumentException().isThrownBy(() -> agent("a", entry));
    assertThatIllegalArgumentException().isThrownBy(() -> agent("a").withShared(List.of(entry)));
  }

  @Test
  void anEntryIsTakenAsPeopleWriteItAndAnAgentsNameIsNoPath() {
    assertThat(PersistentFolders.checkFolder(" ~/.config/gh/ ")).isEqualTo(".config/gh");
    assertThatIllegalArgumentException().isThrownBy(() -> agent("../other"));
  }

  @Test
  void foldersStartEmptyAndOutliveTheContainer() throws Exception {
    write(home.resolve(".config/gh/hosts.yml"), "real");
    Docker.Builder first = busybox().persistentFolders(agent("one", ".tool", ".local/share/tool"));
    Sandbox sandbox = open(first);
    sandbox.plan(writing().build(), sh("true"));
    assertThat(root.resolve("kept")).doesNotExist();
    String login =
        """
        set -e; find ~ -type f; echo $GH_CONFIG_DIR $GLAB_CONFIG_DIR; mkdir ~/.config/x ~/.local/share/x
        echo shared > $GH_CONFIG_DIR/hosts.yml; echo own > $STATE/session; echo lost > ~/other
        """;
    assertThat(succeed(sandbox, writing(), sh(login)))
        .isEqualTo("/home/agent/.config/gh /home/agent/.config/glab-cli");
    String look = "cat $GH_CONFIG_DIR/hosts.yml ~/.tool/session ~/other; true";
    assertThat(succeed(sandbox, writing(), sh(look))).isEqualTo("shared\nown");
    assertThat(
            succeed(open(busybox().persistentFolders(agent("two", ".tool"))), writing(), sh(look)))
        .isEqualTo("shared");

    Path session = first.build().hostPath("/home/agent/.tool/session").orElseThrow();
    assertThat(session).hasContent("own");
    assertThat(Files.getOwner(session.getParent())).isEqualTo(Files.getOwner(work));
    assertThat(home.resolve(".config/gh/hosts.yml")).hasContent("real");
  }

  @Test
  void anAgentsOwnFolderWinsOverASharedOne() throws Exception {
    Docker.Builder docker = Docker.builder().persistentFolders(agent("one", ".config/gh"));
    Path own = root.resolve("kept/v1/agents/one/.config/gh");
    assertThat(docker.build().hostPath("/home/agent/.config/gh/x")).contains(own.resolve("x"));
    assertThat(preview(docker, writing()).argv())
        .filteredOn(word -> word.endsWith("/.config/gh"))
        .containsExactly("--mount=type=bind,source=" + own + ",target=/home/agent/.config/gh");
    assertThat(preview(docker, writing()).toString()).contains("env GH_CONFIG_DIR=");
  }

  @Test
  void noLinkLeadsOutOfAFolder() throws Exception {
    Path tool = Files.createDirectories(root.resolve("kept/v1/agents/one/.tool"));
    Files.createSymbolicLink(tool.resolve("link"), home);
    Files.createSymbolicLink(tool.resolve("dangling"), home.resolve("absent"));
    Docker docker = Docker.builder().persistentFolders(agent("one", ".tool")).build();
    assertThat(List.of(".tool/link/x", ".tool/dangling", ".tool/../other", "../.tool"))
        .allSatisfy(path -> assertThat(docker.hostPath("/home/agent/" + path)).isEmpty());
    assertThatExceptionOfType(FenceException.class)
        .isThrownBy(() -> agent("one", ".tool/link/deeper").mounts().create())
        .withMessageContaining("symlink");
    assertThat(home).isEmptyDirectory();
  }

  @Test
  void aLaunchThatCouldSeeEveryAgentsFoldersIsRefused() throws Exception {
    Docker.Builder docker = Docker.builder().persistentFolders(agent("one"));
    Path kept = Files.createDirectory(root.resolve("kept"));
    for (Path grant : List.of(root, Files.createDirectories(kept.resolve("v1/agents")))) {
      assertThatExceptionOfType(FenceException.class)
          .isThrownBy(() -> preview(docker, writing().allowRead(grant)))
          .withMessageContaining("agents' persistent folders");
    }
    assertThat(preview(docker, writing().allowRead(root).denyRead(kept)).argv())
        .anyMatch(word -> word.endsWith("no-folder,target=" + kept + ",readonly"));
  }
}
