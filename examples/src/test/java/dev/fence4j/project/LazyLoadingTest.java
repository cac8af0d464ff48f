package dev.fence4j.project;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence4j.Command;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A JVM's first launch loads only the libraries that it needs, with every module present. */
class LazyLoadingTest {
  @TempDir Path folder;

  /** One launch, with the hosts given. */
  static final class Host {
    private Host() {}

    public static void main(String[] hosts) throws Exception {
      Policy.Builder policy = Policy.builder();
      List.of(hosts).forEach(policy::allowHost);
      try (Sandbox sandbox = Sandbox.open()) {
        System.out.print("exit " + sandbox.run(policy.build(), Command.of("true")).exitCode());
      }
    }
  }

  @Test
  void withNoHostsNeitherNettyNorJacksonLoads() throws Exception {
    assertThat(loaded())
        .contains(" dev.fence4j.Trial ")
        .doesNotContain(" io.netty.", " com.fasterxml.");
  }

  @Test
  void aHostListLoadsNetty() throws Exception {
    assertThat(loaded("example.org")).contains(" io.netty.");
  }

  private String loaded(String... hosts) throws Exception {
    Path log = folder.resolve("classes");
    List<String> arguments = new ArrayList<>();
    arguments.addAll(List.of("-Xlog:class+load:file=" + log, Host.class.getName()));
    arguments.addAll(List.of(hosts));
    assertThat(NewJvm.run(arguments)).endsWith("exit 0");
    return Files.readString(log);
  }
}
