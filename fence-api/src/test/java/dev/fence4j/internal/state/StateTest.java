package dev.fence4j.internal.state;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatNoException;

import dev.fence4j.FenceException;
import dev.fence4j.internal.host.StateFiles;
import dev.fence4j.internal.policy.ResolvedFiles.Protected;
import dev.fence4j.internal.util.Trees;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class StateTest {
  private Path root;
  private Path work;
  private StateFolder shared;
  private Placeholders placeholders;

  @AfterEach
  void remove() throws IOException {
    Trees.delete(root);
  }

  @BeforeEach
  void open() throws IOException {
    // The JVM's own temporary folder can be too deep for a state folder, as on macOS.
    root = Files.createTempDirectory(Path.of("/tmp"), "state").toRealPath();
    work = Files.createDirectory(root.resolve("my work é"));
    shared = StateFolder.in(root);
    placeholders = new Placeholders(shared);
  }

  private Protected folder(String name) {
    return new Protected(work.resolve(name), null, false);
  }

  private Protected file(String name) {
    return new Protected(work.resolve(name), "{}", false);
  }

  @Test
  void aPlaceholderAndItsParentsLastUntilTheirLastLaunchEnds() throws IOException {
    placeholders.hold("one", List.of(folder("a/b/c"), file("d")));
    new Placeholders(shared).hold("two", List.of(folder("a"), file("d")));
    placeholders.release("one");
    assertThat(work.resolve("a")).isEmptyDirectory();
    assertThat(work.resolve("d")).hasContent("{}");
    placeholders.release("two");
    assertThat(work).isEmptyDirectory();
    assertThat(shared.path().resolve("placeholders")).doesNotExist();
  }

  @Test
  void aLookThatOverlapsTheMakingOfAPlaceholderIsTakenAgain() throws IOException {
    Placeholders.Look<Boolean> look =
        () -> {
          boolean seen = Files.exists(work.resolve("a"));
          if (!seen) {
            assertThatNoException()
                .isThrownBy(() -> placeholders.hold("one", List.of(folder("a"))));
          }
          return seen;
        };
    assertThat(placeholders.whileStable(look)).isTrue();
  }

  @Test
  void onlyWhatFenceMadeIsRemoved() throws IOException {
    Files.createDirectory(work.resolve("was-there"));
    placeholders.hold(
        "one",
        List.of(
            folder("was-there"),
            folder("filled"),
            folder("remade"),
            file("edited"),
            folder("parent/x")));
    Files.writeString(work.resolve("filled/theirs"), "");
    Trees.delete(work.resolve("remade"));
    Files.createDirectory(work.resolve("remade"));
    Files.writeString(work.resolve("edited"), "[]");
    Files.writeString(work.resolve("parent/theirs"), "");
    placeholders.release("one");
    try (var left = Files.walk(work)) {
      assertThat(left.skip(1).map(path -> work.relativize(path).toString()))
          .containsExactlyInAnyOrder(
              "was-there",
              "filled",
              "filled/theirs",
              "remade",
              "edited",
              "parent",
              "parent/theirs");
    }
  }

  @Test
  void removalDoesNotFollowAParentThatBecameALink() throws IOException {
    placeholders.hold("one", List.of(folder("a/b")));
    Path elsewhere = Files.move(work.resolve("a"), root.resolve("elsewhere"));
    Files.createSymbolicLink(work.resolve("a"), elsewhere);
    placeholders.release("one");
    assertThat(elsewhere.resolve("b")).isNotEmptyDirectory();
    assertThat(work.resolve("a")).isSymbolicLink();
  }

  @Test
  void anotherLedgersPlaceholderIsNotReliedOn() throws IOException {
    new Placeholders(StateFolder.in(root.resolve("other")))
        .hold("theirs", List.of(folder("a"), file("b")));
    for (Protected path : List.of(folder("a"), file("b"))) {
      assertThatExceptionOfType(FenceException.class)
          .isThrownBy(() -> placeholders.hold("one", List.of(path)))
          .withMessageContaining("another user's");
    }
  }

  @Test
  void aLedgerAtTheSamePathInAnotherContainerIsAnotherLedger() throws IOException {
    placeholders.hold("theirs", List.of(folder("a")));
    Files.move(shared.path(), root.resolve("aside"));
    Placeholders other = new Placeholders(StateFolder.in(root));
    assertThatExceptionOfType(FenceException.class)
        .isThrownBy(() -> other.hold("one", List.of(folder("a"))));
  }

  @Test
  void placeholdersThatMovedWithTheirFolderAreTakenOver() throws IOException {
    placeholders.hold("crashed", List.of(folder("a"), file("b")));
    work = Files.move(work, root.resolve("moved"));
    placeholders.hold("one", List.of(folder("a"), file("b")));
    placeholders.release("one");
    assertThat(work).isEmptyDirectory();
  }

  @Test
  void everySandboxHidesTheOthersStateFolders() throws IOException {
    StateFolder chosen = StateFolder.in(root.resolve("s"));
    State plain = State.open(shared, shared, reaped -> {});
    State.open(shared, chosen, reaped -> {}).close(true);
    assertThat(plain.hiddenFolders()).containsExactly(shared.path(), chosen.path());
    Trees.delete(chosen.path());
    assertThat(plain.hiddenFolders()).containsExactly(shared.path());
    plain.close(true);
  }

  @Test
  void aLedgerOfALaterFormatIsRefusedAndKept() throws IOException {
    Path ledger =
        Files.writeString(shared.path().resolve("placeholders"), "fence-placeholders 2\n");
    assertThatExceptionOfType(IOException.class)
        .isThrownBy(() -> placeholders.hold("one", List.of(folder("a"))))
        .withMessageContaining("later release");
    assertThat(ledger).hasContent("fence-placeholders 2");
  }

  @Test
  void openingReapsADeadOwnerAndSparesALiveOne() throws IOException {
    State live = State.open(shared, shared, reaped -> {});
    Path running = live.nextFolder();
    live.create(running);
    placeholders.hold(live.launchId(running), List.of(folder("live")));
    Path dead = Files.createDirectories(shared.path().resolve("dead/1")).getParent();
    Path entry = Files.writeString(shared.path().resolve("owners/dead"), "fence-owner 1\n" + dead);
    placeholders.hold("dead-1", List.of(folder("dead")));

    State.open(shared, shared, reaped -> {}).close(true);
    assertThat(List.of(dead, entry, work.resolve("dead"))).noneMatch(Files::exists);
    assertThat(List.of(running, work.resolve("live"))).allMatch(Files::exists);
    live.close(true);
    assertThat(work).isEmptyDirectory();
  }

  @Test
  void whatAHostWasMakingWhenItDiedIsRemovedUnlessSomeoneFilledIt() throws IOException {
    List<Protected> making =
        List.of(
            folder("bare"),
            folder("begun"),
            file("empty"),
            file("unmarked"),
            file("edited"),
            folder("filled"),
            folder("never"));
    placeholders.hold("dead-1", making);
    new PlaceholderJournal(shared.path().resolve("placeholders.busy")).begin(making);
    Files.delete(work.resolve("bare/.gitignore"));
    Files.writeString(work.resolve("begun/.gitignore"), "");
    Files.writeString(work.resolve("empty"), "");
    Files.writeString(work.resolve("unmarked"), "{}");
    Files.writeString(work.resolve("edited"), "{}}");
    Files.writeString(work.resolve("filled/.gitignore"), "theirs");
    Trees.delete(work.resolve("never"));
    Files.writeString(shared.path().resolve("placeholders.new"), "fence-place");

    // Another host's next launch must not take them for the user's own.
    assertThat(placeholders.whileStable(() -> work.toFile().list()))
        .containsExactlyInAnyOrder("edited", "filled");
    placeholders.releaseOwner("dead");
    assertThat(work.resolve("filled/.gitignore")).hasContent("theirs");
    assertThat(shared.path().toFile().list()).containsExactly("lock");
  }

  @Test
  void nothingIsMadeUnlessItCanBeNoted() throws IOException {
    Files.createSymbolicLink(shared.path().resolve("placeholders.busy"), root.resolve("no/such"));
    assertThatExceptionOfType(IOException.class)
        .isThrownBy(() -> placeholders.hold("one", List.of(folder("a"))));
    assertThat(work).isEmptyDirectory();
  }

  @Test
  void aReleaseThatCouldNotBeSavedCountsAtTheNextOne() throws IOException {
    placeholders.hold("one", List.of(folder("a")));
    placeholders.hold("two", List.of(folder("a")));
    Files.createDirectory(shared.path().resolve("placeholders.new"));
    assertThatExceptionOfType(IOException.class).isThrownBy(() -> placeholders.release("one"));
    assertThat(work.resolve("a")).exists();
    placeholders.release("two");
    assertThat(work).isEmptyDirectory();
    assertThat(shared.path().toFile().list()).containsExactly("lock");
  }

  @Test
  void aSandboxThatFailsToOpenLeavesNoEntry() throws IOException {
    StateFolder chosen = StateFolder.in(root.resolve("s"));
    Files.createFile(shared.path().resolve("other-folders"));
    assertThatExceptionOfType(FenceException.class)
        .isThrownBy(() -> State.open(shared, chosen, reaped -> {}));
    assertThat(shared.path().resolve("owners")).isEmptyDirectory();
  }

  @Test
  void aFailureIsPutDownToTheStateFolderOnlyIfThatTakesNoFiles() throws IOException {
    State state = State.open(shared, shared, reaped -> {});
    FenceException failure = new FenceException(FenceException.TRIAL_FAILED, "No.", "Reinstall.");
    assertThat(state.explain(failure)).isSameAs(failure);
    Path folder = state.nextFolder().getParent();
    assertThat(folder.toFile().list()).containsExactlyInAnyOrder("no-file", "no-folder");

    Trees.delete(folder);
    Files.createFile(folder);
    FenceException explained = state.explain(failure);
    assertThat(explained.code()).isEqualTo(FenceException.STATE_FOLDER);
    assertThat(explained).hasSuppressedException(failure);
    state.close(true);
  }

  @Test
  void theRemedyForAFullDiskIsRoom() {
    assertThat(StateFiles.unusable(root, new IOException("No space left on device")).remedy())
        .startsWith("Make room");
  }

  @Test
  void aSandboxRecoversFromHavingItsFolderCleanedAway() throws IOException {
    State state = State.open(shared, shared, reaped -> {});
    Trees.delete(shared.path());
    state.create(state.nextFolder());
    assertThat(state.ownerLock()).exists();
    state.close(true);
  }

  @Test
  void aFolderThatOthersCanEnterOrALinkIsNotUsed() throws IOException {
    Path linked = Files.createDirectory(root.resolve("linked"));
    Files.createSymbolicLink(linked.resolve(shared.path().getFileName()), shared.path());
    assertThatExceptionOfType(FenceException.class).isThrownBy(() -> StateFolder.in(linked));
    Files.setPosixFilePermissions(shared.path(), PosixFilePermissions.fromString("rwxr-xr-x"));
    assertThatExceptionOfType(FenceException.class)
        .isThrownBy(() -> StateFolder.in(root))
        .withMessageContainingAll("mode 700", "FENCE_STATE_FOLDER");
  }

  @Test
  void aFolderTooLongForSocketsIsRefused() throws IOException {
    StateFolder deep = StateFolder.in(root.resolve("x".repeat(80)));
    assertThatExceptionOfType(FenceException.class)
        .isThrownBy(() -> State.open(shared, deep, reaped -> {}))
        .withMessageContaining("too long");
  }

  @Test
  void deletingCopesWithLinksLockedFoldersAndGreatDepth() throws Exception {
    Path kept = Files.writeString(root.resolve("kept"), "");
    String script =
        "ln -s \"$0\" link; mkdir locked; : > locked/f; chmod 0 locked; mkdir d;"
            + " for i in $(seq 60); do mkdir e; mv d e/$1; mv e d; done";
    ProcessBuilder child =
        new ProcessBuilder("sh", "-ec", script, root.toString(), "n".repeat(200));
    assertThat(child.directory(work.toFile()).start().waitFor()).isZero();
    Trees.delete(work);
    assertThat(work).doesNotExist();
    assertThat(kept).exists();
  }

  @Test
  void whatAKilledHostLeftOfAProbeIsRemovedByTheNextSandbox() throws IOException {
    Path programs = StateFolder.programsBeside(shared.path());
    List<Path> left = new ArrayList<>();
    for (Path file :
        List.of(
            StateFiles.newProbe(root),
            StateFiles.newProbe(programs),
            programs.resolve("0a1b2c3d4e5f"))) {
      left.add(Files.createFile(file));
    }
    for (String name : List.of("1f.new", "jna1.tmp")) {
      Path file = Files.writeString(programs.resolve(name), "half");
      left.add(Files.setLastModifiedTime(file, FileTime.fromMillis(0)));
    }
    List<Path> kept =
        List.of(
            Files.createFile(root.resolve(".fence-notes")),
            Files.writeString(StateFiles.newProbe(root), "theirs"),
            Files.writeString(programs.resolve("2f.new"), "being written"),
            Files.writeString(programs.resolve("fence-launcher-1"), "a program"));
    State.open(shared, shared, reaped -> {}).close(true);
    assertThat(left).noneMatch(Files::exists);
    assertThat(kept).allMatch(Files::exists);
  }

  @Test
  void aProbeThatAnotherSandboxRemovesIsMadeAgain() throws IOException {
    AtomicBoolean first = new AtomicBoolean(true);
    Probes.Question<Boolean> question =
        file -> {
          if (first.getAndSet(false)) {
            Probes.removeLeftovers(StateFolder.programsBeside(shared.path()), shared.uid());
          }
          return Files.exists(file);
        };
    assertThat(Probes.ask(root, question)).isTrue();
  }
}
