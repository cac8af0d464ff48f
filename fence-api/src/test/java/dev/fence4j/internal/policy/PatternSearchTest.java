package dev.fence4j.internal.policy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import dev.fence4j.FenceException;
import dev.fence4j.PathRule;
import dev.fence4j.Policy;
import dev.fence4j.internal.host.CredentialStores;
import dev.fence4j.internal.host.ToolGrants;
import dev.fence4j.internal.policy.PatternSearch.Limits;
import dev.fence4j.internal.util.Trees;
import dev.fence4j.spi.Access;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PatternSearchTest {
  private final CredentialStores host = new CredentialStores(Map.of("HOME", "/nonexistent"));
  private Path root;
  private Path work;

  @BeforeEach
  void layOut(@TempDir Path temporary) throws IOException {
    root = temporary.toRealPath();
    work = Files.createDirectory(root.resolve("work"));
  }

  private void write(String... names) throws IOException {
    for (String name : names) {
      Files.createDirectories(work.resolve(name).getParent());
      Files.writeString(work.resolve(name), "");
    }
  }

  private Policy.Builder writing() {
    return Policy.builder().allowWrite(work);
  }

  private ResolvedFiles resolve(Policy.Builder policy) throws FenceException {
    return new PolicyResolver(policy.build(), host).finish();
  }

  /** Leaves out those on the credential stores of whoever runs the test. */
  private static List<String> warnings(ResolvedFiles files) {
    return files.warnings().stream().filter(text -> !text.contains("so its tool")).toList();
  }

  private List<String> denied(Policy.Builder policy) throws FenceException {
    return resolve(policy).rules().stream()
        .filter(rule -> !rule.kind().isGrant() && rule.origin() == PathRule.Origin.GIVEN)
        .filter(rule -> !rule.reason().isEmpty())
        .map(rule -> work.relativize(rule.path()).toString())
        .toList();
  }

  @Test
  void aGlobStartsAtEachGrantAndNowhereElse() throws Exception {
    write(".env", "a/.env", "a/b/.env", "../other/.env", "../shown/.env");
    assertThat(denied(writing().denyReadMatching(".env"))).containsExactly(".env");
    assertThat(denied(writing().allowRead(work.resolve("a")).denyReadMatching(".env")))
        .containsExactlyInAnyOrder(".env", "a/.env");
    assertThat(denied(writing().allowRead(root.resolve("shown")).denyReadMatching("**/.env")))
        .containsExactlyInAnyOrder(".env", "a/.env", "a/b/.env", "../shown/.env");
  }

  @Test
  void anAbsoluteGlobStartsAtTheFolderThatItNames() throws Exception {
    write("a.pem", "../other/b.pem", "../other/c.pem");
    Path link = Files.createSymbolicLink(root.resolve("link"), root.resolve("other"));
    assertThat(denied(writing().denyReadMatching(link + "/**/*.pem", link + "/c.pem")))
        .containsExactly("../other/b.pem");
  }

  @Test
  void anExceptionCoversItsFolderAndOnlyItsOwnPattern() throws Exception {
    write(".env", "a/.env.example", "vendor/x/.env", "b/.env.example");
    Policy.Builder policy =
        writing()
            .allowRead(work.resolve("a"))
            .denyReadMatching("**/.env*", "*/.env.example", "vendor")
            .denyWriteMatching("b/*");
    assertThat(denied(policy)).containsExactlyInAnyOrder(".env", "b/.env.example");
    assertThat(resolve(policy).access(work.resolve("b/.env.example"))).isEqualTo(Access.READ);
  }

  @Test
  void anExceptionOpensTheWayThroughAPatternOnAllOfAFolder() throws Exception {
    write("src/main/a", "src/out/gen/b", "src/out/c");
    assertThat(denied(writing().denyWriteMatching("src/**", "src/out/gen/**")))
        .containsExactlyInAnyOrder("src/main", "src/out/c");
  }

  @Test
  void aGrantOfAMatchIsCancelledAndAGrantInsideOneHolds() throws Exception {
    write(".env", "secrets/public/a", "secrets/public/secrets/b", "../other/.env");
    ResolvedFiles files =
        resolve(
            writing()
                .allowRead(work.resolve(".env"))
                .allowRead(root.resolve("other/.env"))
                .allowRead(work.resolve("secrets/public"))
                .denyReadMatching("**/{.env,secrets}"));
    assertThat(files.access(work.resolve(".env"))).isEqualTo(Access.NONE);
    assertThat(files.access(root.resolve("other/.env"))).isEqualTo(Access.NONE);
    assertThat(warnings(files)).hasSize(2).allMatch(text -> text.contains("is cancelled by"));
    assertThat(files.access(work.resolve("secrets/public/a"))).isEqualTo(Access.READ);
    assertThat(files.regions())
        .anyMatch(region -> region.path().equals(work.resolve("secrets/public/secrets")));
  }

  @Test
  void aWriteMatchAboveAWriteGrantWins() throws Exception {
    write("vendor/x/a");
    Path inner = work.resolve("vendor/x");
    assertThat(
            denied(Policy.builder().allowRead(work).allowWrite(inner).denyWriteMatching("vendor")))
        .containsExactly("vendor");
  }

  @Test
  void noWildcardEntersGitsFolder() throws Exception {
    write("a.lock", ".git/index.lock", ".git/info/exclude", "sub/.git/info/exclude");
    assertThat(denied(writing().denyWriteMatching("**/*.lock"))).containsExactly("a.lock");
    assertThat(denied(writing().denyWriteMatching("**/.git/info/*"))).hasSize(2);
  }

  @Test
  void aLinkClosesItsTargetUnlessThatIsPublicOrAParent() throws Exception {
    write("../other/real", ".env.example");
    Map<String, String> links =
        Map.of("a", "../other/real", "b", "/dev/null", "c", "/usr", "d", ".", "e", ".env.example");
    for (Map.Entry<String, String> link : links.entrySet()) {
      Files.createSymbolicLink(work.resolve(".env." + link.getKey()), Path.of(link.getValue()));
    }
    assertThat(denied(writing().denyReadMatching("**/.env*", "**/.env.example")))
        .containsExactly("../other/real");
  }

  @Test
  void aFolderThatCannotBeListedIsDeniedWhole() throws Exception {
    write("locked/.env");
    Path locked = Files.setPosixFilePermissions(work.resolve("locked"), Set.of());
    try {
      assumeFalse(Files.isReadable(locked), "root can list any folder");
      ResolvedFiles files = resolve(writing().denyReadMatching("**/.env"));
      assertThat(files.access(locked)).isEqualTo(Access.NONE);
      assertThat(files.warnings()).anyMatch(text -> text.contains("denied whole"));
    } finally {
      Files.setPosixFilePermissions(locked, Trees.OWNER_ONLY);
    }
  }

  @Test
  void thePlanWarnsOfNoMatchAndOfASecondName() throws Exception {
    write("a/.env");
    assertThat(warnings(resolve(writing().denyReadMatching("**/.env")))).isEmpty();
    assertThat(warnings(resolve(writing().denyReadMatching(".env"))))
        .singleElement()
        .asString()
        .contains("\".env\" matches nothing", "\"**/.env\"");
    Files.createLink(work.resolve("copy"), work.resolve("a/.env"));
    assertThat(warnings(resolve(writing().denyReadMatching("**/.env"))))
        .singleElement()
        .asString()
        .contains("a/.env", "hard link");
  }

  @Test
  void aSearchPastItsLimitsIsRefusedAndAnExceptionSavesIt() throws Exception {
    write(".env", "bulk/1/.env", "bulk/2/.env", "bulk/3/.env");
    Policy all = writing().denyReadMatching("**/.env").build();
    Policy less = writing().denyReadMatching("**/.env", "**/bulk/**").build();
    for (Limits limits : List.of(new Limits(7, 100), new Limits(100, 3))) {
      assertThatExceptionOfType(FenceException.class)
          .isThrownBy(() -> new PolicyResolver(all, host).finish(limits))
          .withMessageContaining("\"**/.env\"")
          .matches(refusal -> refusal.code().equals(FenceException.TOO_LARGE));
      assertThat(new PolicyResolver(less, host).finish(limits).hasNestedDeny()).isTrue();
    }
    assertThat(new PolicyResolver(all, host).finish(new Limits(8, 4)).protectedPaths()).hasSize(4);
  }

  @Test
  void aToolsGrantIsSearchedOnlyAsPartOfTheUsersOwn() throws Exception {
    write("tools/.env", "../cache/.env", "runs/cache/.env");
    Policy own = writing().denyReadMatching("**/.env").build();
    Policy.Builder whole =
        own.toBuilder()
            .allowRead(root.resolve("cache"))
            .allowRead(work.resolve("tools"))
            .denyRead(work.resolve("runs"))
            .allowWrite(work.resolve("runs/cache"));
    whole.tag(ToolGrants.addedTo(own, whole.build()));
    assertThat(denied(whole)).containsExactly("tools/.env");
    assertThat(resolve(whole).access(work.resolve("runs/cache/.env"))).isEqualTo(Access.WRITE);
  }
}
