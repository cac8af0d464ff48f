package dev.fence4j.project;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.spi.ToolProvider;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The rules of docs/architecture.md on which class may use which, inside a module. */
class LayeringTest {
  private static final String ROOT = "dev.fence4j";

  /** The types of the root package that lie below the SPI. The others are views at the top. */
  private static final Set<String> VALUES =
      Set.of(
          "DenyPattern",
          "Ending",
          "Event",
          "FenceException",
          "Guarantee",
          "HostChange",
          "Key",
          "Mode",
          "Notice",
          "PathRule",
          "Policy",
          "ResourceLimits",
          "ResourceUsage",
          "Watching");

  /** The layers of fence-api. Each may use only itself and those after it. */
  private static final List<String> ORDER =
      List.of(
          "views",
          "internal.select",
          "internal.session",
          "internal.boundary",
          "internal.git",
          "internal.process",
          "internal.events",
          "internal.advice",
          "internal.state",
          "internal.policy",
          "internal.workspace",
          "internal.home",
          "internal.host",
          "internal.spi",
          "spi",
          "values",
          "internal.net",
          "internal.util");

  private static final Set<String> SHARED =
      Set.of("internal.host", "internal.spi", "internal.net", "internal.util");

  private static final Pattern EDGE =
      Pattern.compile(
          "(?m)^\\s+(dev\\.fence4j[\\w.]+)\\S*\\s+->\\s+(dev\\.fence4j(?!\\.shaded)[\\w.]+)");

  static List<Path> modules() {
    return Checkout.modules().stream().filter(module -> !module.endsWith("fence-all")).toList();
  }

  @Test
  void theCoreDependsOneWay() throws IOException {
    List<String> upward = new ArrayList<>();
    Map<String, Set<String>> uses = uses(Checkout.ROOT.resolve("fence-api"));
    assertThat(uses.keySet().stream().map(LayeringTest::layer).distinct()).isSubsetOf(ORDER);
    uses.forEach(
        (user, used) ->
            used.stream()
                .filter(type -> ORDER.indexOf(layer(type)) < ORDER.indexOf(layer(user)))
                .forEach(type -> upward.add(user + " uses " + type)));
    assertThat(upward).isEmpty();
    assertThat(cycles(uses)).isEmpty();
  }

  @Test
  void theRootPackageHoldsOnlyPublicTypes() throws Exception {
    for (String type : uses(Checkout.ROOT.resolve("fence-api")).keySet()) {
      if (packageOf(type).equals(ROOT)) {
        assertThat(Class.forName(type)).isPublic();
      }
    }
  }

  @ParameterizedTest
  @MethodSource("modules")
  void otherModulesUseOnlyTheSharedPackages(Path module) throws IOException {
    if (!module.endsWith("fence-api")) {
      assertThat(
              uses(module).values().stream()
                  .flatMap(Set::stream)
                  .map(LayeringTest::layer)
                  .filter(layer -> layer.startsWith("internal"))
                  .distinct())
          .isSubsetOf(SHARED);
    }
  }

  @ParameterizedTest
  @MethodSource("modules")
  void packagesDependOneWay(Path module) throws IOException {
    Map<String, Set<String>> classes = uses(module);
    assertThat(cycles(classes))
        .allMatch(
            cycle -> cycle.stream().map(LayeringTest::packageOf).distinct().count() == 1,
            "within one package");

    // A module's own package is both its top and its bottom, so only its classes are held to this.
    String top =
        classes.keySet().stream()
            .map(LayeringTest::packageOf)
            .min(Comparator.naturalOrder())
            .orElseThrow();
    Map<String, Set<String>> packages = new TreeMap<>();
    classes.forEach(
        (user, used) ->
            used.forEach(
                type ->
                    packages
                        .computeIfAbsent(packageOf(user), name -> new TreeSet<>())
                        .add(packageOf(type))));
    packages.remove(top);
    assertThat(cycles(packages)).isEmpty();
  }

  @Test
  void aCycleIsFound() {
    Map<String, Set<String>> graph =
        Map.of("a", Set.of("b"), "b", Set.of("c"), "c", Set.of("b", "d"), "d", Set.of("d"));
    assertThat(cycles(graph)).containsExactly(Set.of("b", "c"));
  }

  /** Each largest group of two or more nodes that can all reach each other. */
  private static Set<Set<String>> cycles(Map<String, Set<String>> graph) {
    Map<String, Set<String>> reach = new HashMap<>();
    graph
        .keySet()
        .forEach(
            start -> visit(graph, start, reach.computeIfAbsent(start, node -> new TreeSet<>())));
    Set<Set<String>> cycles = new HashSet<>();
    reach.forEach(
        (start, reached) ->
            cycles.add(
                reached.stream()
                    .filter(node -> reach.getOrDefault(node, Set.of()).contains(start))
                    .collect(Collectors.toSet())));
    cycles.removeIf(cycle -> cycle.size() < 2);
    return cycles;
  }

  private static void visit(Map<String, Set<String>> graph, String node, Set<String> reached) {
    if (reached.add(node)) {
      graph.getOrDefault(node, Set.of()).forEach(next -> visit(graph, next, reached));
    }
  }

  /** Which of Fence's classes each class uses. A nested class counts as the one around it. */
  private static Map<String, Set<String>> uses(Path module) throws IOException {
    List<String> arguments = new ArrayList<>(List.of("-verbose:class", "-filter:none"));
    // File by file, since with a module's descriptor jdeps would want all that it requires.
    try (Stream<Path> files = Files.walk(module.resolve("target/classes"))) {
      files
          .map(Path::toString)
          .filter(file -> file.endsWith(".class") && !file.endsWith("-info.class"))
          .forEach(arguments::add);
    }
    StringWriter report = new StringWriter();
    PrintWriter out = new PrintWriter(report, true);
    assertThat(
            ToolProvider.findFirst("jdeps")
                .orElseThrow()
                .run(out, out, arguments.toArray(String[]::new)))
        .isZero();
    Map<String, Set<String>> uses = new TreeMap<>();
    EDGE.matcher(report.toString())
        .results()
        .forEach(
            edge ->
                uses.computeIfAbsent(edge.group(1), type -> new TreeSet<>()).add(edge.group(2)));
    assertThat(uses).isNotEmpty();
    return uses;
  }

  private static String layer(String type) {
    String name = type.substring(ROOT.length() + 1);
    return name.contains(".") ? packageOf(name) : VALUES.contains(name) ? "values" : "views";
  }

  private static String packageOf(String type) {
    return type.substring(0, type.lastIndexOf('.'));
  }
}
