package dev.fence4j.internal.policy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.fence4j.FenceException;
import dev.fence4j.Guarantee;
import dev.fence4j.PathRule;
import dev.fence4j.Policy;
import dev.fence4j.internal.host.CredentialStores;
import dev.fence4j.internal.host.PlaceholderMark;
import dev.fence4j.internal.policy.ResolvedFiles.Protected;
import dev.fence4j.spi.Access;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PolicyResolverTest {
  private Path root;
  private Path work;
  private Path home;

  @BeforeEach
  void layOut(@TempDir Path temporary) throws IOException {
    root = temporary.toRealPath();
    work = Files.createDirectory(root.resolve("work"));
    home = root.resolve("home");
    write("home/.ssh/known_hosts", "");
  }

  private Path write(String name, String text) throws IOException {
    Files.createDirectories(root.resolve(name).getParent());
    return Files.writeString(root.resolve(name), text);
  }

  private ResolvedFiles resolve(Policy.Builder policy) throws FenceException {
    Map<String, String> host = Map.of("HOME", home.toString(), "XDG_CONFIG_HOME", root + "/config");
    return new PolicyResolver(policy.build(), new CredentialStores(host)).finish();
  }

  private void assertRefused(Policy.Builder policy, Object... named) {
    assertThatExceptionOfType(FenceException.class)
        .isThrownBy(() -> resolve(policy))
        .satisfies(e -> assertThat(e.code()).isEqualTo(FenceException.BAD_PATH))
        .satisfies(
            e -> assertThat(named).allMatch(name -> e.getMessage().contains(name.toString())));
  }

  @Test
  void storesAreFoundUnderBothHomesAndOpenOnlyToTheirOwnGrant() throws Exception {
    ResolvedFiles wide = resolve(Policy.builder().allowWrite(home).allowRead(root));
    assertThat(wide.access(home.resolve("notes"))).isEqualTo(Access.WRITE);
    assertThat(
            List.of(
                home.resolve(".ssh/id"),
                root.resolve("config/gh/hosts.yml"),
                Path.of(System.getProperty("user.home")).toRealPath().resolve(".pgpass")))
        .allMatch(path -> wide.access(path) == Access.NONE);

    ResolvedFiles named =
        resolve(Policy.builder().allowWrite(home).allowRead(home.resolve(".ssh")));
    assertThat(named.access(home.resolve(".ssh/id"))).isEqualTo(Access.READ);
    assertThat(named.warnings()).anyMatch(warning -> warning.contains("opens a credential store"));
  }

  @Test
  void aWriteGrantMustExistAndBeReal() throws Exception {
    Path link = Files.createSymbolicLink(root.resolve("link"), Path.of("work"));
    assertRefused(Policy.builder().allowWrite(root.resolve("wrok")), "wrok");
    assertRefused(Policy.builder().allowWrite(link), link, "real path \"" + work);
    assertRefused(Policy.builder().workspace(link.resolve("../work")), link);
    assertRefused(Policy.builder().workspace(write("file", "")), "not a folder");
    assertThat(resolve(Policy.builder().allowWrite(home.resolve("../work/."))).access(work))
        .isEqualTo(Access.WRITE);
  }

  @Test
  void aPlantedLinkDoesNotTurnAReadGrantIntoAnother() throws Exception {
    Path toStore = Files.createSymbolicLink(root.resolve("docs"), home.resolve(".ssh"));
    Path toHome = Files.createSymbolicLink(work.resolve("docs"), home);
    assertRefused(Policy.builder().allowRead(toStore), toStore);
    assertRefused(Policy.builder().allowWrite(work).denyRead(root).allowRead(toHome), toHome);
    assertRefused(Policy.builder().allowWrite(work).confineReads().allowRead(toHome), toHome);
    assertThat(resolve(Policy.builder().confineReads().allowRead(toHome)).links())
        .containsEntry(toHome, home);
  }

  @Test
  void aDenyCoversTheLinkItsTargetAndWhateverIsInTheWay() throws Exception {
    Path dangling = Files.createSymbolicLink(work.resolve("dangling"), Path.of("sub/target"));
    Path loop = Files.createSymbolicLink(work.resolve("loop"), Path.of("loop"));
    Path file = write("work/file", "");
    ResolvedFiles files =
        resolve(
            Policy.builder()
                .allowWrite(work)
                .denyWrite(dangling)
                .denyWrite(loop)
                .denyRead(file.resolve("x")));
    assertThat(files.pinnedLinks()).containsExactlyInAnyOrder(dangling, loop);
    assertThat(files.pins()).containsExactlyInAnyOrder(work.resolve("sub"), file);
    assertThat(files.protectedPaths())
        .containsExactly(new Protected(work.resolve("sub/target"), null, false));
  }

  @Test
  void aPlainGrantNeedsNoNestedDeny() throws Exception {
    assertThat(resolve(Policy.builder().allowWrite(work).denyWrite(home)).hasNestedDeny())
        .isFalse();
    assertThat(resolve(Policy.builder().workspace(work)).hasNestedDeny()).isTrue();
    assertThat(resolve(Policy.builder().allowWrite(home)).hasNestedDeny()).isTrue();
  }

  @Test
  void fencesOwnFolderCannotBeGranted() throws Exception {
    PolicyResolver resolver =
        new PolicyResolver(
            Policy.builder().allowRead(work).build(), new CredentialStores(Map.of()));
    assertThatExceptionOfType(FenceException.class)
        .isThrownBy(
            () -> resolver.denyOwnFolders(root, root.resolveSibling("programs"), Optional.empty()))
        .withMessageContaining(work.toString());
  }

  @Test
  void aScriptThatASettingRunsAsAHookIsDeniedAndItsArgumentsAreNot() throws Exception {
    write("work/.git/config", "[hook \"lint\"]\ncommand = tools/lint docs/notes\n");
    Path script = write("work/tools/lint", "");
    Path argument = write("work/docs/notes", "");
    ResolvedFiles files = resolve(Policy.builder().workspace(work));
    assertThat(files.access(script)).isEqualTo(Access.READ);
    assertThat(files.access(argument)).isEqualTo(Access.WRITE);
  }

  @Test
  void aWorkspaceFollowsGitToEverythingThatItWouldRun() throws Exception {
    String config =
        """
        [core]
          HooksPath = .husky/_ # set up
        [includeIf "x"] path = "../team config"
        """;
    write("work/.git/HEAD", "");
    write("work/.git/config", "\uFEFF" + config.replace("\n", "\r\n"));
    write("work/team config", "[core]\nhooksPath = /dev/null\n");
    write("work/.git/modules/libs/one/config", "[core]\nworktree = ../../../../one\n");
    write("work/one/.git", "gitdir: ../.git/modules/libs/one");
    write("work/.git/worktrees/side/commondir", "../..\n");
    write("work/.git/worktrees/side/gitdir", work + "/side/.git\n");
    write("work/side/.git", "gitdir: elsewhere");
    ResolvedFiles files = resolve(Policy.builder().workspace(work));
    assertThat(files.protectedPaths())
        .extracting(path -> work.relativize(path.path()).toString())
        .contains(
            ".git/hooks",
            ".git/config",
            ".git/commondir",
            ".git/config.worktree",
            ".husky",
            "team config")
        .contains(".git/modules/libs/one/hooks", ".git/modules/libs/one/config", "one/.git")
        .contains(
            ".git/worktrees/side/commondir", ".git/worktrees/side/config.worktree", "side/.git");
    assertThat(files.rules()).noneMatch(rule -> rule.path().startsWith("/dev"));
    assertThat(List.of(".git/index", ".git/objects/x", ".git/worktrees/side/HEAD", "one/src"))
        .allMatch(name -> files.access(work.resolve(name)) == Access.WRITE);
  }

  @Test
  void deletingHeadHidesNothingAndAMissingIncludeIsRefused() throws Exception {
    write("work/.git/config", "");
    assertThat(resolve(Policy.builder().workspace(work)).access(work.resolve(".git/config")))
        .isEqualTo(Access.READ);
    write("work/.git/config", "[include]\npath = ../absent\n");
    assertRefused(Policy.builder().workspace(work), "absent", "remove the include");
  }

  @Test
  void aPlaceholderIsAFileOnlyWhereAToolWouldStopAtAFolder() throws Exception {
    write("work/.git/config", "");
    assertThat(resolve(Policy.builder().workspace(work)).protectedPaths())
        .contains(
            new Protected(work.resolve(".mcp.json"), null, false),
            new Protected(work.resolve(".git/commondir"), "./\n", false));
    assertThat(resolve(Policy.builder().workspace(home)).protectedPaths())
        .contains(
            new Protected(home.resolve(".gitconfig"), "", false),
            new Protected(home.resolve(".claude.json"), "{}\n", true));
  }

  @Test
  void aHookThatIsALinkProtectsItsScript() throws Exception {
    Path script = write("work/scripts/check", "");
    write("work/.git/config", "");
    Files.createSymbolicLink(
        Files.createDirectory(work.resolve(".git/hooks")).resolve("pre-commit"),
        Path.of("../../scripts/check"));
    assertThat(resolve(Policy.builder().workspace(work)).access(script)).isEqualTo(Access.READ);
    write("work/.git/config", "[core]\nworktree = ../tree\n");
    assertRefused(Policy.builder().workspace(work), "core.worktree");
  }

  @Test
  void aPlaceholderCountsAsAbsentButAFullFolderWithItsDateDoesNot() throws Exception {
    Path held = write("home/.aws/.gitignore", "").getParent();
    Path full = home.resolve(".ssh");
    Files.setLastModifiedTime(held, PlaceholderMark.of(1));
    Files.setLastModifiedTime(full, PlaceholderMark.of(1));
    assertThat(resolve(Policy.builder()).regions())
        .filteredOn(region -> region.exists() && region.path().startsWith(home))
        .extracting(region -> region.path())
        .containsExactly(full);
  }

  @Test
  void aGrantThatADenyCancelsIsPointedOut() throws Exception {
    assertThat(cancelled(Policy.builder().allowWrite(work).denyWrite(root)))
        .contains("write grant \"" + work, "deny write " + root);
    assertThat(cancelled(Policy.builder().allowRead(work).denyRead(work)))
        .contains("read grant \"" + work, "deny read " + work);
    assertThat(cancelled(Policy.builder().workspace(work).denyRead(root))).isEmpty();
  }

  private String cancelled(Policy.Builder policy) throws FenceException {
    return resolve(policy).warnings().stream()
        .filter(warning -> warning.contains("cancelled"))
        .collect(Collectors.joining());
  }

  @Test
  void aSettingInAnotherEncodingIsRefusedAndNotMisread() throws Exception {
    Path config = write("work/.git/config", "");
    for (String setting : List.of("hooksPath = café", "sshCommand = ./café")) {
      Files.writeString(config, "[core]\n" + setting, StandardCharsets.ISO_8859_1);
      assertRefused(Policy.builder().workspace(work), "caf", "encoding");
    }
  }

  @Test
  void whatTheHostsOwnFolderLinksToIsKeptToo() throws Exception {
    Path settings = write("work/machine.json", "");
    Path own = Files.createDirectory(root.resolve("own"));
    Files.createSymbolicLink(own.resolve("machine.json"), settings);
    for (PathRule.Kind kind : List.of(PathRule.Kind.DENY_WRITE, PathRule.Kind.DENY_READ)) {
      PolicyResolver resolver =
          new PolicyResolver(
              Policy.builder().allowWrite(work).build(), new CredentialStores(Map.of()));
      resolver.add(new SandboxWideDeny(PathRule.of(kind, own, "the host's"), false));
      ResolvedFiles files = resolver.finish();
      assertThat(files.access(settings)).isEqualTo(files.access(own)).isNotEqualTo(Access.WRITE);
      assertThat(files.ownPathExposedBy(Guarantee.NESTED_DENY)).contains(settings);
    }
  }
}
