package dev.fence4j.seatbelt;

import static dev.fence4j.spi.Access.NONE;
import static dev.fence4j.spi.Access.READ;
import static dev.fence4j.spi.Access.WRITE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fence4j.Mode;
import dev.fence4j.PathRule;
import dev.fence4j.seatbelt.sbpl.Evaluator;
import dev.fence4j.spi.Access;
import dev.fence4j.spi.FileRules;
import dev.fence4j.spi.Region;
import dev.fence4j.spi.WrapRequest;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Whole profiles for an invented Mac. After a change, run with -Dfence.golden=write and review. */
class GoldenTest {
  private static final Path APP = Path.of("/Users/ann/app");
  private static final Path LAUNCH = Path.of("/private/var/tmp/fence-501/owner/1");

  @ParameterizedTest
  @ValueSource(strings = {"enforce", "files-only", "monitor", "confined-with-options"})
  void theProfileIsAsReviewed(String name) throws IOException {
    boolean confined = name.startsWith("confined");
    boolean open = name.equals("files-only");
    Map<String, Object> request = new HashMap<>();
    request.put("launchId", "owner-1");
    request.put("mode", name.equals("monitor") ? Mode.MONITOR : Mode.ENFORCE);
    request.put("files", new Files501(confined));
    request.put("required", Set.of());
    request.put("tolerated", Set.of());
    request.put("openNetwork", open);
    request.put("allowedHosts", List.of("localhost:5432"));
    request.put("deniedHosts", List.of());
    request.put("proxy", Optional.of(new InetSocketAddress("127.0.0.1", 50123)).filter(a -> !open));
    request.put("argv", List.of("make"));
    request.put("directory", APP);
    request.put("environment", Map.of());
    request.put("charset", StandardCharsets.UTF_8);
    request.put("terminal", confined);
    request.put("folder", LAUNCH);
    request.put("temporaryFolder", LAUNCH.resolve("tmp"));
    Seatbelt.Builder backend = Seatbelt.builder().xcodeLink(Path.of("/no/such/link"));
    if (confined) {
      backend
          .allowKeychain()
          .allowLocalServers()
          .allowTrustService()
          .denyReadMatching("^/Users/ann/app/.*\\.pem$");
    }
    Profile profile = backend.build().render(Requests.answering(WrapRequest.class, null, request));

    Path golden = Path.of("src/test/resources/golden", name + ".sb");
    if (System.getProperty("fence.golden", "").equals("write")) {
      Files.writeString(golden, profile.text());
    }
    assertThat(profile.text()).isEqualTo(Files.readString(golden));
    for (Evaluator.Statement rule : Requests.read(profile).statements()) {
      if (!rule.allow() || rule.modifiers().contains("report")) {
        assertThat(rule.modifiers()).contains("message fence4j:owner-1.");
      }
    }
  }

  /** The files of user 501: a project with its hooks denied, and a key folder. */
  private static final class Files501 implements FileRules {
    @Override
    public List<PathRule> denies() {
      return rules().stream().filter(rule -> !rule.kind().isGrant()).toList();
    }

    @Override
    public Set<Path> waypoints() {
      return pinnedLinks();
    }

    @Override
    public Map<Path, Access> deniedIfReplaced() {
      return Map.of();
    }

    private final TreeMap<Path, Access> regions = new TreeMap<>();

    Files501(boolean confined) {
      regions.put(Path.of("/"), confined ? NONE : READ);
      regions.put(APP, WRITE);
      regions.put(APP.resolve(".git/hooks"), READ);
      regions.put(LAUNCH.resolve("tmp"), WRITE);
      if (confined) {
        regions.put(Path.of("/usr"), READ);
      } else {
        regions.put(Path.of("/Users/ann/.ssh"), NONE);
        regions.put(Path.of("/Users/ann/.ssh/known_hosts"), READ);
        regions.put(Path.of("/private/var/tmp/fence-501"), NONE);
      }
    }

    @Override
    public Access access(Path path) {
      return regions.containsKey(path) ? regions.get(path) : access(path.getParent());
    }

    @Override
    public List<Region> regions() {
      return regions.keySet().stream()
          .map(
              path ->
                  Requests.answering(
                      Region.class, null, Map.of("path", path, "access", access(path))))
          .toList();
    }

    @Override
    public Set<Path> pins() {
      return Set.of(APP.resolve(".git"));
    }

    @Override
    public Set<Path> pinnedLinks() {
      return Set.of();
    }

    @Override
    public Map<Path, Path> links() {
      return Map.of();
    }

    @Override
    public List<PathRule> rules() {
      return List.of();
    }
  }
}
