package dev.fence4j.seatbelt;

import static dev.fence4j.PathRule.Kind.ALLOW_READ;
import static dev.fence4j.PathRule.Kind.ALLOW_WRITE;
import static dev.fence4j.PathRule.Kind.DENY_READ;
import static dev.fence4j.PathRule.Kind.DENY_WRITE;
import static dev.fence4j.seatbelt.Filter.Kind.LITERAL;
import static dev.fence4j.seatbelt.Filter.Kind.SUBPATH;
import static dev.fence4j.seatbelt.Rule.READ;
import static dev.fence4j.seatbelt.Rule.WRITE;

import dev.fence4j.PathRule;
import dev.fence4j.internal.host.RealPaths;
import dev.fence4j.spi.Access;
import dev.fence4j.spi.FileRules;
import dev.fence4j.spi.WrapRequest;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;

/**
 * The file rules of a profile.
 *
 * <p>Apple does not document whether a rule on one operation outranks a later rule on its whole
 * family. So paths are granted and denied only by family, each deny comes after the grants, and a
 * deeper grant is an exception within the deny. Either reading then gives the same verdicts.
 */
final class FileSection {
  private static final Path ROOT = Path.of("/");

  /** The paths where reading or writing is granted, and where it is denied, with the exceptions. */
  private record Edges(List<Path> grants, Map<Path, List<Path>> denies) {}

  private final WrapRequest request;
  private final FileRules files;
  private final Options options;
  private final List<Path> programs;
  private final List<Rule> system;
  private final Map<Path, Access> regions = new LinkedHashMap<>();
  private final List<Rule> rules = new ArrayList<>();

  /** The child may read the {@code generated} paths. No regex lets it write {@code programs}. */
  FileSection(WrapRequest request, Options options, List<Path> generated, List<Path> programs) {
    this.request = request;
    this.options = options;
    this.programs = programs;
    files = request.files();
    system = confinesReads(files) ? Xcode.confinedReads(request, options) : List.of();
    files.regions().forEach(region -> regions.put(region.path(), region.access()));
    generated.forEach(path -> regions.put(path, Access.READ));
  }

  static boolean confinesReads(FileRules files) {
    return files.access(ROOT) == Access.NONE;
  }

  List<Rule> rules() {
    Edges reads = edges(access -> access != Access.NONE);
    Edges writes = edges(access -> access == Access.WRITE);
    addExtras();
    rules.addAll(Baseline.DEVICES.rules());
    if (request.terminal()) {
      rules.addAll(Baseline.TERMINAL.rules());
    }
    if (!confinesReads(files)) {
      rules.add(Rule.always(Rule.Action.ALLOW, "Reads start open.", READ));
    } else {
      rules.add(Rule.allow("Read grants.", MacPaths.filters(reads.grants(), SUBPATH), READ));
    }
    rules.add(Rule.allow("Write grants.", MacPaths.filters(writes.grants(), SUBPATH), WRITE));
    rules.add(Rule.deny("Read denies, less the grants inside them.", denied(reads), READ));
    rules.add(Rule.deny("Write denies inside grants.", denied(writes), WRITE));
    rules.add(Rule.deny("Read denies by regex.", options.regexFilters(DENY_READ), READ, WRITE));
    rules.add(Rule.deny("Write denies by regex.", options.regexFilters(DENY_WRITE), WRITE));
    addLaterNames();
    rules.add(
        Rule.allow(
            "Resolving a granted path needs the hidden folders on the way, but not their content.",
            MacPaths.filters(hiddenSteps(reads), LITERAL),
            "file-read-metadata"));
    rules.add(
        Rule.deny(
            "Renaming or replacing one of these would carry a path out of its rule.",
            MacPaths.filters(pins(writes), LITERAL),
            "file-write-unlink",
            "file-write-create"));
    return rules;
  }

  /**
   * Denies the paths that a deny would name if the host replaced a link on its way. Only content is
   * hidden there, since the link itself must stay readable for a grant that lies behind it.
   */
  private void addLaterNames() {
    Map<Path, Access> later = new TreeMap<>(files.deniedIfReplaced());
    List<Path> all = List.copyOf(later.keySet());
    List<Path> hidden = all.stream().filter(path -> later.get(path) == Access.NONE).toList();
    String reason = "Denied names that have no file, or now lead elsewhere.";
    rules.add(Rule.deny(reason, covering(hidden), "file-read-data"));
    rules.add(Rule.deny(reason, covering(all), WRITE));
  }

  /**
   * Adds this backend's own grants: the system's folders and the regexes. They come first, followed
   * by every deny, so that they open nothing which the policy closes.
   */
  private void addExtras() {
    List<Filter> reads = options.regexFilters(ALLOW_READ, ALLOW_WRITE);
    List<Filter> writes = options.regexFilters(ALLOW_WRITE);
    rules.addAll(system);
    rules.add(Rule.allow("Read grants by regex.", reads, READ));
    rules.add(Rule.allow("Write grants by regex.", writes, WRITE));

    List<Path> systemFolders = paths(system);
    List<Path> unreadable =
        files.denies().stream()
            .filter(deny -> deny.kind() == DENY_READ)
            .map(PathRule::path)
            .filter(path -> !reads.isEmpty() || overlaps(path, systemFolders))
            .toList();
    String reason = "The policy's denies outrank the grants above.";
    rules.add(Rule.deny(reason, covering(unreadable), READ));
    rules.add(Rule.deny(reason, covering(writes.isEmpty() ? List.of() : protectedPaths()), WRITE));
  }

  /** The paths that the filters of some baseline rules name. */
  static List<Path> paths(List<Rule> rules) {
    return rules.stream().flatMap(Rule::texts).map(text -> Path.of(text.value())).toList();
  }

  private static boolean overlaps(Path path, List<Path> folders) {
    Path folded = Path.of(MacPaths.folded(path));
    return folders.stream()
        .map(folder -> Path.of(MacPaths.folded(folder)))
        .anyMatch(folder -> folder.startsWith(folded) || folded.startsWith(folder));
  }

  /** The paths that this backend's own grants must not make writable. */
  private List<Path> protectedPaths() {
    List<Path> protectedPaths = new ArrayList<>(programs);
    files.denies().forEach(deny -> protectedPaths.add(deny.path()));
    return protectedPaths;
  }

  private Edges edges(Predicate<Access> isOpen) {
    Edges edges = new Edges(new ArrayList<>(), new LinkedHashMap<>());
    Map<Path, Boolean> open = new LinkedHashMap<>();
    regions.forEach(
        (path, access) -> {
          Path above = path.getParent();
          while (above != null && !open.containsKey(above)) {
            above = above.getParent();
          }
          boolean opens = isOpen.test(access);
          if (opens == (above != null && open.getOrDefault(above, false))) {
            return;
          }
          open.put(path, opens);
          if (!opens) {
            edges.denies().put(path, new ArrayList<>());
            return;
          }
          edges.grants().add(path);
          // The exception goes in every deny above, since each of them covers all its descendants.
          for (; above != null; above = above.getParent()) {
            List<Path> holes = edges.denies().get(above);
            if (holes != null && holes.stream().noneMatch(path::startsWith)) {
              holes.add(path);
            }
          }
        });
    return edges;
  }

  private static List<Filter> denied(Edges edges) {
    List<Filter> filters = new ArrayList<>();
    for (Map.Entry<Path, List<Path>> deny : edges.denies().entrySet()) {
      List<Path> path = List.of(deny.getKey());
      List<Filter> granted = MacPaths.filters(deny.getValue(), SUBPATH);
      filters.addAll(MacPaths.filters(path, LITERAL));
      MacPaths.filters(path, SUBPATH).forEach(tree -> filters.add(tree.except(granted)));
    }
    return filters;
  }

  /** Adds a literal, since a subpath alone is reported not to cover creating the folder itself. */
  private static List<Filter> covering(List<Path> paths) {
    return MacPaths.filters(paths, LITERAL, SUBPATH);
  }

  private Set<Path> hiddenSteps(Edges reads) {
    Set<Path> steps = new TreeSet<>();
    List<Path> ends = new ArrayList<>(reads.grants());
    ends.add(request.directory());
    ends.addAll(files.links().keySet());
    if (confinesReads(files)) {
      paths(system).forEach(folder -> addParents(folder, steps));
      options.regexes().stream()
          .filter(regex -> regex.kind().isGrant())
          .forEach(regex -> ends.add(regex.folder()));
    }
    steps.addAll(ends);
    ends.forEach(end -> addParents(end, steps));
    steps.removeIf(step -> regions.getOrDefault(step, files.access(step)) != Access.NONE);
    return steps;
  }

  private Set<Path> pins(Edges writes) {
    Set<Path> ends = new TreeSet<>();
    options.regexes().stream()
        .filter(regex -> !regex.kind().isGrant())
        .forEach(regex -> ends.add(regex.folder()));
    if (!options.regexFilters(ALLOW_WRITE).isEmpty()) {
      ends.addAll(files.waypoints());
      protectedPaths().forEach(path -> addParents(path, ends));
    }
    Set<Path> pins = new TreeSet<>(ends);
    ends.forEach(end -> addParents(end, pins));
    for (Path name : files.deniedIfReplaced().keySet()) {
      RealPaths.upFrom(name.getParent())
          .filter(folder -> files.access(folder) == Access.WRITE)
          .forEach(pins::add);
    }
    pins.addAll(writes.grants());
    pins.addAll(files.pins());
    pins.addAll(files.pinnedLinks());
    return pins;
  }

  private static void addParents(Path path, Collection<Path> parents) {
    RealPaths.upFrom(path.getParent()).forEach(parents::add);
  }
}
