package dev.fence4j.tool;

import static dev.fence4j.tool.Project.call;
import static dev.fence4j.tool.Project.shell;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import dev.fence4j.Policy;
import dev.fence4j.agent.Toolchain;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

@Timeout(120)
@ParameterizedClass
@ValueSource(strings = {"bubblewrap", "landlock"})
class ToolchainsTest {
  @AutoClose private final Project project;

  ToolchainsTest(String backend) throws IOException {
    project = new Project(backend);
  }

  @Test
  void aBuildFileThatAppearsLaterGetsItsToolchainInTheSameSession() throws Exception {
    Path cached = project.home.resolve(".m2/repository/org/example/cached.jar");
    Files.createDirectories(cached.getParent());
    Files.writeString(cached, "cached");
    AgentTools tools = project.open(project.builder().toolchains(List.of(Toolchain.MAVEN)));
    call(tools, "shell", "command", "sleep 600", "background", true);
    assertThat(shell(tools, "echo ${MAVEN_USER_HOME-unset}; mkdir app; touch app/pom.xml"))
        .isEqualTo("exit code 0\nunset\n");
    String use =
        "cd $MAVEN_USER_HOME; ls settings.xml; mkdir repository; cat"
            + " ../warm/org/example/cached.jar; cd - >/dev/null";
    assertThat(shell(tools, use)).isEqualTo("exit code 0\nsettings.xml\ncached");
    assertThat(shell(tools, "echo planted > " + cached)).startsWith("exit code 1");
    assertThat(cached).hasContent("cached");
    assertThat(call(tools, "job", "id", 1)).startsWith("job 1 is running");
  }

  @Test
  void aToolchainThatAScriptTurnsOutToNeedIsSetUpOnAdvice() throws Exception {
    Project.needProgram("npm");
    Files.writeString(project.home.resolve(".npmrc"), "registry=http://own.test/\n");
    Files.writeString(
        project.work.resolve("build"), "npm view left --fetch-retries=0 --logs-max=0\n");
    AgentTools tools = project.open(project.builder().toolchains(List.of(Toolchain.NPM)));
    assertThat(shell(tools, "sh build"))
        .contains("The npm toolchain has now been added")
        .doesNotContain("own.test");
    assertThat(shell(tools, "sh build"))
        .contains("allow the host own.test:80")
        .doesNotContain("npm toolchain");
    assertThat(shell(tools, "npm install left --fetch-retries=0"))
        .contains("allow the host own.test:80")
        .doesNotContain("npm toolchain");
  }

  @Test
  void aGradleScriptWithALoginIsLeftOut() throws Exception {
    Path scripts = Files.createDirectories(project.home.resolve(".gradle/init.d"));
    Files.writeString(
        scripts.resolve("login.gradle"),
        "def p = '%s'\ncredentials { password p }".formatted(Project.SECRET));
    Files.writeString(scripts.resolve("plain.gradle"), "println 'plain'");
    AgentTools tools = project.open(project.builder().toolchains(List.of(Toolchain.GRADLE)));
    assertThat(
            shell(
                tools,
                ": gradle; cat $GRADLE_USER_HOME/init.d/* " + scripts.resolve("login.gradle")))
        .contains("println 'plain'")
        .doesNotContain(Project.SECRET);
  }

  @Test
  void mavenKeepsItsSettingsWhenTheModelSetsItsOptions() throws Exception {
    Project.needProgram("mvn");
    Files.writeString(
        Files.createDirectory(project.home.resolve(".m2")).resolve("settings.xml"),
        "<settings><mirrors><mirror><id>own</id><mirrorOf>*</mirrorOf><url>https://mirror.test/</url></mirror></mirrors></settings>");
    AgentTools tools = project.open(project.builder().toolchains(List.of(Toolchain.MAVEN)));
    assertThat(
            shell(tools, "MAVEN_OPTS=-XX:TieredStopAtLevel=1 mvn -B -o org.example:missing:1:goal"))
        .contains("https://mirror.test/")
        .doesNotContain("Picked up");
  }

  @Test
  void aCacheThatThePolicyDeniesStaysHidden() throws Exception {
    Path cached = Files.createDirectories(project.home.resolve(".m2/repository")).resolve("cached");
    Files.writeString(cached, Project.SECRET);
    Policy policy = project.policy().denyRead(project.home.resolve(".m2")).build();
    AgentTools tools =
        project.open(AgentTools.builder(policy).toolchains(List.of(Toolchain.MAVEN)));
    assertThat(shell(tools, ": mvn; cat " + cached))
        .startsWith("exit code 1")
        .doesNotContain(Project.SECRET);
  }

  @Test
  void aBuildNeedsOnlyItsRegistrysHostAndTheModelCannotOpenThat() throws Exception {
    Project.needProgram("npm");
    List<String> requests = new CopyOnWriteArrayList<>();
    HttpServer registry = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
    registry.createContext(
        "/",
        exchange -> {
          requests.add(
              exchange.getRequestURI().getPath()
                  + " "
                  + exchange.getRequestHeaders().getFirst("Authorization"));
          byte[] answer =
              "{\"name\": \"left\", \"dist-tags\": {\"latest\": \"1.2.3\"}, \"versions\": {\"1.2.3\": {\"name\": \"left\", \"version\": \"1.2.3\"}}}"
                  .getBytes(UTF_8);
          exchange.sendResponseHeaders(200, answer.length);
          exchange.getResponseBody().write(answer);
          exchange.close();
        });
    registry.start();
    try {
      String host = "127.0.0.1:" + registry.getAddress().getPort();
      Files.writeString(
          project.home.resolve(".npmrc"),
          "registry=http://%s/\n//%s/:_authToken=%s\nfetch-retries=0\n"
              .formatted(host, host, Project.SECRET));
      AgentTools tools = project.open(AgentTools.builder(project.policy().build()));
      String build = "echo '{}' > package.json && npm view left version";
      assertThat(shell(tools, build)).startsWith("exit code 1");
      assertThat(requests).isEmpty();
      tools.session().allowHost(host);
      assertThat(shell(tools, build)).isEqualTo("exit code 0\n1.2.3\n");
      assertThat(requests).containsOnly("/left null");
    } finally {
      registry.stop(0);
    }
  }
}
