package dev.fence4j.seatbelt;

import static dev.fence4j.seatbelt.sbpl.Evaluator.Access.file;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fence4j.PathRule;
import dev.fence4j.Policy;
import dev.fence4j.seatbelt.sbpl.Evaluator;
import dev.fence4j.seatbelt.sbpl.Reader;
import dev.fence4j.spi.Access;
import dev.fence4j.spi.FileRules;
import dev.fence4j.spi.WrapRequest;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.lifecycle.AfterContainer;
import net.jqwik.api.lifecycle.BeforeContainer;

/** The evaluator's verdicts on a profile's text, under both models, against the policy's own. */
class ProfilePropertiesTest {
  private static Requests requests;
  private static List<Path> tree;

  @BeforeContainer
  static void open() throws IOException {
    requests = new Requests();
    tree = Scenario.layOut(requests);
  }

  @AfterContainer
  static void close() throws IOException {
    requests.close();
  }

  @Provide
  Arbitrary<Scenario> scenarios() {
    return Scenario.any();
  }

  @Property(seed = "1", tries = 100)
  void theProfileGivesThePolicysVerdicts(
      @ForAll("scenarios") Scenario scenario, @ForAll boolean confined, @ForAll boolean privateHome)
      throws IOException {
    Policy.Builder policy = scenario.policy(requests);
    Path tools = requests.folder("home/bin");
    if (privateHome) {
      policy.privateHome();
    }
    WrapRequest request = requests.of(confined ? policy.confineReads() : policy);
    Evaluator profile = Requests.read(new Seatbelt().render(request));
    FileRules files = request.files();
    List<Path> paths = new ArrayList<>(tree);
    paths.add(requests.home.resolve(".ssh/id"));
    paths.add(requests.home.resolve("notes"));
    paths.add(tools.resolve("tool"));
    paths.add(Path.of(request.environment().get("HOME"), "file"));
    paths.add(request.folder().resolve("profile.sb"));
    paths.add(request.temporaryFolder().resolve("file"));
    for (Path path : paths) {
      boolean writable = files.access(path) == Access.WRITE;
      boolean fixed = files.pins().contains(path) || files.access(path.getParent()) != Access.WRITE;
      List<Boolean> verdicts =
          List.of(
              profile.allows(file("file-read-data", asOnAMac(path))),
              profile.allows(file("file-write-data", asOnAMac(path))),
              profile.allows(file("file-write-create", asOnAMac(path))),
              profile.allows(file("file-write-unlink", asOnAMac(path))));
      boolean movable = writable && !fixed;
      assertThat(verdicts)
          .as("read, write, create and unlink of %s", path)
          .isEqualTo(List.of(files.access(path) != Access.NONE, writable, movable, movable));
    }
  }

  /** Stated with no help from the core's pins. */
  @Property(seed = "2", tries = 40)
  void noFolderCanBeMovedThatHoldsALessOpenPath(@ForAll("scenarios") Scenario scenario)
      throws IOException {
    WrapRequest request = requests.of(scenario.policy(requests));
    Evaluator profile = Requests.read(new Seatbelt().render(request));
    List<Path> closed =
        tree.stream().filter(path -> request.files().access(path) != Access.WRITE).toList();
    for (Path folder : tree) {
      if (closed.stream().anyMatch(path -> path.startsWith(folder))) {
        assertThat(profile.allows(file("file-write-unlink", asOnAMac(folder)))).isFalse();
        assertThat(profile.allows(file("file-write-create", asOnAMac(folder)))).isFalse();
      }
    }
  }

  @Property(seed = "3", tries = 40)
  void aRegexGrantOpensAllButWhatIsDenied(
      @ForAll("scenarios") Scenario scenario, @ForAll boolean confined) throws IOException {
    Policy.Builder policy = scenario.policy(requests);
    WrapRequest request = requests.of(confined ? policy.confineReads() : policy);
    Evaluator profile =
        Requests.read(Seatbelt.builder().allowWriteMatching("^/.*$").build().render(request));
    for (Path path : tree) {
      boolean undenied =
          request.files().denies().stream().noneMatch(deny -> path.startsWith(deny.path()));
      Access access = request.files().access(path);
      assertThat(
              List.of(
                  profile.allows(file("file-read-data", asOnAMac(path))),
                  profile.allows(file("file-write-data", asOnAMac(path)))))
          .as("read and write of %s", path)
          .isEqualTo(
              List.of(
                  access != Access.NONE || !isReadDenied(scenario, path),
                  access == Access.WRITE || undenied));
    }
  }

  private static boolean isReadDenied(Scenario scenario, Path path) {
    return scenario.paths(PathRule.Kind.DENY_READ, requests).stream().anyMatch(path::startsWith);
  }

  @Provide
  Arbitrary<String> hostileNames() {
    return Arbitraries.of(
            "\"",
            "\\",
            "(",
            ")",
            ";",
            "\n",
            "\r",
            "\t",
            "\u007f",
            "\u0085",
            " ",
            "#\"",
            "'",
            "#|",
            "*",
            "[1]",
            "\\n",
            "\\x22",
            "\u65e5",
            "\ud83d\ude00",
            "\"))(allow default)(",
            "${x}",
            "(param \"P0\")",
            "=")
        .list()
        .ofMinSize(1)
        .ofMaxSize(8)
        .map(pieces -> String.join("", pieces));
  }

  @Property(seed = "4", tries = 60)
  void pathTextNeverChangesTheStructure(@ForAll("hostileNames") String name) throws IOException {
    Path odd = requests.folder("odd/" + name);
    Profile profile = render(odd, name);
    assertThat(shape(Reader.forms(profile.text())))
        .isEqualTo(shape(Reader.forms(render(requests.folder("odd/plain"), "plain").text())));
    Evaluator evaluator = Requests.read(profile);
    assertThat(evaluator.allows(file("file-write-data", odd + "/x"))).isTrue();
    assertThat(evaluator.allows(file("file-write-data", odd + "x"))).isFalse();
    assertThat(evaluator.allows(file("file-read-data", odd.resolve(name)))).isFalse();
  }

  private static Profile render(Path folder, String name) throws IOException {
    return new Seatbelt()
        .render(
            requests.of(Policy.builder().allowWrite(folder, name).denyRead(folder.resolve(name))));
  }

  /** The forms, with every string blanked. */
  private static String shape(Object form) {
    if (form instanceof List<?> list && !list.get(0).equals("param")) {
      return list.stream()
          .map(ProfilePropertiesTest::shape)
          .collect(Collectors.joining(" ", "(", ")"));
    }
    return form instanceof String symbol ? symbol : "S";
  }

  /** The spelling that a Mac's kernel sees. */
  private static String asOnAMac(Path path) {
    return (path.startsWith("/tmp") || path.startsWith("/var") ? "/private" : "") + path;
  }
}
