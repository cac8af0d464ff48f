package dev.fence4j.undo;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.fence4j.internal.host.Programs;
import dev.fence4j.internal.util.Subprocess;
import dev.fence4j.internal.util.Text;
import dev.fence4j.internal.util.Trees;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/** A project folder, a fake home and a store of their own. */
abstract class Fixture {
  static final boolean IS_ROOT = System.getProperty("user.name").equals("root");

  Path root;
  Path work;
  Path home;
  Checkpoints checkpoints;

  @BeforeEach
  void makeFolders() throws IOException {
    root = Files.createTempDirectory(Path.of("/var/tmp"), "undo").toRealPath();
    work = Files.createDirectory(root.resolve("work"));
    home = Files.createDirectory(root.resolve("home"));
    Files.writeString(home.resolve(".gitconfig"), "[user]\nname = T\nemail = t@example.org\n");
    checkpoints = settings().build();
  }

  @AfterEach
  void removeFolders() throws IOException {
    Trees.delete(root);
  }

  /** A named skip, or a failure where everything must be present. */
  static void need(boolean present, String what) {
    if (Boolean.getBoolean("fence.required")) {
      assertThat(present).as("Required: %s", what).isTrue();
    }
    assumeTrue(present, what);
  }

  Checkpoints.Builder settings() {
    return Checkpoints.builder().stateFolder(root);
  }

  Path store() throws IOException {
    return root.resolve("fence-" + Files.getAttribute(root, "unix:uid") + "/checkpoints");
  }

  /** The file in the store that holds this content. */
  Path storedCopy(String content) throws IOException {
    String hash = Text.sha256(content.getBytes(ISO_8859_1));
    return store().resolve("contents/" + hash.substring(0, 2) + "/" + hash.substring(2));
  }

  /** Runs a script in the project, and gives its output. */
  String sh(String script) throws Exception {
    Subprocess.Result result =
        new Subprocess(List.of("/bin/sh", "-ec", script), Duration.ofMinutes(1))
            .directory(work)
            .environment(Map.of("PATH", System.getenv("PATH"), "HOME", home.toString()))
            .run();
    assumeTrue(Boolean.getBoolean("fence.required") || !script.contains("git ") || hasGit(), "git");
    assertThat(result.status()).as("%s: %s", script, result.errors()).isZero();
    return result.output();
  }

  private static boolean hasGit() {
    return Programs.onPath("git", System.getenv("PATH")).isPresent();
  }

  /** The changes that a script makes. */
  Changes launch(String script) throws Exception {
    Checkpoint before = checkpoints.take(work);
    sh(script);
    return before.changes();
  }

  /** Lets the files become old enough for a checkpoint to rely on their ctimes. */
  static void settle() throws InterruptedException {
    Thread.sleep(70);
  }

  static List<String> lines(List<?> values) {
    return values.stream().map(Object::toString).toList();
  }

  static String diff(Changes changes) throws IOException {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    changes.writeDiff(out);
    return out.toString(ISO_8859_1);
  }

  /**
   * The type, mode, owner, time and content of every entry, found with none of the product's code.
   */
  static Map<Path, String> describe(Path top) throws IOException {
    Map<Path, String> all = new TreeMap<>();
    describe(top, top, all);
    return all;
  }

  private static void describe(Path top, Path path, Map<Path, String> all) throws IOException {
    Map<String, Object> stat = Files.readAttributes(path, "unix:*", NOFOLLOW_LINKS);
    FileTime time = (FileTime) stat.get("lastModifiedTime");
    String text =
        "%o %s:%s ".formatted((Integer) stat.get("mode"), stat.get("uid"), stat.get("gid"));
    if (Files.isSymbolicLink(path)) {
      Path target = Files.readSymbolicLink(path);
      text += time.to(MICROSECONDS) + " " + target + " " + target.hashCode();
    } else if (Files.isRegularFile(path)) {
      text += time + " " + Text.sha256(Files.readAllBytes(path));
    } else if (Files.isDirectory(path)) {
      text += time.to(MICROSECONDS);
      for (Path entry : list(path)) {
        describe(top, entry, all);
      }
    }
    all.put(top.relativize(path), text);
  }

  static List<Path> list(Path folder) throws IOException {
    try (Stream<Path> entries = Files.list(folder)) {
      return entries.sorted().toList();
    }
  }
}
