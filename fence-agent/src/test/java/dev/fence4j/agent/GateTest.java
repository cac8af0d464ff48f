package dev.fence4j.agent;

import static dev.fence4j.agent.Repo.NOTHING;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.fence4j.FencedProcess;
import dev.fence4j.Outcome;
import dev.fence4j.Policy;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(120)
class GateTest {
  private static final Duration LONG = Duration.ofMinutes(1);

  @AutoClose private final Repo repo = new Repo();
  private final Policy writable = Policy.builder().allowWrite(repo.one).build();

  GateTest() throws Exception {}

  private Outcome run(String script, Gate gate) throws Exception {
    return repo.run().run(writable, repo.script(repo.one, script), gate);
  }

  @Test
  void eachCommandRunsAfterTheAnswerAndUnderTheHold() throws Exception {
    Path log = Files.createFile(repo.one.resolve("log"));
    List<String> seen = new CopyOnWriteArrayList<>();
    Gate gate =
        Gate.of(
            LONG,
            () -> {
              Thread.sleep(100);
              seen.add("judged " + Files.readString(log));
              return Optional.of(() -> seen.add("released " + Files.readString(log)));
            });
    Outcome outcome =
        run(
            """
            "$FENCE_GATE" sh -c 'sleep 0.1; printf a >> log'
            echo b | "$FENCE_GATE" sh -c 'read x; printf $x >> log; exit 7'
            """,
            gate);
    assertThat(outcome.exitCode()).isEqualTo(7);
    assertThat(seen).containsExactly("judged ", "released a", "judged a", "released ab");
  }

  @Test
  void aRefusalAFailureAndATimeoutKeepItShut() throws Exception {
    AtomicInteger requests = new AtomicInteger();
    CountDownLatch lateHoldReleased = new CountDownLatch(1);
    Gate gate =
        Gate.of(
            Duration.ofMillis(300),
            () -> {
              int request = requests.incrementAndGet();
              if (request == 1) {
                return Optional.empty();
              }
              if (request == 2) {
                throw new IOException("no load figure");
              }
              try {
                Thread.sleep(LONG.toMillis());
              } catch (InterruptedException ignored) {
                // A judge that answers too late.
              }
              return Optional.of(lateHoldReleased::countDown);
            });
    Outcome outcome = run("for i in 1 2 3; do \"$FENCE_GATE\" touch ran || echo $?; done", gate);
    assertThat(outcome.stdout()).isEqualTo("125\n125\n125\n");
    assertThat(repo.one.resolve("ran")).doesNotExist();
    assertThat(repo.run().warnings()).singleElement().asString().contains("no load figure");
    lateHoldReleased.await();
  }

  @Test
  void aSecondRequestAndAWaiterThatCannotAskRefuse() throws Exception {
    Gate gate = Gate.of(LONG, () -> Optional.of(() -> {}));
    Outcome second = run("\"$FENCE_GATE\" \"$FENCE_GATE\" touch ran", gate);
    assertThat(second.exitCode()).isEqualTo(125);
    assertThat(second.stderr()).contains("outstanding");

    FencedProcess asker =
        repo.run()
            .start(NOTHING, repo.script(repo.one, "cat \"$FENCE_GATE\"; echo END; cat"), gate);
    String waiter =
        String.join("\n", asker.inputReader().lines().takeWhile(l -> !l.equals("END")).toList());
    Outcome elsewhere =
        repo.run()
            .run(
                writable,
                repo.script(repo.one, "sh -c \"$WAITER\" sh touch ran").withEnv("WAITER", waiter));
    assertThat(elsewhere.exitCode()).isEqualTo(125);
    assertThat(elsewhere.stderr()).contains("cannot ask");
    assertThat(repo.one.resolve("ran")).doesNotExist();
  }

  @Test
  void theEndOfTheLaunchReleasesTheHold() throws Exception {
    CountDownLatch released = new CountDownLatch(1);
    FencedProcess process =
        repo.run()
            .start(
                NOTHING,
                repo.script(repo.one, "\"$FENCE_GATE\" sh -c 'echo; sleep 100'"),
                Gate.of(LONG, () -> Optional.of(released::countDown)));
    assertThat(process.getInputStream().read()).isEqualTo('\n');
    assertThat(released.getCount()).isOne();
    process.destroyForcibly();
    released.await();
  }

  @Test
  void itWorksOnABackendThatMountsNothing() throws Exception {
    repo.runOn("landlock");
    Outcome outcome =
        run(
            "\"$FENCE_GATE\" echo ran; ! touch \"${FENCE_GATE%/*}/2.open\"",
            Gate.of(LONG, () -> Optional.of(() -> {})));
    assertThat(Repo.succeeded(outcome).stdout()).isEqualTo("ran\n");
  }

  @Test
  void badUseIsRefusedWhereItIsGiven() {
    assertThatIllegalArgumentException().isThrownBy(() -> Gate.of(Duration.ZERO, Optional::empty));
    Gate gate = Gate.of(LONG, Optional::empty);
    assertThatIllegalArgumentException()
        .isThrownBy(() -> repo.run().plan(NOTHING, repo.script(repo.one, "true"), gate, gate));
  }
}
