package dev.fence4j.config;

import static dev.fence4j.config.JsonWriter.object;

import dev.fence4j.Event;
import dev.fence4j.Mode;
import dev.fence4j.PathRule;
import dev.fence4j.Watching;
import dev.fence4j.config.RecordData.Backend;
import dev.fence4j.config.RecordData.Ending;
import dev.fence4j.config.RecordData.Events;
import dev.fence4j.config.RecordData.Rules;
import dev.fence4j.config.RecordData.Subject;
import dev.fence4j.internal.net.HostRules;
import dev.fence4j.internal.util.Text;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/** Version 1 of the run record. */
final class RecordFormat {
  static final String REFUSALS = "refusals";
  static final String ACTIVITY = "activity";

  private static final String WHOLE = "write a whole number that is not negative";

  private RecordFormat() {}

  static Map<String, Object> write(RecordData data) {
    Backend backend = data.backend();
    Subject command = data.command();
    Rules policy = data.policy();
    Ending ending = data.ending();
    Map<String, Object> json = object("version", 1, "launchId", data.launchId());
    json.put(
        "backend",
        object(
            "id", backend.id(),
            "version", backend.version(),
            "versionTested", backend.tested(),
            "trial", backend.trial(),
            "rules", write(backend.rules())));
    json.put(
        "command",
        object(
            "program", command.program(),
            "argumentCount", command.argumentCount(),
            "directory", command.directory(),
            "variables", command.variables()));
    json.put(
        "policy",
        object(
            "digest", policy.digest(),
            "mode", word(policy.mode()),
            "rules", write(policy.paths()),
            "confineReads", policy.confinesReads(),
            "allowHosts", policy.hosts().allowed(),
            "denyHosts", policy.hosts().denied(),
            "allowAllNetwork", policy.allNetwork()));
    json.putAll(
        object(
            "enforced", policy.enforced(),
            "toleratedGaps", policy.toleratedGaps(),
            "started", ending.started(),
            "ended", ending.ended(),
            "exitCode", ending.exitCode(),
            "timedOut", ending.timedOut(),
            "failures", ending.failures(),
            "warnings", data.warnings()));
    Watching watching = data.watching();
    json.put("watching", object("status", word(watching.status()), "reason", watching.reason()));
    write(json, REFUSALS, data.refusals());
    write(json, ACTIVITY, data.activity());
    return json;
  }

  private static List<Map<String, Object>> write(List<PathRule> rules) {
    return rules.stream()
        .map(
            rule -> object("kind", word(rule.kind()), "path", rule.path(), "reason", rule.reason()))
        .toList();
  }

  private static void write(Map<String, Object> json, String key, Events events) {
    json.put(key + "Truncated", events.truncated());
    json.put(key, events.all().stream().map(RecordFormat::write));
  }

  private static Map<String, Object> write(Event event) {
    return object(
        "operation", event.operation(),
        "target", event.target(),
        "source", word(event.source()),
        "verdict", word(event.verdict()),
        "time", event.time(),
        "count", event.count(),
        "program", event.program(),
        "rule", event.rule(),
        "bytesSent", Optional.of(event.bytesSent()).filter(bytes -> bytes != 0),
        "bytesReceived", Optional.of(event.bytesReceived()).filter(bytes -> bytes != 0),
        "duration", Optional.of(event.duration()).filter(duration -> !duration.isZero()));
  }

  private static String word(Enum<?> constant) {
    return constant.name().toLowerCase(Locale.ROOT).replace('_', '-');
  }

  /** The events were read as they came, and are no longer in {@code root}. */
  static RecordData read(Value root, List<Event> refusals, List<Event> activity)
      throws ConfigException {
    if (!root.get("launchId").isPresent() && !root.get("exitCode").isPresent()) {
      root.refuse("this is not a run record", "name a file that --record or RunRecord wrote");
      root.finish();
    }
    root.keys(
        "version",
        "launchId",
        "backend",
        "command",
        "policy",
        "enforced",
        "toleratedGaps",
        "started",
        "ended",
        "exitCode",
        "timedOut",
        "failures",
        "warnings",
        "watching",
        "refusalsTruncated",
        "refusals",
        "activityTruncated",
        "activity",
        "$schema");
    RecordData data =
        new RecordData(
            text(root, "launchId"),
            backend(root.need("backend")),
            command(root.need("command")),
            policy(root),
            ending(root),
            watching(root.need("watching")),
            events(root, REFUSALS, refusals),
            events(root, ACTIVITY, activity),
            root.need("warnings").texts());
    root.finish();
    return data;
  }

  private static Backend backend(Value value) {
    value.keys("id", "version", "versionTested", "trial", "rules");
    return new Backend(
        text(value, "id"),
        value.get("version").text(),
        value.need("versionTested").flag(),
        value.need("trial").texts(),
        rules(value.need("rules")));
  }

  private static Subject command(Value value) {
    value.keys("program", "argumentCount", "directory", "variables");
    return new Subject(
        text(value, "program"),
        (int) value.need("argumentCount").number(0, Integer.MAX_VALUE, WHOLE),
        text(value, "directory"),
        value.need("variables").texts());
  }

  private static Rules policy(Value root) {
    Value value = root.need("policy");
    value.keys(
        "digest", "mode", "rules", "confineReads", "allowHosts", "denyHosts", "allowAllNetwork");
    return new Rules(
        text(value, "digest"),
        constant(value, "mode", Mode.values()),
        root.need("enforced").flag(),
        rules(value.need("rules")),
        value.need("confineReads").flag(),
        HostRules.of(
            each(value.need("allowHosts"), HostText::parse),
            each(value.need("denyHosts"), HostText::parse)),
        value.need("allowAllNetwork").flag(),
        each(root.need("toleratedGaps"), PolicyFormat::named));
  }

  private static Ending ending(Value root) {
    return new Ending(
        time(root, "started"),
        time(root, "ended"),
        (int) root.need("exitCode").number(Integer.MIN_VALUE, Integer.MAX_VALUE, "write a status"),
        root.need("timedOut").flag(),
        root.need("failures").texts());
  }

  private static Watching watching(Value value) {
    value.keys("status", "reason");
    return switch (constant(value, "status", Watching.Status.values())) {
      case ON -> Watching.ON;
      case OFF -> Watching.OFF;
      case PARTIAL -> Watching.partial(text(value, "reason"));
      case UNAVAILABLE -> Watching.unavailable(text(value, "reason"));
    };
  }

  private static List<PathRule> rules(Value list) {
    List<PathRule> rules = new ArrayList<>();
    for (Value item : list.items()) {
      item.keys("kind", "path", "reason");
      PathRule.Kind kind = constant(item, "kind", PathRule.Kind.values());
      String reason = text(item, "reason");
      item.need("path")
          .as(RecordFormat::path)
          .ifPresent(path -> rules.add(PathRule.of(kind, path, reason)));
    }
    return List.copyOf(rules);
  }

  private static Events events(Value root, String key, List<Event> events) {
    // It must still be there, and be a list.
    root.need(key).items();
    return new Events(events, root.need(key + "Truncated").flag());
  }

  static Event event(Value item) {
    item.keys(
        "operation",
        "target",
        "source",
        "verdict",
        "time",
        "count",
        "program",
        "rule",
        "bytesSent",
        "bytesReceived",
        "duration");
    Event.Source source = constant(item, "source", Event.Source.values());
    Event.Builder event =
        Event.builder(text(item, "operation"), text(item, "target"), source)
            .verdict(constant(item, "verdict", Event.Verdict.values()))
            .time(time(item, "time"))
            .count(item.need("count").number(1, Long.MAX_VALUE, "write 1 or more"))
            .traffic(
                item.get("bytesSent").number(0, Long.MAX_VALUE, WHOLE),
                item.get("bytesReceived").number(0, Long.MAX_VALUE, WHOLE),
                item.get("duration").as(RecordFormat::duration).orElse(Duration.ZERO));
    item.get("program").text().ifPresent(event::program);
    item.get("rule").text().ifPresent(event::rule);
    return event.build();
  }

  private static String text(Value parent, String key) {
    return parent.need(key).text().orElse("");
  }

  private static Instant time(Value parent, String key) {
    return parent.need(key).as(RecordFormat::instant).orElse(Instant.EPOCH);
  }

  private static <T> List<T> each(Value list, Function<String, T> parser) {
    return list.items().stream().flatMap(item -> item.as(parser).stream()).toList();
  }

  private static <E extends Enum<E>> E constant(Value parent, String key, E[] all) {
    Value value = parent.need(key);
    for (E constant : all) {
      if (value.is(word(constant))) {
        return constant;
      }
    }
    List<String> words = Stream.of(all).map(RecordFormat::word).toList();
    return all[value.oneOf(key, words).map(words::indexOf).orElse(0)];
  }

  static Instant instant(String text) {
    try {
      return Instant.parse(text.replace(' ', 'T'));
    } catch (DateTimeException e) {
      throw new Malformed(Text.quoted(text) + " is not a time", "write it as 2026-01-31T12:00:00Z");
    }
  }

  private static Duration duration(String text) {
    try {
      return Duration.parse(text);
    } catch (DateTimeException e) {
      throw new Malformed(Text.quoted(text) + " is not a duration", "write it as PT1.5S");
    }
  }

  private static Path path(String text) {
    try {
      if (text.startsWith("/")) {
        return Path.of(text);
      }
    } catch (InvalidPathException e) {
      throw new Malformed(
          Text.quoted(text) + " is not a valid path here",
          "run in a UTF-8 locale (LC_ALL=C.UTF-8)");
    }
    throw new Malformed(Text.quoted(text) + " is not absolute", "write the whole path");
  }
}
