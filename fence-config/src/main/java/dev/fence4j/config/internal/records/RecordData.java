package dev.fence4j.config.internal.records;

import dev.fence4j.Check;
import dev.fence4j.Ending;
import dev.fence4j.Event;
import dev.fence4j.Guarantee;
import dev.fence4j.HostChange;
import dev.fence4j.Mode;
import dev.fence4j.Outcome;
import dev.fence4j.PathRule;
import dev.fence4j.Plan;
import dev.fence4j.Policy;
import dev.fence4j.ResourceUsage;
import dev.fence4j.Watching;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** What a run record holds. This is the one place that decides what is taken from a launch. */
public record RecordData(
    String launchId,
    Backend backend,
    CommandSummary command,
    Rules policy,
    Result result,
    Watching watching,
    Events refusals,
    Events activity,
    List<String> warnings) {

  public record Backend(
      String id,
      Optional<String> version,
      boolean tested,
      List<String> trial,
      List<PathRule> rules) {}

  public record CommandSummary(
      String program, int argumentCount, String directory, List<String> variables) {}

  public record Rules(
      String digest,
      Mode mode,
      boolean enforced,
      List<PathRule> paths,
      boolean confinesReads,
      boolean hasPrivateHome,
      List<String> allowedHosts,
      List<String> deniedHosts,
      boolean allNetwork,
      Map<RuleList, List<String>> lists,
      List<Guarantee> toleratedGaps) {}

  public record Result(
      Instant started,
      Instant ended,
      int exitCode,
      boolean timedOut,
      Optional<Ending> ending,
      Optional<ResourceUsage> usage,
      List<String> failures,
      List<String> notices,
      List<HostChange> hostChanges) {}

  public record Events(List<Event> all, boolean truncated) {
    /** Caps the events' size, so that a child cannot make its record too large to write. */
    private static final long BYTES = 20 << 20;

    private static final int BYTES_BESIDE_TEXT = 350;
    private static final int BYTES_PER_ESCAPE = 6;

    public static Events of(List<Event> events, boolean truncated, Plan plan) {
      List<Event> kept = new ArrayList<>();
      long bytes = 0;
      for (Event event : events) {
        Event redacted = redacted(event, plan);
        String text =
            redacted.target() + redacted.program().orElse("") + redacted.rule().orElse("");
        long size = BYTES_BESIDE_TEXT + text.chars().mapToLong(Events::bytesAtMost).sum();
        if (bytes + size <= BYTES) {
          bytes += size;
          kept.add(redacted);
        }
      }
      return new Events(List.copyOf(kept), truncated || kept.size() < events.size());
    }

    private static long bytesAtMost(int c) {
      return c >= ' ' && c <= '~' && c != '"' && c != '\\' ? 1 : BYTES_PER_ESCAPE;
    }

    private static Event redacted(Event event, Plan plan) {
      Event.Builder copy =
          Event.builder(event.operation(), plan.redact(event.target()), event.source())
              .verdict(event.verdict())
              .time(event.time())
              .count(event.count())
              .traffic(event.bytesSent(), event.bytesReceived(), event.duration());
      event.program().map(plan::redact).ifPresent(copy::program);
      event.rule().map(plan::redact).ifPresent(copy::rule);
      return copy.build();
    }
  }

  public static RecordData of(Outcome outcome) {
    Plan plan = outcome.plan();
    Check check = plan.check();
    Policy policy = plan.policy();
    // No argument is kept, since any of them may be a password. The program is cut too: it is
    // NAME=value when the command was meant for a shell.
    String program = plan.redact(plan.command().get(0)).replaceFirst("(?s)([=\\s]).*", "$1...");
    int arguments = plan.command().size() - 1;
    return new RecordData(
        plan.launchId(),
        new Backend(
            plan.backend(),
            check.version(),
            check.versionTested(),
            check.trial(),
            plan.backendRules()),
        new CommandSummary(
            program, arguments, plan.directory().toString(), plan.environmentNames()),
        new Rules(
            policy.digest(),
            policy.mode(),
            plan.enforced(),
            plan.rules(),
            policy.confinesReads(),
            policy.hasPrivateHome(),
            policy.allowedHosts(),
            policy.deniedHosts(),
            policy.allowsAllNetwork(),
            RuleList.of(policy),
            List.copyOf(plan.toleratedGaps())),
        new Result(
            outcome.started(),
            outcome.ended(),
            outcome.exitCode(),
            outcome.timedOut(),
            Optional.of(outcome.ending()),
            Optional.of(outcome.usage()).filter(ResourceUsage::measured),
            outcome.failures().stream().map(e -> plan.redact(e.toString())).toList(),
            outcome.notices().stream().map(notice -> plan.redact(notice.toString())).toList(),
            outcome.hostChanges().stream()
                .map(
                    change ->
                        HostChange.of(change.time(), change.allows(), plan.redact(change.entry())))
                .toList()),
        outcome.watching(),
        Events.of(outcome.refusals(), outcome.refusalsTruncated(), plan),
        Events.of(outcome.activity(), outcome.activityTruncated(), plan),
        plan.warnings().stream().map(plan::redact).toList());
  }
}
