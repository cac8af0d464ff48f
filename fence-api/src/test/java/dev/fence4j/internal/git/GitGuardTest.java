package dev.fence4j.internal.git;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence4j.Notice;
import dev.fence4j.Policy;
import dev.fence4j.internal.host.CredentialStores;
import dev.fence4j.internal.policy.PolicyResolver;
import dev.fence4j.spi.FileRules;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class GitGuardTest {
  @TempDir Path root;

  /** Pins version 1 of the record, as a host and its broker leave it. */
  @Test
  void whatACrashLeftIsDisarmedAndNamedByTheNextLaunchAlone() throws Exception {
    Path work = Files.createDirectory(root.resolve("work")).toRealPath();
    for (String name : List.of("objects", "refs", "rebase-merge")) {
      Files.createDirectories(work.resolve(".git").resolve(name));
    }
    Files.writeString(work.resolve(".git/HEAD"), "ref: refs/heads/main\n");
    Path todo =
        Files.writeString(work.resolve(".git/rebase-merge/git-rebase-todo"), "break\nexec x\n");
    Files.writeString(
        Files.createDirectories(root.resolve("dead/1")).resolve("git-record"),
        String.join(
            "\0", "fence-git 1", "R" + work, "W" + work, "B", "S0", "F" + todo.getParent(), ""));

    GitGuard.Shared shared = new GitGuard.Shared(Map.of("HOME", root.toString()));
    shared.reap(root.resolve("dead"));

    assertThat(todo).hasContent("break\n");
    assertThat(noticesOfALaunch(shared, work, "first"))
        .extracting(Notice::path)
        .containsExactly(todo);
    assertThat(noticesOfALaunch(shared, work, "second")).isEmpty();
  }

  @Test
  void aRecordWithZerosAndGarbledEntriesIsStillRead() throws Exception {
    Path file =
        Files.writeString(
            root.resolve("git-record"),
            String.join(
                "\0", "fence-git 1", "R/work", "Rx", "W", "Fx", "Ta\n=", "Sx", "S0", "", ""));
    GitRecord record = GitRecord.read(file).orElseThrow();

    assertThat(record.rules().roots()).containsExactly(Path.of("/work"));
    assertThat(record.listsChanges()).isFalse();
    assertThat(record.all(GitRecord.TEXT)).isEmpty();
  }

  private List<Notice> noticesOfALaunch(GitGuard.Shared shared, Path work, String name)
      throws Exception {
    Policy policy = Policy.builder().workspace(work).build();
    FileRules files =
        new PolicyResolver(policy, new CredentialStores(Map.of("HOME", root.toString()))).finish();
    GitGuard guard =
        GitGuard.begin(shared, files, Files.createDirectory(root.resolve(name)), Judging.BY_BROKER);
    guard.finish(Optional::empty);
    return guard.takeNotices(List.of());
  }
}
