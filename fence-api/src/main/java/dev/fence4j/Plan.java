package dev.fence4j;

import static dev.fence4j.internal.util.Text.section;

import dev.fence4j.internal.output.StandardRefusals;
import dev.fence4j.internal.policy.ResolvedFiles;
import dev.fence4j.internal.spi.ExtendedFence;
import dev.fence4j.internal.util.Text;
import dev.fence4j.spi.Wrapping;
import java.nio.file.Path;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * What a launch runs, from the backend's real renderer. Immutable. It names the child's variables
 * and never shows their values.
 */
public final class Plan {
  private final Request request;
  private final Choice choice;
  private final Wrapping wrapping;
  private final List<String> warnings;
  private final Redactor redactor;

  Plan(Request request, Choice choice, Wrapping wrapping, List<String> warnings) {
    this.request = request;
    this.choice = choice;
    this.wrapping = wrapping;
    this.warnings = List.copyOf(warnings);
    redactor = new Redactor(request);
  }

  /** The id that this launch's events carry. */
  public String launchId() {
    return request.launchId();
  }

  /** The id of the backend that was chosen. */
  public String backend() {
    return choice.check().backend();
  }

  /** The evidence for the backend. A plan alone can be made for one that is not usable. */
  public Check check() {
    return choice.check();
  }

  /** Whether the policy is enforced: false when unfenced, and under {@link Mode#MONITOR}. */
  public boolean enforced() {
    return choice.fence().enforces() && policy().mode() == Mode.ENFORCE;
  }

  /** The policy as it was given. */
  public Policy policy() {
    return request.policy();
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
    return wrapping.argv();
  }

  /** The files that the backend rendered, as text for a person. */
  public Map<Path, String> files() {
    Map<Path, String> shown = new LinkedHashMap<>();
    wrapping.files().forEach(file -> shown.put(file.path(), file.preview()));
    return Collections.unmodifiableMap(shown);
  }

  /** Every grant and deny on its real path, with its reason, Fence's own included. */
  public List<PathRule> rules() {
    return request.files().rules();
  }

  /** What the backend grants or hides of its own accord. */
  public List<PathRule> backendRules() {
    return wrapping.backendRules();
  }

  /** The guarantees that this launch needs, the backend lacks and the policy tolerated. */
  public Set<Guarantee> toleratedGaps() {
    return choice.gaps();
  }

  /** What a person should know of this launch, a sentence each. The wording may change. */
  public List<String> warnings() {
    return warnings;
  }

  /**
   * Reads this launch's refusals out of text that the host holds, such as an agent's transcript,
   * plain or as JSON lines. Their source is {@link Event.Source#OUTPUT}.
   */
  public List<Event> refusalsIn(String text) {
    EventLog log = new EventLog(launchId(), Mode.ENFORCE, event -> {});
    scan(text).forEach(log::event);
    return log.refusals();
  }

  /**
   * The text with {@code ${NAME}} in place of the value of each variable that the command set or
   * inherited by name, whatever its case. Values of under six characters are left, and a value that
   * the child encoded or cut up is not found.
   */
  public String redact(String text) {
    return redactor.redact(text);
  }

  ResolvedFiles resolvedFiles() {
    return request.files();
  }

  List<Event> scan(String text) {
    List<Event> standard =
        enforced() ? StandardRefusals.in(text, request, request.hostRules()) : List.of();
    return choice.fence() instanceof ExtendedFence own
        ? own.refusals(text, request, standard)
        : standard;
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
    section(out, "backend's own paths", backendRules());
    section(
        out,
        "hosts allowed",
        policy().allowsAllNetwork() ? List.of("all") : policy().allowedHosts());
    section(out, "hosts denied", policy().deniedHosts());
    section(out, "tolerated gaps", List.copyOf(toleratedGaps()));
    section(out, "argv", List.of(Text.shellWords(argv())));
    files().forEach((path, text) -> section(out, "file " + path, text.lines().toList()));
    section(out, "warnings", warnings);
    return out.toString();
  }
}
