package dev.fence4j.seatbelt;

import static dev.fence4j.PathRule.Kind.ALLOW_READ;
import static dev.fence4j.PathRule.Kind.ALLOW_WRITE;
import static dev.fence4j.PathRule.Kind.DENY_READ;
import static dev.fence4j.seatbelt.sbpl.Evaluator.Access.file;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fence4j.PathRule.Kind;
import dev.fence4j.seatbelt.Scenario.Entry;
import dev.fence4j.seatbelt.sbpl.Evaluator;
import dev.fence4j.seatbelt.sbpl.Evaluator.Access;
import dev.fence4j.seatbelt.sbpl.Evaluator.Model;
import dev.fence4j.shaded.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.stream.Stream;
import net.jqwik.api.Example;
import net.jqwik.api.RandomGenerator;
import net.jqwik.api.lifecycle.AfterTry;
import net.jqwik.api.lifecycle.BeforeTry;

/**
 * srt's profiles are known to work on Macs. The same evaluator reads them and ours, for the same
 * rules, and every disagreement must be one of those that are explained here.
 */
class SrtOracleTest {
  private static final String READ = "file-read-data";
  private static final String WRITE = "file-write-data";
  private static final List<String> OPERATIONS =
      List.of(READ, WRITE, "file-write-create", "file-write-unlink");

  private enum Difference {
    /** srt keeps its read and write lists apart, so it can overwrite what it cannot read. */
    A_READ_DENY_ALSO_STOPS_WRITES,
    /** For the same reason, a write grant inside a read deny is write-only under srt. */
    A_WRITE_GRANT_IS_READABLE,
    /** Where a read grant and a read deny name one path, srt lets the grant win. */
    A_TIE_IS_A_DENY,
    /** srt repeats the denies inside its read grants last, so no still deeper grant counts. */
    THE_DEEPEST_READ_RULE_DECIDES,
    /** We pin each writable root, and the parents of read denies against creation too. */
    WE_PIN_MORE
  }

  private Requests requests;

  @BeforeTry
  void open() throws IOException {
    requests = new Requests();
  }

  @AfterTry
  void close() throws IOException {
    requests.close();
  }

  @Example
  void bothAgreeOnFilesButForTheIntendedDifferences() throws Exception {
    List<Path> tree = Scenario.layOut(requests);
    RandomGenerator<Scenario> generator = Scenario.any().generator(100);
    Random seeded = new Random(6);
    List<Scenario> scenarios =
        Stream.generate(() -> generator.next(seeded).value()).limit(80).toList();
    List<Evaluator> theirs = srtProfiles(scenarios);
    Map<Difference, Integer> differences = new EnumMap<>(Difference.class);
    int agreed = 0;
    for (int i = 0; i < scenarios.size(); i++) {
      Scenario scenario = scenarios.get(i);
      Evaluator ours = requests.profile(Seatbelt.builder(), scenario.policy(requests));
      for (Path path : tree) {
        for (String operation : OPERATIONS) {
          boolean allowed = ours.allows(file(operation, path));
          // srt's profiles are written for this model, which its authors observed.
          if (allowed == theirs.get(i).allows(Model.SPECIFIC_FIRST, file(operation, path))) {
            agreed++;
            continue;
          }
          Optional<Difference> why = explain(scenario, operation, path, allowed);
          assertThat(why).as("%s %s, ours %s, %s", operation, path, allowed, scenario).isPresent();
          differences.merge(why.get(), 1, Integer::sum);
        }
      }
    }
    int all = scenarios.size() * tree.size() * OPERATIONS.size();
    System.out.println("Agreed with srt on " + agreed + " of " + all + "; else " + differences);
    assertThat(differences).containsOnlyKeys(Difference.values());
  }

  private Optional<Difference> explain(
      Scenario scenario, String operation, Path path, boolean weAllow) {
    int denied = deepest(scenario, DENY_READ, path);
    int readable = deepest(scenario, ALLOW_READ, path);
    int writable = deepest(scenario, ALLOW_WRITE, path);
    if (operation.equals(READ)) {
      return weAllow
          ? when(denied > 0 && writable > denied, Difference.A_WRITE_GRANT_IS_READABLE)
              .or(
                  () ->
                      when(
                          readable > denied && isInsideReadGrant(scenario, path, denied),
                          Difference.THE_DEEPEST_READ_RULE_DECIDES))
          : when(denied > 0 && denied == readable, Difference.A_TIE_IS_A_DENY);
    }
    if (!weAllow && denied > 0 && denied >= writable) {
      return Optional.of(Difference.A_READ_DENY_ALSO_STOPS_WRITES);
    }
    boolean pinned = isAbove(scenario, DENY_READ, path) || writable == path.getNameCount();
    return when(!weAllow && !operation.equals(WRITE) && pinned, Difference.WE_PIN_MORE);
  }

  private boolean isInsideReadGrant(Scenario scenario, Path path, int depth) {
    return deepest(scenario, ALLOW_READ, path.getRoot().resolve(path.subpath(0, depth))) > 0;
  }

  private static Optional<Difference> when(boolean holds, Difference difference) {
    return Optional.of(difference).filter(unused -> holds);
  }

  /** The depth of the deepest such rule at or above the path; zero if there is none. */
  private int deepest(Scenario scenario, Kind kind, Path path) {
    return scenario.paths(kind, requests).stream()
        .filter(path::startsWith)
        .mapToInt(Path::getNameCount)
        .max()
        .orElse(0);
  }

  private boolean isAbove(Scenario scenario, Kind kind, Path path) {
    return scenario.paths(kind, requests).stream().anyMatch(rule -> rule.startsWith(path));
  }

  @Example
  void theDefaultsDifferOnPurpose() throws Exception {
    Path work = requests.folder("tree");
    Scenario scenario =
        new Scenario(List.of(new Entry(ALLOW_WRITE, ""), new Entry(DENY_READ, "secret")));
    Evaluator srt = srtProfiles(List.of(scenario)).get(0);
    Evaluator ours = requests.profile(Seatbelt.builder(), scenario.policy(requests));
    List<Access> onlySrtAllows =
        List.of(
            // Credential stores are hidden without being listed.
            file(READ, requests.home.resolve(".ssh/id")),
            // srt shows the metadata of every folder; we only of those that lead to a grant.
            new Access(
                "file-read-metadata",
                Map.of("path", work + "/secret/inner", "vnode-type", "DIRECTORY")),
            // The keychain is an option here.
            Access.of("mach-lookup", "global-name", "com.apple.SecurityServer"));
    for (Access access : onlySrtAllows) {
      assertThat(srt.allows(Model.SPECIFIC_FIRST, access)).as("%s", access).isTrue();
      assertThat(ours.allows(access)).as("%s", access).isFalse();
    }
    // srt guards start-up files under its working directory; here that is workspace's job.
    Access startUp = file(WRITE, work.resolve(".bashrc"));
    assertThat(srt.allows(Model.SPECIFIC_FIRST, startUp)).isFalse();
    assertThat(ours.allows(startUp)).isTrue();
    assertThat(
            requests
                .profile(Seatbelt.builder(), scenario.policy(requests).workspace(work))
                .allows(startUp))
        .isFalse();
  }

  private List<Evaluator> srtProfiles(List<Scenario> scenarios) throws Exception {
    List<Map<Kind, List<String>>> input = new ArrayList<>();
    for (Scenario scenario : scenarios) {
      Map<Kind, List<String>> rules = new EnumMap<>(Kind.class);
      for (Kind kind : Kind.values()) {
        rules.put(kind, scenario.paths(kind, requests).stream().map(Path::toString).toList());
      }
      input.add(rules);
    }
    Path script = Path.of(getClass().getResource("srt-profiles.mjs").toURI());
    Path srt = srtPackage();
    StandIns.needOnPath("node");
    Process node =
        new ProcessBuilder("node", script.toString(), srt.toString())
            .directory(requests.folder("tree").toFile())
            .redirectError(Redirect.INHERIT)
            .start();
    ObjectMapper json = new ObjectMapper();
    try (OutputStream stdin = node.getOutputStream()) {
      json.writeValue(stdin, input);
    }
    String[] profiles = json.readValue(node.getInputStream(), String[].class);
    assertThat(profiles).hasSameSizeAs(scenarios);
    return Stream.of(profiles).map(text -> new Evaluator(text, Map.of())).toList();
  }

  private static Path srtPackage() throws IOException {
    Path program =
        Path.of(System.getProperty("fence.srtFolder", "/opt/fence-ci"), "srt-0.0.84/bin/srt");
    StandIns.need(Files.exists(program), program + ", which .ci/setup.d/srt installs");
    return program.toRealPath().getParent().getParent();
  }
}
