package dev.fence4j.seatbelt;

import dev.fence4j.PathRule.Kind;
import dev.fence4j.Policy;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.RandomDistribution;

/** Generated path rules over a small tree, in which they overlap often. */
record Scenario(List<Entry> entries) {
  /** One name starts with the other, and the third is never on the disk. */
  private static final List<String> NAMES = List.of("a", "ab", "absent");

  private static final int DEPTH = 4;

  record Entry(Kind kind, String path) {}

  static Arbitrary<Scenario> any() {
    Arbitrary<String> path =
        Arbitraries.of("a", "a", "a", "a", "ab", "absent")
            .list()
            .ofMaxSize(DEPTH)
            .withSizeDistribution(RandomDistribution.uniform())
            .map(names -> String.join("/", names));
    return Combinators.combine(Arbitraries.of(Kind.class), path)
        .as(Entry::new)
        .filter(entry -> !entry.kind().isGrant() || !entry.path().contains("absent"))
        .list()
        .ofMinSize(1)
        .ofMaxSize(7)
        .map(Scenario::new);
  }

  /** Makes the tree, and returns every path that a rule can name, and one beneath each leaf. */
  static List<Path> layOut(Requests requests) throws IOException {
    List<Path> paths = new ArrayList<>();
    walk(requests, "tree", 0, paths);
    return paths;
  }

  private static void walk(Requests requests, String at, int depth, List<Path> paths)
      throws IOException {
    boolean absent = at.contains("absent");
    paths.add(absent ? requests.root.resolve(at) : requests.folder(at));
    if (depth == DEPTH || absent) {
      paths.add(requests.root.resolve(at).resolve("a"));
      return;
    }
    for (String name : NAMES) {
      walk(requests, at + "/" + name, depth + 1, paths);
    }
  }

  List<Path> paths(Kind kind, Requests requests) {
    return entries.stream()
        .filter(entry -> entry.kind() == kind)
        .map(entry -> requests.root.resolve("tree").resolve(entry.path()))
        .toList();
  }

  Policy.Builder policy(Requests requests) {
    Policy.Builder policy = Policy.builder();
    paths(Kind.ALLOW_WRITE, requests).forEach(policy::allowWrite);
    paths(Kind.DENY_WRITE, requests).forEach(policy::denyWrite);
    paths(Kind.ALLOW_READ, requests).forEach(policy::allowRead);
    paths(Kind.DENY_READ, requests).forEach(policy::denyRead);
    return policy;
  }
}
