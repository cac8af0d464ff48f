package dev.fence4j.undo;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.fence4j.FenceException;
import dev.fence4j.internal.util.Trees;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The store: its limits, its checks and its pruning. */
class StoreTest extends Fixture {
  private long storedBytes() throws IOException {
    try (Stream<Path> all = Files.walk(store().resolve("contents"))) {
      return all.filter(Files::isRegularFile).mapToLong(file -> file.toFile().length()).sum();
    }
  }

  private static void makeSparse(Path file, long size) throws IOException {
    try (RandomAccessFile sparse = new RandomAccessFile(file.toFile(), "rw")) {
      sparse.setLength(size);
    }
  }

  @Test
  void eachContentIsKeptOnceAndPrivately() throws Exception {
    sh("head -c 2000000 /dev/urandom > a; cp a b; cp a ../home; head -c 100000 a > c; cp c d");
    checkpoints.take(work).next();
    checkpoints.take(home);

    assertThat(storedBytes()).isBetween(2_100_000L, 2_110_000L);
    assertThat(Files.getPosixFilePermissions(store())).isEqualTo(Trees.OWNER_ONLY);
    assertThat(settings().build().paths()).containsExactly(home, work);
  }

  @Test
  void aDamagedCopyIsNeverRestored() throws Exception {
    sh("echo good > f; echo other > g");
    Changes changes = launch("echo bad > f; rm g");
    Files.writeString(storedCopy("good\n"), "evil\n");

    assertThat(lines(changes.undo().conflicts()))
        .singleElement()
        .asString()
        .startsWith("f (")
        .contains("is damaged");
    assertThat(sh("cat f g; ls -A")).isEqualTo("bad\nother\nf\ng\n");
    assertThatThrownBy(() -> diff(changes)).hasMessageContaining("is damaged");
  }

  @Test
  void onceDamageIsFoundTheNextCheckpointStoresEverythingAgain() throws Exception {
    sh("echo 1 > f; echo 2 > unchanged");
    settle();
    Changes changes = launch("rm f");
    Files.delete(storedCopy("1\n"));
    Files.writeString(storedCopy("2\n"), "");
    assertThatThrownBy(() -> diff(changes)).hasMessageContaining("damaged or missing");

    assertThat(launch("rm unchanged").undo().conflicts()).isEmpty();
    assertThat(work.resolve("unchanged")).hasContent("2");
  }

  @Test
  void aDamagedRecordIsNamedAndStopsNoNewCheckpoint() throws Exception {
    Checkpoint first = checkpoints.take(work);
    Path record = list(store().resolve("records")).get(0).resolve(first.id());
    Files.writeString(record, Files.readString(record).replace("/work", "/home"));

    assertThatThrownBy(() -> checkpoints.list(work))
        .hasMessageContaining(record + "\", is damaged");
    Checkpoint second = checkpoints.take(work);
    Files.delete(record);
    assertThat(checkpoints.list(work)).containsExactly(second);
  }

  @Test
  void aLaterFormatIsRefused() throws Exception {
    Files.writeString(store().resolve("format"), "fence-checkpoints 2\n");

    assertThatThrownBy(() -> settings().build()).hasMessageContaining("\"fence-checkpoints 2\"");
  }

  @Test
  void aFolderPastTheLimitIsRefusedAndLeavesNothing() throws Exception {
    sh("for f in a b c; do head -c 4000 /dev/urandom > $f; done");

    assertThatExceptionOfType(FenceException.class)
        .isThrownBy(() -> settings().maxFolderSize(10_000).build().take(work))
        .withMessageContainingAll(work.toString(), "10000 bytes", "[too-large]", "exclude");
    assertThat(checkpoints.list(work)).isEmpty();
    assertThat(storedBytes()).isZero();
  }

  @Test
  void aFolderThatDoesNotFitOnTheDiskIsRefused() throws Exception {
    // On another file system, so that the file cannot be cloned.
    need(Files.isDirectory(Path.of("/dev/shm")), "/dev/shm");
    Path file = Files.createTempFile(Path.of("/dev/shm"), "undo", "");
    try {
      makeSparse(file, 2 * Files.getFileStore(root).getTotalSpace());

      assertThatExceptionOfType(FenceException.class)
          .isThrownBy(() -> settings().maxFolderSize(Long.MAX_VALUE).build().take(file))
          .withMessageContainingAll("[state-folder]", "Make room");
    } finally {
      Files.delete(file);
    }
  }

  @Test
  void aChildCannotPreventItsUndoingByPassingALimit() throws Exception {
    sh("echo 1 > f; echo 2 > grown");
    Checkpoint before = checkpoints.take(work);
    sh("rm f; mkdir -p " + "d/".repeat(140));
    makeSparse(work.resolve("grown"), 20L << 30);
    Changes changes = before.changes();

    assertThat(lines(changes.undo().conflicts()))
        .contains("grown (it is too large to keep, so removing it could not be undone)");
    assertThat(work.resolve("f")).hasContent("1");
    sh("rm grown");
    assertThatThrownBy(() -> checkpoints.take(work)).hasMessageContaining("128 folders deep");
    sh("rm -r d");
    assertThat(changes.undo().conflicts()).isEmpty();
    assertThat(work.resolve("grown")).hasContent("2");
  }

  @Test
  void oldCheckpointsArePruned() throws Exception {
    sh("echo old > f; echo shared > g");
    Checkpoint old = checkpoints.take(work);
    sh("echo new > f");
    settle();
    Checkpoint young = settings().maxAge(Duration.ofMillis(1)).build().take(work);

    assertThat(checkpoints.list(work)).containsExactly(young);
    assertThat(storedCopy("old\n")).doesNotExist();
    assertThatThrownBy(old::restore).hasMessageContaining("has been pruned");
    sh("rm f g");
    assertThat(young.restore().conflicts()).isEmpty();
    assertThat(sh("cat f g")).isEqualTo("new\nshared\n");
  }

  @Test
  void theOldestArePrunedBySizeButNotOneThatALaunchMayNeed() throws Exception {
    checkpoints = settings().maxSize(380_000).build();
    Checkpoint running = checkpoints.take(home);
    List<Checkpoint> taken = new ArrayList<>();
    for (int i = 0; i < 6; i++) {
      sh("head -c 100000 /dev/urandom > f");
      taken.add(0, checkpoints.take(work));
    }

    assertThat(checkpoints.list(work)).isEqualTo(taken.subList(0, 3));
    assertThat(storedBytes()).isLessThan(380_000);
    assertThat(running.changes().list()).isEmpty();
  }

  @Test
  void pruningTakesNothingFromCheckpointsThatAreBeingTaken() throws Exception {
    Checkpoints tight = settings().maxSize(1).build();
    List<Callable<String>> users = new ArrayList<>();
    for (int i = 0; i < 3; i++) {
      Path file = Files.createDirectory(work.resolve("" + i)).resolve("f");
      users.add(
          () -> {
            StringBuilder restored = new StringBuilder();
            for (int round = 0; round < 5; round++) {
              Checkpoint before = tight.take(Files.writeString(file, "" + round).getParent());
              Files.delete(file);
              before.changes().undo();
              restored.append(Files.readString(file));
            }
            return restored.toString();
          });
    }
    ExecutorService threads = Executors.newCachedThreadPool();
    try {
      for (Future<String> user : threads.invokeAll(users)) {
        assertThat(user.get()).isEqualTo("01234");
      }
    } finally {
      threads.shutdown();
    }
  }

  @Test
  void aFolderThatHoldsTheStoreLeavesItOut() throws Exception {
    Path own = root.relativize(store().getParent());

    assertThat(lines(checkpoints.take(root).skipped())).contains(own + " (Fence's own folder)");
    assertThatThrownBy(() -> checkpoints.take(store())).hasMessageContaining("Fence's own folder");
    assertThatThrownBy(() -> checkpoints.take(root.resolve("typo")))
        .hasMessageContaining("typo\" does not exist");
  }

  @Test
  void aLargeFileIsCloned() throws Exception {
    String cloning = System.getProperty("fence.cloningFolder", "");
    assumeTrue(!cloning.isEmpty(), "fence.cloningFolder names no folder on XFS or Btrfs");
    Path top = Files.createTempDirectory(Path.of(cloning), "undo");
    try {
      sh("head -c 30000000 /dev/urandom > f; cp f " + top + "; sync -f " + top);
      long free = top.toFile().getUsableSpace();
      Checkpoint before = Checkpoints.builder().stateFolder(top).build().take(top.resolve("f"));

      assertThat(free - top.toFile().getUsableSpace()).isLessThan(5_000_000);
      sh("echo x | dd conv=notrunc of=" + top + "/f");
      assertThat(before.restore().conflicts()).isEmpty();
      assertThat(top.resolve("f")).hasSameBinaryContentAs(work.resolve("f"));
    } finally {
      Trees.delete(top);
    }
  }

  @Test
  void aChildCannotPreventItsUndoingByFillingAFolder() throws Exception {
    sh("mkdir d; echo 1 > b; echo 2 > d/c");
    Checkpoint before = checkpoints.take(work);
    sh("rm b d/c; touch ../0 ../1 ../2 ../3");
    // Hard links are quicker to make than files.
    for (int i = 0; i <= 100_000; i++) {
      Files.createLink(work.resolve("n" + i), root.resolve("" + i % 4));
    }
    Changes changes = before.changes();

    assertThat(lines(changes.after().skipped()))
        .containsExactly(". (too full to keep its new entries)");
    assertThat(lines(changes.list())).hasSize(3).contains("removed b", "removed d/c");
    assertThat(diff(changes)).contains("--- a/b", "too full");
    assertThat(before.restore(Path.of("b")).conflicts()).isEmpty();
    assertThat(lines(changes.undo().conflicts()))
        .containsExactly(". (it was too full to list, so its new entries stay)");
    assertThat(sh("cat b d/c")).isEqualTo("1\n2\n");

    // The same folder as a subfolder, in the place of one that a checkpoint knew.
    sh("mkdir ../home/sub; echo 3 > ../home/sub/lost");
    Checkpoint above = checkpoints.take(home);
    sh("cd ..; rm -r home/sub; mv work home/sub; mkdir work");
    Restoration done = above.changes().undo();
    assertThat(done.conflicts()).map(Skipped::path).containsExactly(Path.of("sub"));
    assertThat(home.resolve("sub/lost")).hasContent("3");

    // A checkpoint that did not list an entry is no reason to remove it.
    sh("mv ../home/sub ../full; mkdir ../home/sub; mv ../full/n1 ../home/sub");
    assertThat(done.checkpoint().restore().conflicts()).hasSize(1);
    assertThat(home.resolve("sub/n1")).exists();
  }

  @Test
  void aFileThatIsReadAgainReplacesItsLostCopy() throws Exception {
    sh("echo 1 > cut; echo 2 > lost");
    checkpoints.take(work);
    Files.writeString(storedCopy("1\n"), "");
    Files.delete(storedCopy("2\n"));
    sh("touch cut lost");

    assertThat(launch("rm cut lost").undo().conflicts()).isEmpty();
    assertThat(sh("cat cut lost")).isEqualTo("1\n2\n");
  }
}
