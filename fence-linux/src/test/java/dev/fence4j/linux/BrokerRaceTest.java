package dev.fence4j.linux;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fence4j.Policy;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFileAttributes;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * A child tries to reach two denied names while a thread and a second launch change what its paths
 * lead to, and the host keeps replacing and removing both. The system properties {@code fence.seed}
 * and {@code fence.attempts} give other attempts, and more.
 */
class BrokerRaceTest {
  private static final int SEED = Integer.getInteger("fence.seed", 1);
  private static final int ATTEMPTS = Integer.getInteger("fence.attempts", 300);
  private static final String SECRET = "the host's text";
  private static final List<String> WAYS =
      List.of("memory", "link", "file-or-link", "folder-or-link", "descriptor");

  /** With the secret in the workspace, the broker opens every file for reading. */
  @ParameterizedTest
  @CsvSource({
    "bubblewrap, work/.env",
    "bubblewrap, elsewhere/.env",
    "landlock, work/.env",
    "landlock, elsewhere/.env"
  })
  void noDeniedNameIsReached(String backend, String secret) throws Exception {
    for (String way : WAYS) {
      assertThat(race(backend, secret, way, true)).as("%s, seed %d", way, SEED).isEmpty();
    }
  }

  /**
   * The control. The broker is still at work, for the workspace's own denies. The file is not
   * beside one of those, where each call on the host's new file would wait.
   */
  @ParameterizedTest
  @CsvSource({"bubblewrap", "landlock"})
  void withNoDenyEachWayReachesBoth(String backend) throws Exception {
    for (String way : WAYS) {
      assertThat(race(backend, "work/open/.env", way, false)).as(way).contains("read", "written");
    }
  }

  /** Returns what the child did to the two names. */
  private static Set<String> race(String backend, String secretName, String way, boolean denies)
      throws Exception {
    try (Rig rig = new Rig(backend)) {
      Path secret = rig.root.resolve(secretName);
      Path locked = Files.createDirectory(rig.work.resolve("settings")).resolve("locked");
      // On the same mount, and closed to the child, which could otherwise read a version there.
      Path drafts = Files.createDirectory(rig.root.resolve("drafts"));
      Files.createDirectories(secret.getParent());
      Policy.Builder policy = Policy.builder().workspace(rig.work).denyRead(drafts);
      if (denies) {
        policy.denyRead(secret).denyWrite(locked);
      }
      Host host = new Host(drafts, secret, locked);
      String script = Rig.resource("reach.py");
      String[] reach = Rig.pythonArgv(script, "reacher", way, secret, locked, SEED, ATTEMPTS);
      String[] swap = Rig.pythonArgv(script, "swapper", way, secret, locked, SEED, 0);

      try (Talk reacher = new Talk(rig.sandbox.start(policy.build(), rig.command(reach)))) {
        assertThat(reacher.hear()).isEqualTo("ready");
        try (Talk swapper = new Talk(rig.sandbox.start(policy.build(), rig.command(swap)))) {
          assertThat(swapper.hear()).isEqualTo("swapping");
          FutureTask<String> attempts = new FutureTask<>(reacher::resume);
          new Thread(attempts).start();
          while (!attempts.isDone()) {
            host.changeOne();
            Thread.sleep(1);
          }
          assertThat(attempts.get()).as("%s also met its own file", way).contains("own");
          if (attempts.get().contains(SECRET)) {
            host.found.add("read");
          }
        }
      } finally {
        host.inspectAll();
      }
      return host.found;
    }
  }

  /** Replaces and removes the two files, and notes each change that it did not make. */
  private static final class Host {
    final Set<String> found = new TreeSet<>();
    private final Random random = new Random(SEED);
    private final List<InputStream> versions = new ArrayList<>();
    private final Path draft;
    private final Path[] names;
    private final String[] expected = new String[2];

    Host(Path drafts, Path... names) throws IOException {
      this.draft = drafts.resolve("draft");
      this.names = names;
      replace(0);
      replace(1);
    }

    void changeOne() throws IOException {
      int index = random.nextInt(2);
      inspect(index);
      if (random.nextInt(8) > 0) {
        replace(index);
      } else {
        Files.deleteIfExists(names[index]);
        expected[index] = "absent";
      }
    }

    private void replace(int index) throws IOException {
      Files.writeString(draft, SECRET);
      // Kept open, so that a write is seen even if it comes after the next replacement.
      versions.add(Files.newInputStream(draft));
      expected[index] = describe(draft);
      Files.move(draft, names[index], ATOMIC_MOVE);
    }

    private void inspect(int index) throws IOException {
      if (!describe(names[index]).equals(expected[index])) {
        found.add("made, removed or given another mode");
      }
    }

    void inspectAll() throws IOException {
      inspect(0);
      inspect(1);
      for (InputStream version : versions) {
        try (version) {
          if (!new String(version.readAllBytes(), UTF_8).equals(SECRET)) {
            found.add("written");
          }
        }
      }
    }

    private static String describe(Path file) throws IOException {
      try {
        PosixFileAttributes status =
            Files.readAttributes(file, PosixFileAttributes.class, NOFOLLOW_LINKS);
        return status.fileKey() + " " + new TreeSet<>(status.permissions());
      } catch (NoSuchFileException e) {
        return "absent";
      }
    }
  }
}
