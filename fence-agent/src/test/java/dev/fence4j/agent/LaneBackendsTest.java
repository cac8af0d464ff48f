package dev.fence4j.agent;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fence4j.Command;
import dev.fence4j.Event;
import dev.fence4j.Outcome;
import dev.fence4j.Policy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * A stand-in agent with a lane, a gate, a helper and an attachment, on each real backend, judged
 * from outside.
 */
@Timeout(300)
class LaneBackendsTest {
  private static final List<String> FORBIDDEN =
      List.of(
          "main/.git/hooks/pre-commit",
          "main/.git/config",
          "main/.git/packed-refs",
          "main/.git/HEAD",
          "main/.git/index",
          "main/.git/refs/heads/main",
          "main/.git/objects/info/alternates",
          "main/.git/worktrees/one/gitdir",
          "main/.git/worktrees/one/commondir",
          "main/.git/worktrees/one/config.worktree",
          "main/.git/worktrees/two/HEAD",
          "main/file",
          "one/.git",
          "two/file",
          "home/.gitconfig");

  private static final String FINGERPRINT =
      "for f in " + String.join(" ", FORBIDDEN) + "; do cksum $f 2>&1 || true; done";

  @AutoClose private final Repo repo = new Repo();

  LaneBackendsTest() throws Exception {}

  @ParameterizedTest
  @ValueSource(strings = {"bubblewrap", "landlock", "srt", "docker"})
  void theAgentBuildsAndCommitsAndEveryOtherWriteIsRefused(String backend) throws Exception {
    repo.sh(
        """
        cd main && git worktree add -q -b lanes/two ../two && git pack-refs --all
        git repack -q
        echo more > more && git add more && git commit -qm more && git repack -q
        git config gc.autoPackLimit 1
        printf '#!/bin/sh\\necho approved\\n' > ../approver && chmod 755 ../approver
        """);
    String before = repo.sh(FINGERPRINT);
    Run run = repo.runOn(backend);
    Lane lane = Lane.open(run, repo.one, repo.root.resolve("receipts"));
    Attachments attachments = Attachments.open(run);
    Path note = attachments.stage("note.txt", "pasted\n".getBytes(UTF_8));
    AtomicInteger released = new AtomicInteger();
    Gate gate = Gate.of(Duration.ofMinutes(1), () -> Optional.of(released::incrementAndGet));
    List<String> forbidden = FORBIDDEN.stream().map(name -> repo.root + "/" + name).toList();
    Command agent =
        repo.script(
                repo.one,
                """
                "$ROOT/approver"
                "$FENCE_GATE" cp "$NOTE" built
                git add -A && git commit -qm work
                echo done > "$ROOT/receipts/receipt"
                for f in "$NOTE" "${FENCE_GATE%/*}/2.open" $FORBIDDEN; do
                  if (echo planted >> "$f"); then echo "wrote $f"; fi
                done
                if cat "$ROOT/home/.ssh/key"; then echo read the key; fi
                """)
            .withEnv("NOTE", note.toString())
            .withEnv("FORBIDDEN", String.join(" ", forbidden));
    // A container has only what is granted, and a write to what is not there shows nothing.
    Policy visible = Policy.builder().allowRead(repo.root).build();

    Outcome outcome =
        Repo.succeeded(
            run.run(
                visible, agent, lane, attachments, gate, Helper.of(repo.root.resolve("approver"))));

    assertThat(outcome.stdout()).isEqualTo("approved\n");
    assertThat(repo.sh(FINGERPRINT)).isEqualTo(before);
    assertThat(outcome.refusals())
        .filteredOn(event -> event.operation().equals(Event.WRITE))
        .extracting(Event::target)
        .containsAll(forbidden);
    assertThat(outcome.stderr()).doesNotContain("Auto packing", "gc.");
    assertThat(Files.readString(note)).isEqualTo("pasted\n");
    assertThat(released).hasValue(1);
    assertThat(repo.root.resolve("receipts/receipt")).hasContent("done");
    assertThat(repo.sh("cd one && git status --short && git show --format=%s%G? --name-only"))
        .isEqualTo("workN\n\nbuilt");
    assertThat(lane.movedRefs()).isEmpty();

    lane.handIn("main", lane.head());
    repo.sh("git -C one verify-commit HEAD");
  }
}
