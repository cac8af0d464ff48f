package dev.fence4j.linux;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence4j.Command;
import dev.fence4j.Outcome;
import dev.fence4j.PathRule.Kind;
import dev.fence4j.Policy;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.lifecycle.AddLifecycleHook;
import net.jqwik.api.lifecycle.AfterProperty;
import net.jqwik.api.lifecycle.BeforeProperty;
import net.jqwik.api.lifecycle.LifecycleContext;
import net.jqwik.api.lifecycle.SkipExecutionHook;
import org.opentest4j.TestAbortedException;

/** Properties of real launches. */
@AddLifecycleHook(LaunchPropertiesTest.NeedsBackend.class)
class LaunchPropertiesTest {
  private static final List<String> FOLDERS =
      List.of("a", "a/b", "a/b/c", "a/b/c/d", "a/bc", "ab", "ab/c");

  record Rule(Kind kind, String folder) {}

  /** jqwik takes an assumption that fails in a set-up method for an error. */
  static final class NeedsBackend implements SkipExecutionHook {
    @Override
    public SkipResult shouldBeSkipped(LifecycleContext context) {
      try {
        new Rig().close();
        return SkipResult.doNotSkip();
      } catch (TestAbortedException missing) {
        return SkipResult.skip(missing.getMessage());
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }

  private Rig rig;

  @BeforeProperty
  void open() throws IOException {
    rig = new Rig();
  }

  @AfterProperty
  void close() throws IOException {
    if (rig != null) {
      rig.close();
    }
  }

  @Provide
  Arbitrary<String> text() {
    Arbitrary<String> awkward =
        Arbitraries.of(
            "", " ", "'", "\"", "\\", "\n", "\r", "$HOME", "`id`", "*", "!", "=", "--", "--bind",
            "exec", "é", "😀");
    Arbitrary<String> any = Arbitraries.strings().withCharRange('\u0001', '\ud7ff').ofMaxLength(8);
    return Arbitraries.oneOf(awkward, any).list().ofMaxSize(4).map(parts -> String.join("", parts));
  }

  @Provide
  Arbitrary<List<String>> arguments() {
    return text().list().ofMaxSize(12);
  }

  @Property(seed = "21", tries = 150)
  void argumentsAndValuesArriveUnchanged(
      @ForAll("arguments") List<String> arguments, @ForAll("text") String value) throws Exception {
    List<String> argv =
        new ArrayList<>(List.of("sh", "-c", "printf '%s\\0' \"$VALUE\" \"$@\"", "sh"));
    argv.addAll(arguments);
    Outcome outcome =
        rig.sandbox.run(rig.policy().build(), Command.of(argv).withEnv("VALUE", value));
    assertThat(outcome.stdout())
        .isEqualTo(
            value
                + "\0"
                + arguments.stream().map(word -> word + "\0").collect(Collectors.joining()));
  }

  @Provide
  Arbitrary<List<Rule>> rules() {
    return Combinators.combine(Arbitraries.of(Kind.class), Arbitraries.of(FOLDERS))
        .as(Rule::new)
        .list()
        .ofMaxSize(8);
  }

  private static int deepest(List<Rule> rules, Kind kind, String folder) {
    return rules.stream()
        .filter(rule -> rule.kind() == kind && Path.of(folder).startsWith(rule.folder()))
        .mapToInt(rule -> Path.of(rule.folder()).getNameCount())
        .max()
        .orElse(0);
  }

  @Property(seed = "22", tries = 150)
  void theKernelGivesTheDocumentedVerdicts(
      @ForAll("rules") List<Rule> rules, @ForAll boolean confined) throws Exception {
    Path tree = Files.createTempDirectory(rig.root, "tree");
    for (String folder : FOLDERS) {
      Files.writeString(Files.createDirectory(tree.resolve(folder)).resolve("old"), folder + "\n");
    }
    Policy.Builder policy = confined ? Policy.builder().confineReads() : Policy.builder();
    for (Rule rule : rules) {
      Path path = tree.resolve(rule.folder());
      switch (rule.kind()) {
        case ALLOW_WRITE -> policy.allowWrite(path);
        case DENY_WRITE -> policy.denyWrite(path);
        case ALLOW_READ -> policy.allowRead(path);
        case DENY_READ -> policy.denyRead(path);
      }
    }
    String script =
        "for f in "
            + String.join(" ", FOLDERS)
            + "; do cat $f/old; touch $f/new && echo +$f; done; echo end";
    Outcome outcome =
        rig.sandbox.run(policy.build(), rig.command("sh", "-c", script).withDirectory(tree));
    List<String> lines = outcome.stdout().lines().toList();
    assertThat(lines).endsWith("end");
    for (String folder : FOLDERS) {
      int write = deepest(rules, Kind.ALLOW_WRITE, folder);
      int hide = deepest(rules, Kind.DENY_READ, folder);
      boolean readable =
          Math.max(write, deepest(rules, Kind.ALLOW_READ, folder)) > hide
              || (hide == 0 && !confined);
      boolean writable = write > hide && deepest(rules, Kind.DENY_WRITE, folder) == 0;
      assertThat(lines.contains(folder)).as("read %s", folder).isEqualTo(readable);
      assertThat(Files.exists(tree.resolve(folder + "/new")))
          .as("wrote %s", folder)
          .isEqualTo(writable);
      assertThat(lines.contains("+" + folder))
          .as("believed it wrote %s", folder)
          .isEqualTo(writable);
    }
  }
}
