package dev.fence4j.internal.advice;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.fence4j.Event;
import dev.fence4j.internal.host.ToolchainGrant;
import dev.fence4j.internal.net.Endpoint;
import dev.fence4j.internal.util.FileStart;
import dev.fence4j.spi.Access;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** What one build tool did in a launch, and whether it lacked its toolchain. */
final class ToolUse {
  private static final int MAX_SETTINGS = 1 << 16;

  private static final Pattern NAMES_A_REGISTRY =
      Pattern.compile(
          "(?i)registry\\w*[\"']?\\s*[=: ]|<mirror>|<repository>|index|replace-with|GOPROXY"
              + "|repositories");

  /** How the names of registries start, whoever runs them. */
  private static final Pattern REGISTRY =
      Pattern.compile("(registry|repo\\d*|repository|index|plugins|packages|mirror)\\..*");

  /** The records that a tool keeps beside its packages, and works without. */
  private static final Pattern BOOKKEEPING =
      Pattern.compile(
          "/(\\.npm|_update-notifier-last-checked|resolver-status\\.properties|_remote\\.repositories"
              + "|selfcheck\\.json|\\.global-cache[\\w-]*|\\.package-cache[\\w-]*)$"
              + "|\\.lastUpdated$|/(_logs|\\.locks|selfcheck|telemetry)(/|$)");

  private final BuildTool tool;
  private final Circumstances launch;
  private final List<Path> settings;
  private final List<Path> caches;
  private final boolean hasToolchain;
  private final boolean ran;
  private final boolean fetched;
  private final Optional<Path> hiddenRegistry;
  private final boolean lacksToolchain;

  ToolUse(BuildTool tool, Circumstances launch, List<Refusal> refusals) {
    this.tool = tool;
    this.launch = launch;
    settings = tool.settingsIn(launch.homes());
    caches = tool.cachesIn(launch.homes());
    hasToolchain = ToolchainGrant.isIn(launch.resolved().policy(), tool.name());
    boolean named = launch.command().has(tool.programs());
    ran = named || refusals.stream().anyMatch(each -> tool.isProgram(each.program()) || owns(each));
    fetched =
        (named && launch.command().has(tool.fetching()))
            || refusals.stream().anyMatch(this::isByAFetch);
    hiddenRegistry = hasToolchain ? Optional.empty() : findHiddenRegistry();
    lacksToolchain =
        !hasToolchain
            && !launch.succeeded()
            && refusals.stream().anyMatch(each -> isFallback(each) || showsANeed(each));
  }

  private boolean isByAFetch(Refusal refusal) {
    return tool.isProgram(refusal.program())
        && Stream.of(refusal.program().split(" ")).anyMatch(tool.fetching()::contains);
  }

  private boolean showsANeed(Refusal refusal) {
    if (!owns(refusal)) {
      return false;
    }
    if (isSettings(refusal)) {
      return fetched && hiddenRegistry.isPresent();
    }
    // npm has no cache at all if it cannot make its folder.
    return !BOOKKEEPING.matcher(refusal.target()).find()
        || (fetched && refusal.target().endsWith("/.npm"));
  }

  /** Whether the tool was refused its own settings or caches in the person's home. */
  private boolean owns(Refusal refusal) {
    if (isSettings(refusal)) {
      return refusal.is(Event.READ) && tool.mayBe(refusal.program());
    }
    return refusal
        .path()
        .filter(
            path ->
                (tool.mayBe(refusal.program()) && caches.stream().anyMatch(path::startsWith))
                    || (tool.isProgram(refusal.program()) && leadsToACache(path)))
        .isPresent();
  }

  private boolean leadsToACache(Path path) {
    return !Files.exists(path) && caches.stream().anyMatch(cache -> cache.startsWith(path));
  }

  private boolean isSettings(Refusal refusal) {
    return refusal.path().filter(settings::contains).isPresent();
  }

  /** Whether the tool carried on, or would have failed in the same way, without this. */
  boolean probed(Refusal refusal) {
    if (isUpdateCheck(refusal) || (launch.succeeded() && isForNewerPackages(refusal))) {
      return true;
    }
    return owns(refusal)
        && !lacksToolchain
        && (launch.succeeded() || isSettings(refusal) || !showsANeed(refusal));
  }

  /** A build that has its packages may still ask for newer ones, or for an audit. */
  private boolean isForNewerPackages(Refusal refusal) {
    return isFallback(refusal)
        || (ran
            && (refusal.program().isEmpty() || tool.mayBe(refusal.program()))
            && refusal.host().filter(this::looksLikeItsRegistry).isPresent());
  }

  /** Any npm command may ask its registry for a newer npm, and says nothing if that fails. */
  private boolean isUpdateCheck(Refusal refusal) {
    if (!tool.equals(BuildTool.NPM) || !ran || fetched || refusal.isFromOutput()) {
      return false;
    }
    return refusal.isLookup()
        ? tool.isProgram(refusal.program())
        : refusal.event().count() == 1
            && (refusal.program().isEmpty() || tool.isProgram(refusal.program()))
            && refusal.host().filter(this::looksLikeItsRegistry).isPresent();
  }

  /** Whether the tool went to this host only because it could not see which one the person uses. */
  boolean isFallback(Refusal refusal) {
    Optional<Endpoint> host = refusal.host().filter(this::couldBeADefault);
    if (hiddenRegistry.isEmpty() || host.isEmpty() || isUpdateCheck(refusal)) {
      return false;
    }
    String program = refusal.program();
    return tool.isProgram(program)
        || (program.isEmpty() && fetched)
        || ((program.isEmpty() || tool.mayBe(program)) && looksLikeItsRegistry(host.get()));
  }

  private boolean couldBeADefault(Endpoint host) {
    return host.address().isEmpty()
        && !host.isLoopback()
        && launch.command().hosts().stream().noneMatch(named -> named.host().equals(host.host()));
  }

  private boolean looksLikeItsRegistry(Endpoint host) {
    return (ran && REGISTRY.matcher(host.host()).matches())
        || tool.labels().stream().anyMatch(label -> ("." + host.host()).contains("." + label));
  }

  /** The person's settings that name a registry, if the tool could not see them. */
  private Optional<Path> findHiddenRegistry() {
    return settings.stream()
        .filter(
            file ->
                launch.resolved().policy().hasPrivateHome()
                    || launch.resolved().files().access(file) == Access.NONE)
        .filter(ToolUse::namesARegistry)
        .findFirst();
  }

  /** The file may hold a login, so nothing of it is kept but this answer. */
  private static boolean namesARegistry(Path file) {
    if (!Files.isRegularFile(file)) {
      return false;
    }
    try {
      String text = new String(FileStart.read(file, MAX_SETTINGS), ISO_8859_1);
      return NAMES_A_REGISTRY.matcher(text).find();
    } catch (IOException unreadable) {
      return false;
    }
  }

  boolean ran() {
    return ran;
  }

  /** The cause, if the toolchain would put an end to this refusal. */
  Optional<Cause> explain(Refusal refusal) {
    // A tool that prints no host's name leaves only its look-up.
    boolean ownLookup =
        refusal.isUnnamedLookup()
            && ran
            && tool.mayBe(refusal.program())
            && launch.command().hosts().isEmpty();
    boolean lookedForItsRegistry =
        ownLookup && !launch.succeeded() && fetched && hiddenRegistry.isPresent();
    boolean covered = lacksToolchain && (owns(refusal) || isFallback(refusal) || ownLookup);
    if (!covered && !lookedForItsRegistry) {
      return Optional.empty();
    }
    String reason =
        hiddenRegistry
            .map(
                file ->
                    "your %s is hidden, so the tool does not know your own registry"
                        .formatted(file.getFileName()))
            .orElse("your own caches stay read-only, since builds outside run what is in them");
    String action =
        "To allow the build, add the %s toolchain, which gives it private caches and your"
            + " registry, without your logins.";
    return Optional.of(
        Cause.allowedBy(Remedy.TOOLCHAIN, tool.name(), reason, action.formatted(tool.name())));
  }
}
