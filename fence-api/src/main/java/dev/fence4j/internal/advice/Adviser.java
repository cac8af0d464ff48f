package dev.fence4j.internal.advice;

import dev.fence4j.Event;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;

/** Sets a launch's harmless refusals aside, and groups the others by cause. */
public final class Adviser {
  private static final Set<String> FOLDER_KINDS =
      Set.of(Remedy.READ, Remedy.WRITE, Remedy.WORKSPACE);
  private static final Set<String> LOCALHOST = Set.of("127.0.0.1", "::1");

  private final Circumstances launch;
  private final List<Refusal> refusals;
  private final List<ToolUse> tools;
  private final FileCauses files;
  private final HostCauses hosts;

  /** The causes, and the refusals that need none. */
  public record Findings(List<Explanation> explanations, List<Event> harmless) {}

  private Adviser(Circumstances launch, List<Event> events) {
    this.launch = launch;
    refusals = events.stream().map(Refusal::of).toList();
    // Maven and Gradle share registries, so the one that ran has the first say.
    tools =
        BuildTool.ALL.stream()
            .map(tool -> new ToolUse(tool, launch, refusals))
            .sorted(Comparator.comparing(use -> !use.ran()))
            .toList();
    files = new FileCauses(launch);
    hosts = new HostCauses(launch);
  }

  /** With no refusals, it looks at nothing. */
  public static Findings on(List<Event> refusals, Supplier<Circumstances> launch) {
    return refusals.isEmpty()
        ? new Findings(List.of(), List.of())
        : new Adviser(launch.get(), refusals).find();
  }

  private Findings find() {
    List<Event> harmless = new ArrayList<>();
    Map<Refusal, Cause> causes = new LinkedHashMap<>();
    for (Refusal refusal : refusals) {
      if (isHarmless(refusal)) {
        harmless.add(refusal.event());
      } else {
        causes.put(refusal, cause(refusal));
      }
    }
    joinLookups(causes);
    joinLocalhost(causes);
    joinNestedFolders(causes);
    Map<Cause, List<Refusal>> groups = new LinkedHashMap<>();
    causes.forEach(
        (refusal, cause) -> groups.computeIfAbsent(cause, key -> new ArrayList<>()).add(refusal));
    List<Explanation> explanations = new ArrayList<>();
    groups.forEach((cause, group) -> explanations.add(Explanation.of(cause, group)));
    return new Findings(List.copyOf(explanations), List.copyOf(harmless));
  }

  private boolean isHarmless(Refusal refusal) {
    return Probes.isProbe(refusal, launch)
        || RequestCauses.isSpareConnection(refusal, launch)
        || tools.stream().anyMatch(use -> use.probed(refusal));
  }

  private Cause cause(Refusal refusal) {
    Event event = refusal.event();
    if (refusal.is(Event.FORK)) {
      return Cause.closed(
          "the policy limits processes and threads together"
              + (event.rule().orElse("").contains("killed") ? ", so the command was killed" : ""),
          "Run fewer at once, as with a lower -j, or raise limitProcesses (--processes).");
    }
    // Seatbelt's rule is one word that only names the call.
    Optional<String> ownRule =
        event.rule().filter(rule -> event.source() == Event.Source.KERNEL && rule.contains(" "));
    if (ownRule.isPresent()) {
      return Cause.closed(ownRule.get(), "No grant would allow it.");
    }
    if (RequestCauses.explains(refusal)) {
      return RequestCauses.of(event);
    }
    if (!isDeniedHost(refusal)) {
      for (ToolUse use : tools) {
        Optional<Cause> lack = use.explain(refusal);
        if (lack.isPresent()) {
          return lack.get();
        }
      }
    }
    if (refusal.isNamedLookup()) {
      return hosts.ofLookup(event, refusal.host().orElseThrow());
    }
    if (refusal.isLookup()) {
      return hosts.ofLookup();
    }
    return refusal
        .path()
        .map(path -> files.of(refusal, path))
        .or(() -> refusal.host().map(host -> hosts.of(event, host)))
        .orElseGet(() -> withoutATarget(refusal));
  }

  private boolean isDeniedHost(Refusal refusal) {
    return refusal.host().flatMap(launch.hosts()::denyMatching).isPresent();
  }

  private static Cause withoutATarget(Refusal refusal) {
    return switch (refusal.event().operation()) {
      case Event.SOCKET ->
          Cause.closed(
              "the host's Unix sockets lead to services outside the sandbox", Cause.DO_WITHOUT);
      case Event.SIGNAL -> Cause.closed("that process is outside the sandbox", Cause.DO_WITHOUT);
      case Event.CONNECT ->
          Cause.closed(
              "the host is not listed, and the report does not name it",
              "Find the host in the command's output, and allow that.");
      case Event.READ, Event.WRITE ->
          refusal.target().startsWith("/")
              ? Cause.closed(
                  "no rule grants it",
                  "A rule can name that path only in a UTF-8 locale (LC_ALL=C.UTF-8).")
              : Cause.closed(
                  "no rule grants it, and the message does not give its whole path",
                  "Use an absolute path, so that the refusal can be explained.");
      default -> Cause.closed("no rule can allow that", Cause.DO_WITHOUT);
    };
  }

  /** A connection to a name server, its query and the host that is then printed are one attempt. */
  private static void joinLookups(Map<Refusal, Cause> causes) {
    List<Refusal> printed =
        causes.keySet().stream()
            .filter(each -> each.isFromOutput() && each.host().isPresent())
            .toList();
    List<Refusal> queries = causes.keySet().stream().filter(Refusal::isNamedLookup).toList();
    for (Refusal query : queries) {
      // The printed form may have a port, and so the narrower entry.
      printed.stream()
          .filter(each -> each.host().orElseThrow().host().equals(query.target()))
          .findFirst()
          .map(causes::get)
          .ifPresent(cause -> causes.put(query, cause));
    }
    List<Refusal> named = queries.isEmpty() ? printed : queries;
    if (named.isEmpty()) {
      return;
    }
    Map<Refusal, Cause> before = new HashMap<>(causes);
    causes.replaceAll(
        (refusal, cause) -> {
          if (!refusal.isUnnamedLookup()) {
            return cause;
          }
          Refusal same =
              named.stream()
                  .filter(each -> each.program().equals(refusal.program()))
                  .findFirst()
                  .orElse(named.get(0));
          return before.getOrDefault(same, cause);
        });
  }

  /** The kernel reports each address of {@code localhost}, and the program then prints the name. */
  private static void joinLocalhost(Map<Refusal, Cause> causes) {
    Map<Remedy, Cause> offered = offered(causes);
    causes.replaceAll(
        (refusal, cause) ->
            refusal
                .host()
                .filter(host -> LOCALHOST.contains(host.host()) && cause.remedy().isPresent())
                .filter(host -> refusal.event().source() == Event.Source.KERNEL)
                .map(host -> offered.get(new Remedy(Remedy.HOST, "localhost:" + host.port())))
                .orElse(cause));
  }

  private static Map<Remedy, Cause> offered(Map<Refusal, Cause> causes) {
    Map<Remedy, Cause> offered = new HashMap<>();
    causes
        .values()
        .forEach(cause -> cause.remedy().ifPresent(by -> offered.putIfAbsent(by, cause)));
    return offered;
  }

  /** A folder needs no advice of its own if one above it is offered in the same way. */
  private static void joinNestedFolders(Map<Refusal, Cause> causes) {
    Map<Remedy, Cause> offered = offered(causes);
    causes.replaceAll(
        (refusal, cause) -> {
          Cause widest = cause;
          Remedy own = cause.remedy().filter(by -> FOLDER_KINDS.contains(by.kind())).orElse(null);
          if (own != null) {
            for (Path at = Path.of(own.value()); at != null; at = at.getParent()) {
              widest = offered.getOrDefault(new Remedy(own.kind(), at.toString()), widest);
            }
          }
          return widest;
        });
  }
}
