package dev.fence4j.internal.files;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence4j.Policy;
import dev.fence4j.spi.Access;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CredentialStoresTest {
  private static Access access(Map<String, String> host, Path path) throws IOException {
    return new PolicyResolver(Policy.builder().build(), new CredentialStores(host))
        .finish()
        .access(path);
  }

  @Test
  void aStoreThatAVariableMovesIsHiddenThere(@TempDir Path folder) throws IOException {
    Path moved = folder.toRealPath();
    assertThat(access(Map.of("CODEX_HOME", moved.toString()), moved.resolve("auth.json")))
        .isEqualTo(Access.NONE);
    assertThat(access(Map.of(), moved.resolve("auth.json"))).isEqualTo(Access.READ);
  }
}
