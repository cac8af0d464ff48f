package dev.fence4j.agent;

import static dev.fence4j.agent.Person.SECRET;
import static dev.fence4j.agent.Person.succeeded;
import static dev.fence4j.agent.Person.write;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fence4j.Advice;
import dev.fence4j.Advice.Allowance;
import dev.fence4j.Command;
import dev.fence4j.FencedProcess;
import dev.fence4j.Outcome;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import dev.fence4j.Session;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledIfSystemProperty;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A real tool fails, and then succeeds with what the advice offered. */
@DisabledIfSystemProperty(named = "fence.lane", matches = "root")
class RealAdviceTest {
  @RegisterExtension final Person person = new Person();
  @AutoClose final LoopbackRegistry registry = new LoopbackRegistry();

  RealAdviceTest() throws IOException {}

  private static Allowance only(List<Advice> advice) {
    assertThat(advice).hasSize(1);
    return advice.get(0).allowance().orElseThrow();
  }

  @ParameterizedTest
  @ValueSource(strings = {"bubblewrap", "landlock"})
  void npmIsOfferedItsToolchainAndNotTheRegistryThatItFellBackTo(String backend) throws Exception {
    person.usesBackend(backend);
    person.uses("npm", "");
    new Packages(registry, person.root).npm("cold", registry.url());
    person.has(
        ".npmrc", "registry=%s/\naudit=false\n_token=%s\n".formatted(registry.url(), SECRET));
    write(
        person.project.resolve("package.json"),
        "{\"dependencies\": {\"cold\": \"1.0.0\"}, \"scripts\": {\"test\": \"true\"}}");
    // This stands for npm's default, so that no real registry is ever asked for.
    Path global =
        write(
            person.root.resolve("npmrc"), "registry=http://registry.public.test/\nfetch-retries=0");
    Command install =
        person.command("npm", "install").withEnv("npm_config_globalconfig", global.toString());
    Policy closed = person.policy().build();
    try (Sandbox sandbox = person.fenced();
        Run run = Run.open(sandbox)) {
      Outcome tests = succeeded(sandbox.run(closed, install.withArgv(List.of("npm", "test"))));
      assertThat(tests.advice()).isEmpty();
      assertThat(tests.harmlessRefusals()).isNotEmpty().isEqualTo(tests.refusals());

      List<Advice> advice = sandbox.run(closed, install).advice();
      assertThat(only(advice).kind()).isEqualTo(Allowance.TOOLCHAIN);
      assertThat(advice.get(0).toJson()).contains("registry.public.test").doesNotContain(SECRET);

      Toolchain offered = Toolchain.named(only(advice).value());
      Outcome built = succeeded(run.run(registry.reachable(person.policy()), install, offered));
      assertThat(built.advice()).isEmpty();
      assertThat(person.project.resolve("node_modules/cold")).exists();
    }
  }

  @Test
  void aCommitIsOfferedAWorkspaceInWhichHooksStayClosed() throws Exception {
    person.has(".gitconfig", "[user]\nname = A\nemail = a@example.org\n");
    Command commit = person.shell("git commit -q --allow-empty -m first");
    Policy none = Policy.builder().build();
    try (Sandbox sandbox = person.fenced()) {
      Repo.need(sandbox.run(none, person.shell("command -v git")).exitCode() == 0, "git");
      succeeded(sandbox.run(person.policy().build(), person.shell("git init -q")));
      Policy offered = only(sandbox.run(none, commit).advice()).applyTo(none);
      assertThat(offered.workspaces()).containsExactly(person.project);
      assertThat(succeeded(sandbox.run(offered, commit)).advice()).isEmpty();
      assertThat(sandbox.run(offered, person.shell(": > .git/hooks/pre-commit")).advice())
          .singleElement()
          .matches(advice -> advice.allowance().isEmpty());
    }
  }

  @Test
  void aSessionAdvisesOnRunningAndBackgroundCommands() throws Exception {
    person.uses("curl", "");
    registry.put("file", "served");
    Path out = Files.createDirectory(person.root.resolve("out"));
    try (Sandbox sandbox = person.fenced();
        Session session = sandbox.openSession(registry.reachable(person.policy()))) {
      Command fetch = person.command("curl", "-fsS", registry.url() + "/file");
      assertThat(session.allowHost(only(session.run(fetch).advice()).value())).isTrue();
      assertThat(session.run(fetch).stdout()).isEqualTo("served");

      FencedProcess running = session.start(person.shell("touch ../out/a || echo; read line"));
      assertThat(running.getInputStream().read()).isEqualTo('\n');
      assertThat(only(running.advice()).value()).isEqualTo(out.toString());
      running.destroyForcibly().waitFor();

      assertThat(session.advice()).isEmpty();
      String later = "mkfifo go done; (cat go; touch ~/.bashrc || :; : > done) >/dev/null 2>&1 &";
      succeeded(session.run(person.shell(later)));
      succeeded(session.run(person.shell(": > go; cat done")));
      assertThat(session.advice()).singleElement().asString().contains("start-up file");
    }
  }
}
