package dev.fence4j.docker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fence4j.FenceException;
import dev.fence4j.Outcome;
import dev.fence4j.Sandbox;
import java.nio.file.Files;
import java.time.Instant;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;

class ImagesTest extends Rig {
  /** Keeps each case's tags and cache apart from those of other runs. */
  private final String salt = UUID.randomUUID().toString();

  private final List<String> log = new CopyOnWriteArrayList<>();

  private String dockerfile(String step) {
    return "FROM " + TestEngine.BUSYBOX + "\nRUN " + step + " # " + salt + "\n";
  }

  private Images release(String word, int generation) {
    return Images.in(root.resolve("images"), TestEngine.get())
        .withDefault(dockerfile("echo " + word + " > /word"), generation);
  }

  private String wordOf(Images images) throws Exception {
    return TestEngine.ask(
        "run", "--rm", "--network=none", images.build(log::add).get().tag(), "cat", "/word");
  }

  @Test
  void aLaunchUsesTheLastImageBuiltAndNeverBuilds() throws Exception {
    Images images = release("one", 1);
    Sandbox sandbox = open(Docker.builder().image(images));
    assertThat(sandbox.plan(writing().build(), sh("true")).argv()).contains(images.status().tag());
    assertThatExceptionOfType(FenceException.class)
        .isThrownBy(() -> sandbox.run(writing().build(), sh("true")))
        .withMessageContaining("Build the image");
    assertThat(images.status().builtTag()).isEmpty();
    assertThat(root.resolve("images")).doesNotExist();

    Instant before = Instant.now();
    ImageStatus built = images.build(log::add).get();
    assertThat(built.lastBuilt().orElseThrow()).isBetween(before, Instant.now());
    assertThat(built.stale() || built.edited()).isFalse();

    images.save(dockerfile("echo broken && false"));
    assertThatThrownBy(images.build(log::add)::get).hasCauseInstanceOf(FenceException.class);
    assertThat(log).anyMatch(line -> line.matches("(#.* )?broken"));
    assertThat(images.status().stale() && images.status().edited()).isTrue();
    Outcome stale = sandbox.run(writing().build(), sh("cat /word"));
    assertThat(stale.stdout()).isEqualTo("one\n");
    assertThat(stale.plan().warnings())
        .anyMatch(warning -> warning.contains("Dockerfile has changed"));

    images.save(dockerfile("echo two > /word"));
    assertThat(images.build(log::add).get().stale()).isFalse();
    assertThat(succeed(sandbox, writing(), sh("cat /word"))).isEqualTo("two");

    log.clear();
    images.reset();
    assertThat(images.build(log::add).get().builtTag()).contains(built.tag());
    assertThat(log).as("The same text is the same image").isEmpty();
  }

  @Test
  void anUntouchedCopyUpgradesAnEditedOneStaysAndAGenerationResetsIt() throws Exception {
    release("one", 1).build(log::add).get();
    assertThat(release("two", 1).status().stale()).isTrue();
    assertThat(release("two", 1).status().edited()).isFalse();
    assertThat(wordOf(release("two", 1))).isEqualTo("two");

    Files.writeString(release("two", 1).dockerfile(), dockerfile("echo mine > /word"));
    assertThat(wordOf(release("three", 1))).isEqualTo("mine");
    assertThat(release("three", 1).status().edited()).isTrue();

    assertThat(wordOf(release("two", 2))).isEqualTo("two");
    assertThat(root.resolve("images/Dockerfile.backup-1")).content().contains("mine");
  }

  @Test
  void buildsOfOneTagTakeTurnsAndARefreshUsesNoCache() throws Exception {
    Images images =
        Images.in(
                root.resolve("images"),
                through("[ $1 != build ] || echo \"$*\" >> " + root + "/builds"))
            .withDefault(dockerfile("true"), 1);
    CompletableFuture<ImageStatus> other = images.build(log::add);
    Instant built = images.build(log::add).get().lastBuilt().orElseThrow();
    assertThat(other.get().lastBuilt()).contains(built);
    assertThat(images.refresh(log::add).get().lastBuilt().orElseThrow()).isAfter(built);
    assertThat(Files.readAllLines(root.resolve("builds")))
        .hasSize(2)
        .noneMatch(line -> line.contains("--pull"));
  }

  /** The client is not run, since there is no registry to pull from. */
  @Test
  void aRefreshPullsABaseThatIsNotLocal() throws Exception {
    Images images =
        Images.in(root.resolve("images"), through("[ $1 != build ] || { echo \"$*\"; exit 1; }"));
    assertThatThrownBy(images.refresh(log::add)::get).hasMessageContaining("--no-cache --pull");
  }

  /** The client is made to answer as for that store, and does not build. */
  @Test
  void containerdsStoreHidesWhereABaseCameFromSoOnlyTheDefaultsIsPulled() throws Exception {
    String answers =
        """
        case "$*" in
          *DriverStatus*) echo '[[driver-type io.containerd.snapshotter.v1]]'; exit;;
          *RepoDigests*) echo 1; exit;;
          build*) echo "$*"; exit 1;;
        esac\
        """;
    Images images = Images.in(root.resolve("images"), through(answers));
    assertThatThrownBy(images.refresh(log::add)::get).hasMessageContaining("--no-cache --pull");
    images.save(dockerfile("true"));
    assertThatThrownBy(images.refresh(log::add)::get).hasMessageContaining("--no-cache -\"");
  }

  @Test
  void theLogArrivesWhileItBuildsAndCancellingEndsTheBuild() throws Exception {
    Images images = release("one", 1);
    images.save(dockerfile("echo begun && sleep 600"));
    CountDownLatch begun = new CountDownLatch(1);
    CompletableFuture<ImageStatus> build =
        images.build(
            line -> {
              if (line.matches("(#.* )?begun")) {
                begun.countDown();
              }
            });
    begun.await();
    // The engine passes on a container's output before it lists that container as running.
    await(() -> TestEngine.ask("ps", "--no-trunc").contains(salt));
    assertThat(build.cancel(true)).isTrue();
    await(() -> !TestEngine.ask("ps", "--no-trunc").contains(salt));
    assertThat(images.status().builtTag()).isEmpty();
  }
}
