package dev.fence4j.project;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.fence4j.Check;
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
  private static final String NETTY = " dev.fence4j.shaded.netty.";

  @TempDir Path folder;

  /** One launch, with the hosts given. */
  static final class Host {
    private Host() {}

    public static void main(String[] hosts) throws Exception {
      Policy.Builder policy = Policy.builder();
      List.of(hosts).forEach(policy::allowHost);
      try (Sandbox sandbox = Sandbox.open()) {
        Command command = Command.of("true").withWatching(!Boolean.getBoolean("unwatched"));
        System.out.print("exit " + sandbox.run(policy.build(), command).exitCode());
      }
    }
  }

  @Test
  void withNoHostsNeitherNettyNorJacksonLoads() throws Exception {
    assertThat(loaded(true))
        .contains(" dev.fence4j.internal.select.Trial ")
        .doesNotContain(NETTY, " dev.fence4j.shaded.jackson.");
  }

  @Test
  void aHostListLoadsNetty() throws Exception {
    assertThat(loaded(true, "example.org"))
        .contains(NETTY)
        .doesNotContain(" dev.fence4j.tls.", ".bouncycastle.");
  }

  @Test
  void anUnwatchedLaunchDoesNotLoadJna() throws Exception {
    assumeTrue(
        !version("bubblewrap").isEmpty() && version("landlock").matches("ABI (9|\\d\\d)"),
        "Without bubblewrap and Landlock ABI 9, the supervisor is needed to decide");
    assertThat(loaded(false)).doesNotContain(" com.sun.jna.");
    assertThat(loaded(true)).as("Control").contains(" com.sun.jna.");
  }

  private static String version(String backend) throws Exception {
    try (Sandbox sandbox = Sandbox.builder().backend(backend).build()) {
      Check check = sandbox.check().get(0);
      return check.usable() ? check.version().orElse("") : "";
    }
  }

  private String loaded(boolean watched, String... hosts) throws Exception {
    Path log = folder.resolve("classes");
    List<String> arguments = new ArrayList<>(List.of("-Dunwatched=" + !watched));
    arguments.addAll(List.of("-Xlog:class+load:file=" + log, Host.class.getName()));
    arguments.addAll(List.of(hosts));
    assertThat(NewJvm.run(arguments)).endsWith("exit 0");
    return Files.readString(log);
  }
}
