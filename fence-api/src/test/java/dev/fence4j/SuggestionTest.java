package dev.fence4j;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.fence4j.Event.Source;
import dev.fence4j.spi.Observer;
import dev.fence4j.spi.WrapRequest;
import dev.fence4j.spi.Wrapping;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** How a monitored run's events are counted and folded, given a backend that reports them. */
class SuggestionTest {
  private final List<Event> heard = new ArrayList<>();
  private Path root;

  @BeforeEach
  void makeHome(@TempDir Path folder) throws IOException {
    root = folder.toRealPath();
    Files.createDirectory(root.resolve("home"));
  }

  private Outcome run(Policy.Builder policy, Consumer<Observer> reports) throws Exception {
    StandIn reporting =
        new StandIn() {
          @Override
          public boolean enforces() {
            return false;
          }

          @Override
          public Wrapping wrap(WrapRequest request) {
            return Wrapping.builder(List.of("/bin/sh", "-c", ":"))
                .companion(
                    observer -> {
                      observer.watching(Watching.ON);
                      return () -> reports.accept(observer);
                    })
                .build();
          }
        };
    try (Sandbox sandbox =
        Sandbox.builder()
            .backend(reporting)
            .listener(heard::add)
            .hostEnvironment(Map.of("HOME", root.resolve("home").toString()))
            .build()) {
      return sandbox.run(policy.build(), Command.of("build"));
    }
  }

  private static Policy.Builder monitor() {
    return Policy.builder().mode(Mode.MONITOR);
  }

  private static Event beyond(String operation, Object target, Source source) {
    return Event.builder(operation, target.toString(), source)
        .verdict(Event.Verdict.WOULD_REFUSE)
        .build();
  }

  /** Makes each file, and reports it as written. */
  private Suggestion afterWriting(Policy.Builder policy, String... names) throws Exception {
    for (String name : names) {
      Files.createDirectories(root.resolve(name).getParent());
      Files.writeString(root.resolve(name), "");
    }
    return run(
            policy,
            to ->
                List.of(names)
                    .forEach(n -> to.event(beyond("write", root.resolve(n), Source.KERNEL))))
        .suggestion();
  }

  private List<String> grants(Suggestion suggestion) {
    return suggestion.policy().pathRules().stream()
        .filter(rule -> rule.kind().isGrant())
        .map(rule -> root.relativize(rule.path()).toString())
        .toList();
  }

  @Test
  void filesFoldIntoTheirOutermostFoldersAndCrowdsIntoTheirParent() throws Exception {
    Suggestion suggestion =
        afterWriting(
            monitor(),
            "p/a",
            "p/sub/b",
            "p-2/c",
            "few/1/x",
            "few/2/x",
            "many/1/x",
            "many/2/x",
            "many/3/x",
            "many/4/x");
    assertThat(grants(suggestion)).containsExactly("few/1", "few/2", "many", "p", "p-2");
    assertThat(suggestion.policy().mode()).isEqualTo(Mode.ENFORCE);
    assertThat(suggestion.flagged()).isEmpty();
  }

  @Test
  void noGrantCoversACredentialStoreADenyOrAStartUpFile() throws Exception {
    Suggestion suggestion =
        afterWriting(
            monitor().denyWrite(root.resolve("denied")),
            "home/notes",
            "home/.config/a/x",
            "home/.config/b/x",
            "home/.config/c/x",
            "home/.config/d/x",
            "home/.aws/keys",
            "home/.zshrc",
            "denied/x");
    assertThat(grants(suggestion))
        .containsExactly(
            "home/.config/a", "home/.config/b", "home/.config/c", "home/.config/d", "home/notes");
    assertThat(suggestion.flagged())
        .map(line -> line.replace(root + "/", ""))
        .containsExactly(
            "write denied/x: denied by the policy",
            "write home/.aws/keys: credential store",
            "write home/.zshrc: it is a start-up file, which runs outside the sandbox");
  }

  @Test
  void aRepositoryIsAWorkspaceAndWhatThatProtectsIsFlagged() throws Exception {
    Files.createDirectories(root.resolve("a/.git"));
    Files.createDirectories(root.resolve("b/.git"));
    Suggestion suggestion =
        afterWriting(
            monitor(),
            "a/.git/config",
            "a/.git/hooks/pre-push.sample",
            "b/file",
            "b/.vscode/x",
            "b/.git/hooks/x");
    assertThat(suggestion.policy().workspaces())
        .containsExactly(root.resolve("a"), root.resolve("b"));
    assertThat(grants(suggestion)).isEmpty();
    assertThat(suggestion.flagged())
        .map(line -> line.replace(root + "/", "").replaceFirst(":.*", ""))
        .containsExactly("write b/.git/hooks/x", "write b/.vscode/x");
  }

  @Test
  void aToolchainTakesThePlaceOfThePersonsCaches() throws Exception {
    Suggestion suggestion =
        afterWriting(monitor(), "home/.m2/repository/a", "out/b", "lib/__pycache__/c.pyc");
    assertThat(grants(suggestion)).containsExactly("home/.m2/repository", "out");
    assertThat(suggestion.toolchains()).containsExactly("maven");
    assertThat(suggestion.policyWithToolchains().pathRules())
        .map(PathRule::path)
        .containsExactly(root.resolve("out"));
  }

  @Test
  void aRegistryThatAToolFellBackToIsNotLearned() throws Exception {
    Files.writeString(root.resolve("home/.npmrc"), "registry=https://ours.test/");
    Consumer<Observer> reports =
        to -> to.event(beyond(Event.CONNECT, "npm.public.test:443", Source.PROXY));
    assertThat(run(monitor(), reports).suggestion().policy().allowedHosts()).hasSize(1);
    Suggestion suggestion = run(monitor().privateHome(), reports).suggestion();
    assertThat(suggestion.policy().allowedHosts()).isEmpty();
    assertThat(suggestion.toolchains()).containsExactly("npm");
  }

  @Test
  void onlyAHostThatARuleCouldOpenIsAllowed() throws Exception {
    Suggestion suggestion =
        run(
                monitor().denyHost("denied.test"),
                to -> {
                  to.event(beyond(Event.CONNECT, "a.test:443", Source.PROXY));
                  to.event(beyond(Event.CONNECT, "127.0.0.1:5432", Source.KERNEL));
                  to.event(beyond(Event.CONNECT, "denied.test:443", Source.PROXY));
                  to.event(beyond(Event.CONNECT, "192.0.2.7:22", Source.KERNEL));
                  to.event(beyond(Event.SOCKET, "/run/\033[2Jbus", Source.KERNEL));
                })
            .suggestion();
    assertThat(suggestion.policy().allowedHosts())
        .map(Object::toString)
        .containsExactly("a.test:443", "127.0.0.1:5432");
    assertThat(suggestion.flagged()).hasSize(3).noneMatch(line -> line.contains("\033"));
  }

  @Test
  void repeatsAreCountedAndHeardOnce() throws Exception {
    Event event = beyond(Event.WRITE, "/x", Source.KERNEL);
    Outcome outcome = run(monitor(), to -> List.of(event, event, event).forEach(to::event));
    assertThat(outcome.activity()).singleElement().returns(3L, Event::count);
    assertThat(heard).hasSize(1);
  }

  @Test
  void aFloodOverflowsTheListAndNotTheSuggestion() throws Exception {
    Files.createDirectories(root.resolve("modules/deep"));
    Files.createDirectory(root.resolve("last"));
    Outcome outcome =
        run(
            monitor(),
            to -> {
              for (int i = 0; i < 30_000; i++) {
                to.event(beyond(Event.WRITE, root + "/modules/deep/" + i, Source.KERNEL));
              }
              to.event(beyond(Event.WRITE, root + "/last/x", Source.KERNEL));
            });
    assertThat(outcome.activity()).hasSize(20_000);
    assertThat(outcome.activityTruncated()).isTrue();
    assertThat(grants(outcome.suggestion())).containsExactly("last", "modules/deep");
    assertThat(outcome.suggestion().complete()).isTrue();
  }

  @Test
  void aFloodHidesNoCredentialStore() throws Exception {
    Files.createDirectory(root.resolve("modules"));
    Files.createFile(root.resolve("home/notes"));
    Suggestion suggestion =
        run(
                monitor(),
                to -> {
                  for (int i = 0; i < 3_000; i++) {
                    to.event(beyond(Event.WRITE, root + "/modules/" + i, Source.KERNEL));
                  }
                  for (String name :
                      List.of("notes", ".netrc", ".config", ".config/gh/hosts.yml")) {
                    to.event(beyond(Event.WRITE, root + "/home/" + name, Source.KERNEL));
                  }
                })
            .suggestion();
    assertThat(grants(suggestion)).containsExactly("home/notes", "modules");
    assertThat(suggestion.flagged())
        .map(line -> line.replace(root + "/", ""))
        .contains(
            "write home/.netrc: credential store",
            "write home/.config/gh/hosts.yml: credential store");
  }

  @Test
  void itSaysWhenAccessesWentUnseenAndRefusesToGuessFromEnforce() throws Exception {
    assertThat(run(monitor(), to -> to.watching(Watching.partial("lost"))).suggestion().complete())
        .isFalse();
    Outcome enforced = run(Policy.builder(), to -> {});
    assertThatIllegalStateException().isThrownBy(enforced::suggestion);
  }
}
