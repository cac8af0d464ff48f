package dev.fence4j.internal.policy;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence4j.PathRule;
import dev.fence4j.PathRule.Kind;
import dev.fence4j.Policy;
import dev.fence4j.internal.host.CredentialStores;
import dev.fence4j.internal.util.Trees;
import dev.fence4j.spi.Access;
import dev.fence4j.spi.FileRules;
import dev.fence4j.spi.Region;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.lifecycle.AfterContainer;
import net.jqwik.api.lifecycle.BeforeContainer;

/** Holds the resolver to the sentences of the documentation, restated here as depths. */
class PrecedenceTest {
  private static final List<Path> TREE = new ArrayList<>();

  @BeforeContainer
  static void makeTree() throws IOException {
    TREE.add(Files.createTempDirectory("precedence").toRealPath());
    // "a" is a prefix of "ab" as text, and not as a path.
    for (int i = 0; i < 7; i++) {
      TREE.add(Files.createDirectory(TREE.get(i).resolve("a")));
      TREE.add(Files.createDirectory(TREE.get(i).resolve("ab")));
    }
  }

  @AfterContainer
  static void removeTree() throws IOException {
    Trees.delete(TREE.get(0));
  }

  @Provide
  Arbitrary<List<PathRule>> rules() {
    return Combinators.combine(Arbitraries.of(Kind.class), Arbitraries.of(TREE))
        .as((kind, path) -> PathRule.of(kind, path, ""))
        .list()
        .ofMaxSize(10);
  }

  private static FileRules resolve(List<PathRule> rules, boolean confined) throws IOException {
    Policy.Builder policy = confined ? Policy.builder().confineReads() : Policy.builder();
    for (PathRule rule : rules) {
      switch (rule.kind()) {
        case ALLOW_WRITE -> policy.allowWrite(rule.path());
        case DENY_WRITE -> policy.denyWrite(rule.path());
        case ALLOW_READ -> policy.allowRead(rule.path());
        case DENY_READ -> policy.denyRead(rule.path());
      }
    }
    return new PolicyResolver(policy.build(), new CredentialStores(Map.of())).finish();
  }

  private static int deepest(List<PathRule> rules, Kind kind, Path path) {
    return rules.stream()
        .filter(rule -> rule.kind() == kind && path.startsWith(rule.path()))
        .mapToInt(rule -> rule.path().getNameCount())
        .max()
        .orElse(0);
  }

  @Property(seed = "11")
  void verdictsFollowTheDocumentedRules(
      @ForAll("rules") List<PathRule> rules, @ForAll boolean confined) throws IOException {
    FileRules files = resolve(rules, confined);
    for (Path folder : TREE) {
      Path path = folder.resolve("file");
      int write = deepest(rules, Kind.ALLOW_WRITE, path);
      int hide = deepest(rules, Kind.DENY_READ, path);
      boolean readable =
          Math.max(write, deepest(rules, Kind.ALLOW_READ, path)) > hide || (hide == 0 && !confined);
      boolean writable = write > hide && deepest(rules, Kind.DENY_WRITE, path) == 0;
      assertThat(files.access(path))
          .as("%s", path)
          .isEqualTo(writable ? Access.WRITE : readable ? Access.READ : Access.NONE);
    }
  }

  @Property(seed = "12")
  void regionsGiveTheSameVerdictsWithNoneToSpare(
      @ForAll("rules") List<PathRule> rules, @ForAll boolean confined) throws IOException {
    FileRules files = resolve(rules, confined);
    for (Path path : TREE) {
      List<Access> enclosing =
          files.regions().stream()
              .filter(region -> path.startsWith(region.path()))
              .sorted(Comparator.comparing(region -> -region.path().getNameCount()))
              .map(Region::access)
              .toList();
      assertThat(enclosing.get(0)).isEqualTo(files.access(path));
      assertThat(enclosing.stream().skip(1).limit(1)).doesNotContain(enclosing.get(0));
    }
  }

  @Property(seed = "13")
  void noFolderAboveADenyCanBeRenamed(@ForAll("rules") List<PathRule> rules) throws IOException {
    FileRules files = resolve(rules, false);
    for (Path folder : TREE) {
      boolean movable =
          files.access(folder) == Access.WRITE && files.access(folder.getParent()) == Access.WRITE;
      boolean holdsDeny =
          TREE.stream()
              .anyMatch(path -> path.startsWith(folder) && files.access(path) != Access.WRITE);
      assertThat(files.pins().contains(folder)).as("%s", folder).isEqualTo(movable && holdsDeny);
    }
  }
}
