package dev.fence4j.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.fence4j.Command;
import dev.fence4j.CommandListener;
import dev.fence4j.Event;
import dev.fence4j.FenceException;
import dev.fence4j.Guarantee;
import dev.fence4j.Outcome;
import dev.fence4j.Output;
import dev.fence4j.Plan;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import dev.fence4j.Session;
import dev.fence4j.spi.Access;
import dev.fence4j.spi.WrapRequest;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FakeFenceTest {
  @TempDir Path work;

  private Policy policy() throws IOException {
    return Policy.builder().workspace(work.toRealPath()).allowHost("allowed.test").build();
  }

  private Command touch() {
    return Command.of("sh", "-c", "echo \"$GIVEN\" > ran; echo out; exit 4")
        .withDirectory(work)
        .withEnv("GIVEN", "yes");
  }

  private Outcome run(FakeFence fake) throws Exception {
    try (Sandbox sandbox = Sandbox.builder().backend(fake).build()) {
      return sandbox.run(policy(), touch());
    }
  }

  @Test
  void answersAsScriptedWithoutRunningTheCommand() throws Exception {
    Outcome outcome =
        run(FakeFence.builder().exitCode(9).stdout("it's $HOME\n").stderr("oh").build());
    assertThat(outcome.exitCode()).isEqualTo(9);
    assertThat(outcome.stdout()).isEqualTo("it's $HOME\n");
    assertThat(outcome.stderr()).isEqualTo("oh");
    assertThat(outcome.refusals()).isEmpty();
    assertThat(outcome.plan().enforced()).isFalse();
    assertThat(work).isEmptyDirectory();
  }

  @Test
  void runsTheCommandOnlyWhenToldTo() throws Exception {
    Outcome outcome = run(FakeFence.builder().runCommands().build());
    assertThat(outcome.exitCode()).isEqualTo(4);
    assertThat(outcome.stdout()).isEqualTo("out\n");
    assertThat(outcome.plan().enforced()).isFalse();
    assertThat(work.resolve("ran")).hasContent("yes");
  }

  @Test
  void scriptedRefusalsReachTheOutcomeAndTheListener() throws Exception {
    FakeFence fake =
        FakeFence.builder()
            .refusal(Event.builder(Event.CONNECT, "unlisted.test:443", Event.Source.PROXY).build())
            .refusal(Event.builder(Event.WRITE, "/a\nb", Event.Source.KERNEL).program("cp").build())
            .build();
    BlockingQueue<Event> heard = new LinkedBlockingQueue<>();
    try (Sandbox sandbox = Sandbox.builder().backend(fake).listener(heard::add).build()) {
      assertThat(sandbox.run(policy(), touch()).refusals())
          .extracting(Event::target, Event::source)
          .containsExactly(
              tuple("unlisted.test:443", Event.Source.PROXY), tuple("/a\nb", Event.Source.KERNEL));
      assertThat(heard.poll(60, TimeUnit.SECONDS).target()).isEqualTo("unlisted.test:443");
    }
  }

  @Test
  void recordsLaunchesAndNotPlans() throws Exception {
    FakeFence fake = FakeFence.builder().build();
    try (Sandbox sandbox = Sandbox.builder().backend(fake).build()) {
      sandbox.plan(policy(), Command.of("planned"));
      sandbox.run(policy(), touch());
      sandbox.wrap(policy(), Command.of("wrapped")).close();
    }
    assertThat(fake.launches())
        .extracting(WrapRequest::argv)
        .containsExactly(touch().argv(), List.of("wrapped"));
    WrapRequest first = fake.launches().get(0);
    assertThat(first.environment()).containsEntry("GIVEN", "yes");
    assertThat(first.files().access(work.toRealPath().resolve("file"))).isEqualTo(Access.WRITE);
    assertThat(first.files().access(work.toRealPath().resolve(".mcp.json"))).isEqualTo(Access.READ);
  }

  @Test
  void lacksAGuaranteeWhenToldTo() {
    FakeFence fake = FakeFence.builder().without(Guarantee.NESTED_DENY).build();
    assertThatExceptionOfType(FenceException.class)
        .isThrownBy(() -> run(fake))
        .withMessageContainingAll(FenceException.GUARANTEE_MISSING, "nested-deny");
    assertThat(fake.launches()).isEmpty();
  }

  @Test
  void isUnavailableWhenToldTo() {
    FakeFence fake = FakeFence.builder().runCommands().unavailable("Not here.", "Get it.").build();
    assertThatExceptionOfType(FenceException.class)
        .isThrownBy(() -> run(fake))
        .extracting(FenceException::code, FenceException::problem, FenceException::remedy)
        .containsExactly(FenceException.BACKEND_MISSING, "Not here.", "Get it.");
    assertThat(work).isEmptyDirectory();
  }

  @Test
  void refusesAScriptThatItCouldNotFollow() {
    assertThrows(IllegalArgumentException.class, () -> FakeFence.builder().exitCode(256));
    assertThrows(IllegalStateException.class, FakeFence.builder().runCommands().stdout("x")::build);
  }

  @Test
  void recordsSessionsAndTheirCommands() throws Exception {
    FakeFence fake = FakeFence.builder().stdout("said").without(Guarantee.PUBLISHED_PORTS).build();
    try (Sandbox sandbox = Sandbox.builder().backend(fake).build();
        Session session = sandbox.openSession(policy())) {
      assertThat(session.run(touch()).stdout()).isEqualTo("said");
      session.allowHost("later.test");
      session.run(Command.of("second"));
      assertThatThrownBy(() -> session.publish(8080)).hasMessageContaining("published-ports");
    }
    assertThat(fake.sessions()).hasSize(1);
    assertThat(fake.launches())
        .map(WrapRequest::allowedHosts)
        .containsExactly(List.of("allowed.test"), List.of("allowed.test", "later.test"));
    assertThat(fake.launches())
        .map(WrapRequest::temporaryFolder)
        .containsOnly(fake.sessions().get(0).temporaryFolder());
  }

  @Test
  void aSingleLaunchsListenerHearsItsStartEventsAndEnd() throws Exception {
    Event refusal = Event.builder(Event.WRITE, "/closed", Event.Source.OUTPUT).build();
    BlockingQueue<String> heard = new LinkedBlockingQueue<>();
    CommandListener listener =
        new CommandListener() {
          @Override
          public void started(Plan plan) {
            heard.add("started");
          }

          @Override
          public void event(Event event) {
            heard.add(event.target());
          }

          @Override
          public void ended(Plan plan, Optional<Outcome> outcome) {
            heard.add(outcome.orElseThrow().stdout());
          }
        };
    ByteArrayOutputStream streamed = new ByteArrayOutputStream();
    try (Sandbox sandbox =
        Sandbox.builder()
            .backend(FakeFence.builder().stdout("out").refusal(refusal).build())
            .build()) {
      sandbox.run(policy(), touch().withListener(listener).withStdout(Output.tee(streamed)));
    }
    assertThat(List.of(heard.take(), heard.take(), heard.take()))
        .containsExactly("started", "/closed", "out");
    assertThat(streamed.toString(UTF_8)).isEqualTo("out");
  }
}
