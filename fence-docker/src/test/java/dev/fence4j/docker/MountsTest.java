package dev.fence4j.docker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.fence4j.Command;
import dev.fence4j.FenceException;
import dev.fence4j.FencedProcess;
import dev.fence4j.Outcome;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class MountsTest extends Rig {
  @Test
  void theHomeIsOnDiskAndGoesWithTheLaunchThoughAGrantLiesDeepInIt() throws Exception {
    Path deep = Files.createDirectories(home.resolve("one/two/three"));
    Outcome outcome =
        open(busybox())
            .run(
                writing().allowWrite(deep).limitMemory(32 << 20).build(),
                sh(
                    "dd if=/dev/zero of=$HOME/file bs=1M count=64 && : > \"$1/made\" && echo"
                        + " $TMPDIR",
                    deep));
    assertThat(outcome.exitCode()).as(outcome.stderr()).isZero();
    assertThat(outcome.failures()).isEmpty();
    assertThat(deep.resolve("made")).exists();
    assertThat(home.resolve("file")).doesNotExist();
    assertThat(Path.of(outcome.stdout().strip()).getParent()).doesNotExist();
  }

  @Test
  void onlyGrantsAndTheWorkingDirectoryAreThereAndAMaskSaysDenied() throws Exception {
    Path granted = write(root.resolve("granted/file"), "granted");
    Path other = write(root.resolve("other"), "other");
    write(work.resolve("own"), "own");
    Policy.Builder policy =
        Policy.builder().allowRead(granted).denyRead(write(work.resolve("key"), "key"));
    assertThat(
            succeed(open(busybox()), policy, sh("cat own \"$@\" key 2>&1; true", granted, other)))
        .startsWith("owngranted")
        .contains("other': No such file", "'key': Permission denied");
  }

  @Test
  void nothingOfRootsIsLeftOnTheHost() throws Exception {
    Path readOnly = Files.createDirectory(root.resolve("read-only"));
    Policy.Builder policy =
        Policy.builder()
            .workspace(work)
            .allowRead(readOnly)
            .allowRead(home)
            .denyRead(readOnly.resolve("absent"))
            .denyRead(work.resolve("deep/absent"));
    write(home.resolve(".gitconfig"), "[user]\nname = A\nemail = a@example.invalid\n");
    List<Path> before = tree();
    succeed(open(busybox()), policy, sh("true"));
    assertThat(tree()).isEqualTo(before);
  }

  private List<Path> tree() throws Exception {
    try (Stream<Path> all = Files.walk(root)) {
      return all.sorted().toList();
    }
  }

  private void assertEndedOver(FencedProcess process, Path path) throws Exception {
    assertThat(process.waitFor()).isEqualTo(137);
    assertThat(new String(process.getErrorStream().readAllBytes(), StandardCharsets.UTF_8))
        .contains("ending the launch", path.toString());
    assertThat(TestEngine.containers()).doesNotContain(containerOf(process));
  }

  @Test
  void replacingAMaskedFileEndsTheLaunch() throws Exception {
    Path key = write(work.resolve("key"), "old");
    Sandbox sandbox = open(busybox());
    FencedProcess process =
        start(sandbox, writing().denyRead(key), "while read line; do echo $line; done");
    write(key, "changed in place");
    Thread.sleep(300);
    assertThat(process.isAlive()).as("Control").isTrue();
    Files.move(write(work.resolve("key.new"), "new"), key, StandardCopyOption.ATOMIC_MOVE);
    assertEndedOver(process, key);

    process = start(sandbox, writing().allowRead(home), "read end");
    assertEndedOver(process, Files.createDirectory(home.resolve(".aws")));
  }

  @Test
  void aGrantThatBecomesALinkBeforeTheEngineMountsItIsRefused() throws Exception {
    Path cache = Files.createDirectory(root.resolve("cache"));
    Path victim = Files.createDirectory(root.resolve("victim"));
    String swap = "case \"$*\" in *%s*) rmdir %1$s; ln -s %s %1$s;; esac".formatted(cache, victim);
    Sandbox sandbox = open(busybox().engine(through(swap)));
    assertThatExceptionOfType(FenceException.class)
        .isThrownBy(
            () -> sandbox.run(writing().allowWrite(cache).build(), sh(": > \"$1/new\"", cache)))
        .withMessageContaining(cache.toString());
    assertThat(victim).isEmptyDirectory();
  }

  @Test
  void aFileSystemInsideAReadGrantIsReadOnlyToo() throws Exception {
    TestEngine.need();
    Path shelf = TestEngine.socket().resolveSibling("shelf");
    Path file = shelf.resolve("disk").resolve(root.getFileName());
    Sandbox sandbox = open(busybox());
    succeed(sandbox, writing().allowRead(shelf), sh("(: > \"$1\"); true", file));
    assertThat(file).doesNotExist();
    succeed(sandbox, writing().allowWrite(shelf), sh(": > \"$1\"", file));
    assertThat(Files.deleteIfExists(file)).as("Control").isTrue();
  }

  @Test
  void aFileSystemInsideAReadOnlyExtraMountIsReadOnlyToo() throws Exception {
    TestEngine.need();
    Path shelf = TestEngine.socket().resolveSibling("shelf");
    Path file = write(shelf.resolve("disk").resolve(root.getFileName()), "kept");
    Command attempt = sh("cd /data/disk; cat \"$1\"; (: > \"$1\"); true", root.getFileName());
    try {
      assertThat(succeed(open(busybox().mount(shelf + ":/data:ro")), writing(), attempt))
          .isEqualTo("kept");
      assertThat(file).hasContent("kept");
      succeed(open(busybox().mount(shelf + ":/data")), writing(), attempt);
      assertThat(file).as("Control").isEmptyFile();
    } finally {
      Files.delete(file);
    }
  }

  @Test
  void aGrantUnderALinkOfTheImagesIsMounted() throws Exception {
    Path folder = Files.createDirectory(root.resolve("data"));
    write(folder.resolve("file"), "there");
    String dockerfile = "FROM " + TestEngine.BUSYBOX + "\nRUN mkdir /real && ln -s real /link\n";
    Images images = Images.in(root.resolve("images"), TestEngine.get()).withDefault(dockerfile, 1);
    images.build(line -> {}).get();
    Sandbox sandbox = open(Docker.builder().image(images).mount(folder + ":/link/data"));
    assertThat(succeed(sandbox, writing(), sh("cat /link/data/file"))).isEqualTo("there");
  }
}
