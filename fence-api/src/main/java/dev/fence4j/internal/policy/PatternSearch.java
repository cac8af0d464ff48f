package dev.fence4j.internal.policy;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.fence4j.DenyPattern;
import dev.fence4j.FenceException;
import dev.fence4j.PathRule;
import dev.fence4j.Policy;
import dev.fence4j.internal.host.NameListings;
import dev.fence4j.internal.host.NameListings.Listing;
import dev.fence4j.internal.host.PatternRule;
import dev.fence4j.internal.host.PatternRules;
import dev.fence4j.internal.host.RealPaths.Found;
import dev.fence4j.internal.host.RealPaths.Resolved;
import dev.fence4j.internal.policy.Precedence.Mark;
import dev.fence4j.internal.util.Recent;
import dev.fence4j.internal.util.Text;
import dev.fence4j.spi.Access;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.NotDirectoryException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** Finds the paths that match a policy's patterns now, and gives each a deny of its own. */
final class PatternSearch {
  /** How many entries a search may pass, and how many paths it may deny. */
  record Limits(int entries, int matches) {
    static final Limits STATED = new Limits(1_000_000, 10_000);
  }

  /** This many folders are listed at once, on several threads. */
  private static final int BATCH = 512;

  private static final int WORTH_THREADS = 64;

  /** One folder, with the patterns that could match beneath it, and its listing or the failure. */
  private record Visit(
      Path folder,
      List<PatternRule> rules,
      @Nullable Listing listing,
      @Nullable IOException failure) {}

  private final RuleTable table;
  private final Limits limits;
  private final List<PatternRule> rules = new ArrayList<>();
  private final Set<DenyPattern> matched = new HashSet<>();
  private final Set<PathRule> denies = new HashSet<>();
  private final Set<Path> hardLinked = new TreeSet<>();
  private final Set<Path> hidden = new TreeSet<>();
  private int entries;

  PatternSearch(RuleTable table, Limits limits) {
    this.table = table;
    this.limits = limits;
  }

  /** Call it once the table has every grant. */
  PatternRules denyMatches(Policy policy, Recent<Set<String>, NameListings> earlier)
      throws FenceException {
    PatternPlacer placer = new PatternPlacer(table, policy);
    Set<String> texts = new HashSet<>();
    for (DenyPattern pattern : policy.denyPatterns()) {
      PatternRule rule = placer.place(pattern);
      rules.add(rule);
      rule.globs().forEach(placed -> texts.add(placed.glob().textInName()));
    }
    // The search enters no closed folder, so it must also start at each grant inside one.
    Set<Path> starts = new TreeSet<>(placer.starts);
    starts.addAll(placer.grantedFolders);
    for (PatternRule rule : rules) {
      for (Path grant : placer.grantedFolders) {
        denyAtOrAbove(grant, rule);
      }
      for (Path file : placer.grantedFiles) {
        denyAtOrAbove(file, rule);
        if (placer.matchesGrantedFile(rule, file)) {
          denyMatch(file, rule);
        }
      }
    }
    search(starts, earlier.get(texts, () -> new NameListings(texts)));
    addWarnings();
    Precedence precedence = table.precedence;
    return new PatternRules(
        List.copyOf(rules), hidden, path -> precedence.access(path) == Access.NONE);
  }

  private void denyAtOrAbove(Path grant, PatternRule rule) throws FenceException {
    for (Path at = grant; at != null; at = at.getParent()) {
      if (rule.matches(at)) {
        denyMatch(at, rule);
      }
    }
  }

  private void search(Set<Path> starts, NameListings listings) throws FenceException {
    List<Path> folders = new ArrayList<>(starts);
    for (int done = 0; done < folders.size(); ) {
      List<Path> batch = folders.subList(done, Math.min(folders.size(), done + BATCH));
      done += batch.size();
      List<Visit> visits =
          (batch.size() < WORTH_THREADS ? batch.stream() : batch.parallelStream())
              .map(folder -> visit(folder, listings))
              .toList();
      for (Visit visit : visits) {
        if (visit.failure != null) {
          handleFailure(visit, visit.failure);
        } else if (visit.listing != null) {
          denyMatchesIn(visit, visit.listing);
          visit.listing.folders().stream().filter(f -> !starts.contains(f)).forEach(folders::add);
        }
      }
    }
  }

  /** Changes nothing, so that threads can share the work. */
  private Visit visit(Path folder, NameListings listings) {
    Access access = table.precedence.access(folder);
    List<PatternRule> reaching = new ArrayList<>();
    for (PatternRule rule : rules) {
      if (access.compareTo(rule.leaves()) > 0 && rule.reaches(folder)) {
        reaching.add(rule);
      }
    }
    try {
      boolean skipped = reaching.isEmpty() || isKernelFolder(folder);
      return new Visit(folder, reaching, skipped ? null : listings.of(folder), null);
    } catch (IOException e) {
      return new Visit(folder, reaching, null, e);
    }
  }

  private static boolean isKernelFolder(Path folder) {
    String text = folder + "/";
    return text.startsWith("/proc/")
        || text.startsWith("/sys/")
        || (text.startsWith("/dev/") && !text.startsWith("/dev/shm/"));
  }

  private void denyMatchesIn(Visit visit, Listing listing) throws FenceException {
    entries += listing.size();
    if (entries > limits.entries()) {
      throw new FenceException(
          FenceException.TOO_LARGE,
          "The search for %s passed its limit of %d files and folders, at %s."
              .formatted(globOf(visit.rules.get(0)), limits.entries(), Text.quoted(visit.folder)),
          "Grant less, start the glob with a folder's name, or give the bulk as an exception, such"
              + " as \"**/node_modules\".");
    }
    for (Path entry : listing.notable()) {
      for (PatternRule rule : visit.rules) {
        if (rule.matches(entry)) {
          denyMatch(entry, rule);
        }
      }
    }
  }

  private void handleFailure(Visit visit, IOException failure) throws FenceException {
    String folder = Text.quoted(visit.folder);
    if (failure instanceof AccessDeniedException) {
      // An earlier launch may have locked it to keep a match from being found.
      for (PatternRule rule : visit.rules) {
        PathRule deny = rule.denyOf(visit.folder, "it cannot be searched for " + globOf(rule));
        deny(deny.from(PathRule.Origin.BUILT_IN), rule);
      }
      table.warnings.add(folder + " cannot be searched for a pattern, so it is denied whole.");
    } else if (!(failure instanceof NoSuchFileException)
        && !(failure instanceof NotDirectoryException)) {
      throw new FenceException(
          FenceException.BAD_PATH,
          "Cannot search %s for %s: %s"
              .formatted(folder, globOf(visit.rules.get(0)), Text.quoted(failure)),
          "Repair or remove that folder, or give it as an exception.",
          failure);
    }
  }

  private void denyMatch(Path match, PatternRule rule) throws FenceException {
    Resolved resolved = table.paths.resolve(match);
    boolean isLink = !resolved.links().isEmpty();
    // Another launch's placeholder may go at any moment.
    if (!isLink && (resolved.found() == Found.MISSING || resolved.found() == Found.BLANK)) {
      return;
    }
    matched.add(rule.pattern());
    if (!isLink) {
      deny(rule.denyOf(match), rule);
    } else if (mayHoldSecret(resolved.real(), match) && !rule.isExcepted(resolved.real())) {
      String reason = "linked from %s, which matches %s".formatted(match, globOf(rule));
      deny(rule.denyOf(match, reason), rule);
    }
    if (resolved.found() == Found.FILE && rule.leaves() == Access.NONE && hasTwoNames(match)) {
      hardLinked.add(match);
    }
  }

  /** A link to /dev/null, to the system's files or to a parent must not close those. */
  private static boolean mayHoldSecret(Path target, Path link) {
    return !isKernelFolder(target) && !AliasDenies.isPublic(target) && !link.startsWith(target);
  }

  private static boolean hasTwoNames(Path file) {
    try {
      return !Files.getAttribute(file, "unix:nlink", NOFOLLOW_LINKS).equals(1);
    } catch (IOException gone) {
      return false;
    }
  }

  private void deny(PathRule deny, PatternRule rule) throws FenceException {
    if (denies.add(deny) && denies.size() > limits.matches()) {
      throw new FenceException(
          FenceException.TOO_LARGE,
          "With %s, the policy's patterns pass their limit of %d matches."
              .formatted(globOf(rule), limits.matches()),
          "Match their folders instead, narrow the glob, or give it an exception.");
    }
    if (rule.leaves() == Access.NONE) {
      hidden.add(table.deny(deny, Mark.DENY_READ).real());
    } else {
      table.deny(deny, Mark.DENY_WRITE);
    }
  }

  private void addWarnings() {
    for (PatternRule rule : rules) {
      String glob = rule.pattern().glob();
      if (!matched.contains(rule.pattern())) {
        String hint = "";
        if (rule.globs().isEmpty()) {
          hint = " It applies only under granted folders, and the policy has none.";
        } else if (!glob.contains("/") && !glob.contains("**")) {
          hint =
              " It looks only at the top of each grant: "
                  + Text.quoted("**/" + glob)
                  + " looks at every depth.";
        }
        table.warnings.add(
            "The pattern %s matches nothing that the launch could otherwise %s.%s"
                .formatted(rule.pattern(), rule.leaves() == Access.NONE ? "read" : "write", hint));
      }
    }
    if (!hardLinked.isEmpty()) {
      table.warnings.add(
          "A pattern hides %s%s, but a hard link gives it another name, which may stay readable."
              .formatted(
                  Text.quoted(hardLinked.iterator().next()),
                  hardLinked.size() == 1 ? "" : " (and " + (hardLinked.size() - 1) + " like it)"));
    }
  }

  private static String globOf(PatternRule rule) {
    return Text.quoted(rule.pattern().glob());
  }
}
