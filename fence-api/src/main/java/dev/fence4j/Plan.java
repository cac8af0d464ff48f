package dev.fence4j;

import static dev.fence4j.internal.util.Text.section;

import dev.fence4j.internal.boundary.LaunchPlan;
import dev.fence4j.internal.events.EventLog;
import dev.fence4j.internal.util.Text;
import dev.fence4j.spi.WrapRequest;
import java.nio.file.Path;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What a launch runs, from the backend's real renderer. Immutable. It names the child's variables
 * and never shows their values.
 */
public final class Plan {
  final LaunchPlan plan;
  private final WrapRequest request;

  Plan(LaunchPlan plan) {
    this.plan = plan;
    request = plan.request;
  }

  /** The id that this launch's events carry. */
  public String launchId() {
    return request.launchId();
  }

  /** The id of the backend that was chosen. */
  public String backend() {
    return plan.backend.check().backend();
  }

  /** The evidence for the backend. A plan alone can be made for one that is not usable. */
  public Check check() {
    return new Check(plan.backend.check());
  }

  /** Whether the policy is enforced: false when unfenced, and under {@link Mode#MONITOR}. */
  public boolean enforced() {
    return plan.enforced();
  }

  /** The policy as it was given. */
  public Policy policy() {
    return plan.resolved.policy();
  }

  /** The command, as the child receives it. */
  public List<String> command() {
    return request.argv();
  }

  /** The child's working directory, as a real path. */
  public Path directory() {
    return request.directory();
  }

  /** The names of the child's variables. */
  public List<String> environmentNames() {
    return List.copyOf(request.environment().keySet());
  }

  /** What is spawned. */
  public List<String> argv() {
    return plan.wrapping.argv();
  }

  /** The files that the backend rendered, as text for a person. */
  public Map<Path, String> files() {
    Map<Path, String> shown = new LinkedHashMap<>();
    plan.wrapping.files().forEach(file -> shown.put(file.path(), file.preview()));
    return Collections.unmodifiableMap(shown);
  }

  /** Every grant and deny on its real path, with its reason, Fence's own included. */
  public List<PathRule> rules() {
    return request.files().rules();
  }

  /** What the backend grants or hides of its own accord. */
  public List<PathRule> backendRules() {
    return plan.wrapping.backendRules();
  }

  /** Each limit that is kept, and what keeps it, a line each. The wording may change. */
  public List<String> limits() {
    return plan.wrapping.limits();
  }

  /** The guarantees that this launch needs, the backend lacks and the policy tolerated. */
  public Set<Guarantee> toleratedGaps() {
    return plan.backend.gaps();
  }

  /** What a person should know of this launch, a sentence each. The wording may change. */
  public List<String> warnings() {
    return plan.warnings();
  }

  /**
   * Reads this launch's refusals out of text that the host holds, such as an agent's transcript,
   * plain or as JSON lines. Their source is {@link Event.Source#OUTPUT}.
   */
  public List<Event> refusalsIn(String text) {
    EventLog log = new EventLog(launchId(), Mode.ENFORCE, event -> {}, Set.of());
    plan.scan(text, log);
    return log.refusals();
  }

  /**
   * The text with {@code ${NAME}} in place of the value of each variable that the command set or
   * inherited by name, and of each key, whatever its case. Values of under six characters are left,
   * and a value that the child encoded or cut up is not found.
   */
  public String redact(String text) {
    return plan.redact(text);
  }

  /** Plans are equal if they are of the same launch. */
  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Plan that && plan.equals(that.plan);
  }

  @Override
  public int hashCode() {
    return plan.hashCode();
  }

  /** The hosts of keys and request rules are shown with those. */
  private List<String> hostsWithoutRules() {
    Set<String> others = new HashSet<>();
    plan.resolved.http().hosts().forEach(host -> others.add(host.toString()));
    return request.allowedHosts().stream().filter(host -> !others.contains(host)).toList();
  }

  /** The whole plan, laid out for a person. */
  @Override
  public String toString() {
    StringBuilder out = new StringBuilder();
    String version = check().version().map(text -> " " + text).orElse("");
    section(out, "backend", List.of(backend() + version + (enforced() ? "" : " (not enforced)")));
    section(out, "command", List.of(Text.shellWords(command())));
    section(out, "directory", List.of(directory()));
    section(out, "variables", List.of(String.join(" ", environmentNames())));
    section(out, "paths", rules());
    section(
        out,
        "patterns",
        policy().denyPatterns().stream()
            .map(pattern -> (pattern.deniesReading() ? "deny read " : "deny write ") + pattern)
            .toList());
    section(out, "backend's own paths", backendRules());
    section(out, "hosts allowed", request.openNetwork() ? List.of("all") : hostsWithoutRules());
    section(out, "hosts denied", request.deniedHosts());
    section(out, "requests allowed", policy().allowedRequests());
    section(out, "keys", policy().keys());
    section(out, "limits", limits().isEmpty() ? policy().limits().entries() : limits());
    section(out, "tolerated gaps", List.copyOf(toleratedGaps()));
    section(out, "argv", List.of(Text.shellWords(argv())));
    files().forEach((path, text) -> section(out, "file " + path, text.lines().toList()));
    section(out, "warnings", warnings());
    return out.toString();
  }
}
