package dev.fence4j.docker;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The files under {@code v1/} never change: every later release must read them as this does. */
class VersionOneTest {
  @TempDir Path folder;

  private Path upgraded(String saved) throws IOException {
    Path own = Files.createTempDirectory(folder, "images");
    Files.copy(
        Path.of("src/test/resources/v1/Dockerfile.origin"), own.resolve("Dockerfile.origin"));
    Files.writeString(own.resolve("Dockerfile"), saved);
    return Images.in(own, Engine.of(Map.of())).withDefault("FROM new\n", 1).dockerfile();
  }

  @Test
  void theOriginTellsAnUntouchedDockerfileFromAnEditedOne() throws IOException {
    assertThat(upgraded("FROM old\nRUN true\n")).hasContent("FROM new");
    assertThat(upgraded("FROM mine\n")).hasContent("FROM mine");
  }

  @Test
  void persistentFoldersAreFoundWhereTheyWere() throws IOException {
    Path root = folder.toRealPath();
    Path own = Rig.write(root.resolve("v1/agents/one/.tool/session"), "own");
    Path shared = Rig.write(root.resolve("v1/shared/.config/gh/hosts.yml"), "shared");
    Docker docker =
        Docker.builder()
            .persistentFolders(
                PersistentFolders.in(root).withAgent("one", List.of(".tool"), Map.of()))
            .build();
    assertThat(docker.hostPath("/home/agent/.tool/session")).contains(own);
    assertThat(docker.hostPath("/home/agent/.config/gh/hosts.yml")).contains(shared);
  }
}
