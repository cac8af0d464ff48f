package dev.fence4j.proxy;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** Real git and ssh, to an sshd on loopback that stands for {@code allowed.test:22}. */
class GitOverSshTest {
  private static final String USER = System.getProperty("user.name");

  @RegisterExtension final Rig rig = new Rig();
  @TempDir Path home;
  private Tool tool;
  private Path repository;

  @BeforeEach
  void startSshd() throws Exception {
    String sshd = Tool.find("sshd");
    Tool.find("ssh");
    Tool.need(canLogIn(), "a user with an account and a login shell");
    tool = new Tool(home);
    repository = tool.repository("over ssh");
    tool.succeed("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", "key");
    Files.writeString(
        home.resolve("known_hosts"), "allowed.test " + Files.readString(home.resolve("key.pub")));
    if (USER.equals("root") && Files.isDirectory(Path.of("/run"))) {
      // Root's sshd needs this empty folder, which its service would otherwise have made.
      Files.createDirectories(Path.of("/run/sshd"));
    }
    int port;
    try (ServerSocketChannel free = rig.listener(1)) {
      port = free.socket().getLocalPort();
    }
    Path config =
        Files.writeString(
            home.resolve("sshd_config"),
            """
            ListenAddress 127.0.0.1:PORT
            HostKey "DIR/key"
            AuthorizedKeysFile "DIR/key.pub"
            AuthenticationMethods publickey
            SetEnv "HOME=DIR"
            PermitUserRC no
            PidFile none
            StrictModes no
            UseDNS no
            """
                .replace("PORT", Integer.toString(port))
                .replace("DIR", home.toString()));
    Path log = home.resolve("sshd.log");
    Process server = tool.start(log, sshd, "-D", "-e", "-f", config.toString());
    rig.own(() -> Tool.stop(server));
    Rig.await(() -> !server.isAlive() || Files.readString(log).contains("listening"));
    assertThat(log).content().contains("listening");
    rig.name("allowed.test", Rig.PUBLIC);
    rig.route(Rig.PUBLIC + ":22", port);
  }

  private static boolean canLogIn() throws IOException {
    return !USER.equals("?")
        && Files.readAllLines(Path.of("/etc/passwd")).stream()
            .noneMatch(line -> line.startsWith(USER + ":") && line.matches(".*/(nologin|false)"));
  }

  private void use(AllowListProxy proxy) {
    tool.env(
        "GIT_SSH_COMMAND",
        proxy.gitSshCommand()
            + " -F none -i "
            + home.resolve("key")
            + " -o IdentitiesOnly=yes -o BatchMode=yes"
            + " -o GlobalKnownHostsFile=none -o UserKnownHostsFile="
            + home.resolve("known_hosts"));
  }

  private String remote(String host) {
    return USER + "@" + host + ":" + repository;
  }

  @Test
  void cloneAndPushReachAnAllowedHostAndARefusalIsShown() throws Exception {
    use(rig.allowing("allowed.test:22"));

    tool.succeed("git", "clone", remote("allowed.test"), "clone");
    tool.succeed("git", "-C", "clone", "push", "origin", "HEAD:pushed");
    assertThat(tool.succeed("git", "-C", "origin", "log", "--format=%s", "pushed"))
        .isEqualTo("over ssh\n");
    assertThat(tool.fail("git", "ls-remote", remote("other.test")))
        .contains("Fence refused other.test:22: not on the allow list");
    assertThat(rig.dialled).containsOnly(Rig.PUBLIC + ":22");
  }

  @Test
  void aTokenAndASocketPathWithShellSyntaxBothWork() throws Exception {
    AllowListProxy proxy =
        rig.start(
            rig.proxy()
                .allowHost("allowed.test:22")
                .token("dummy")
                .unixSocket(home.resolve("a 'b' %h $(c)\"")));
    use(proxy);

    assertThat(proxy.gitSshCommand()).doesNotContain("dummy");
    assertThat(tool.fail("git", "ls-remote", remote("allowed.test"))).contains("token");
    assertThat(
            tool.env("FENCE_PROXY_TOKEN", "dummy")
                .succeed("git", "ls-remote", remote("allowed.test")))
        .contains("refs/heads/main");
  }
}
