package dev.fence4j.internal.policy;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.fence4j.FenceException;
import dev.fence4j.internal.host.BuiltInDeny;
import dev.fence4j.internal.host.PersonalGit;
import dev.fence4j.internal.workspace.GitFiles;
import dev.fence4j.internal.workspace.GitFolders;
import dev.fence4j.internal.workspace.GitOverrides;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** What a clone or an earlier launch wrote costs the host a bounded amount of work. */
class GitFoldersTest {
  private Path work;

  @BeforeEach
  void layOut(@TempDir Path temporary) throws IOException {
    work = temporary.toRealPath();
    write(".git/config", "");
  }

  private void write(String name, String text) throws IOException {
    Files.createDirectories(work.resolve(name).getParent());
    Files.writeString(work.resolve(name), text);
  }

  private static String numbered(String pattern, int count) {
    return IntStream.range(0, count)
        .mapToObj(i -> pattern.replace("#", Integer.toString(i)))
        .collect(joining());
  }

  private List<Path> guarded() throws FenceException {
    return GitFolders.deniesIn(work, false, new PersonalGit(work, List.of()), new GitOverrides())
        .stream()
        .map(BuiltInDeny::path)
        .toList();
  }

  private void assertRefused(String why) {
    assertThatExceptionOfType(FenceException.class)
        .isThrownBy(this::guarded)
        .withMessageContaining(why);
  }

  @Test
  void thousandsOfSubmodulesThatAreNotCheckedOutAreNoObstacle() throws IOException {
    write(".gitmodules", numbered("[submodule \"m#\"]\npath = m#\n", 3_000));
    write("m2999/.git/config", "");
    assertThat(guarded()).contains(work.resolve("m2999/.git/hooks"));
  }

  @Test
  void theRemedyForANameThatCannotBeSpeltIsTheLocale() throws IOException {
    write(".gitmodules", "[submodule \"m\"]\npath = m\0\n");
    assertRefused("UTF-8 locale");
  }

  @Test
  void aFileIsReadWholeOrRefusedByName() throws IOException {
    String late = "\n[core]\nhooksPath = late\n";
    write(".git/config", "#".repeat(3 << 20) + late);
    assertThat(guarded()).contains(work.resolve("late"));
    write(".git/config", "#".repeat(4 << 20) + late);
    assertRefused(work.resolve(".git/config").toString());
  }

  @Test
  void manyLargeFilesAreRefused() throws IOException {
    for (int i = 0; i < 12; i++) {
      write(".git/modules/" + i + "/config", "#".repeat(3 << 20));
    }
    assertRefused("in all");
  }

  @Test
  void hundredsOfAliasesAreNoObstacle() throws IOException {
    write(".git/config", "[alias]\n" + numbered("a# = !git log a/#\n", 500) + "b = !./b\n");
    write("b", "");
    assertThat(guarded()).contains(work.resolve("./b"));
  }

  @Test
  void aLongChainOfIncludesIsRefused() throws IOException {
    write(".git/modules/planted/config", "[include]\npath = 0\n");
    for (int i = 0; i < 1_100; i++) {
      write(".git/modules/planted/" + i, "[include]\npath = " + (i + 1) + "\n");
    }
    write(".git/modules/planted/1100", "");
    assertRefused("includes");
  }

  @Test
  void aLongChainOfPointersIsRefused() throws IOException {
    write(".git/modules/planted/commondir", "../../../0");
    for (int i = 0; i < 2_100; i++) {
      write(i + "/commondir", "../" + (i + 1));
    }
    assertRefused("git folders");
  }

  @Test
  void aFloodOfSettingsIsRefused() throws IOException {
    write(".git/modules/planted/config", "[core]\n" + numbered("hooksPath = h#\n", 5_100));
    assertRefused("settings");
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void aFileThatTheKernelMakesUpIsNotRead() throws IOException {
    Path file = Path.of("/proc/self/status");
    assertThat(Files.readString(file)).isNotEmpty();
    assertThat(new GitFiles().read(file)).isEmpty();
  }

  @Test
  void anAliasReservesNoNameAndPinsNoInstalledPackage() throws IOException {
    List<Path> plain = guarded();
    write("node_modules/.bin/prettier", "");
    write(".git/config", "[alias]\na = !./gradlew check\nb = !node_modules/.bin/prettier\n");
    assertThat(guarded()).isEqualTo(plain);
  }
}
