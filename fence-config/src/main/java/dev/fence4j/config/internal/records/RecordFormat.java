package dev.fence4j.config.internal.records;

import static dev.fence4j.config.internal.json.JsonWriter.object;

import dev.fence4j.Ending;
import dev.fence4j.Event;
import dev.fence4j.Guarantee;
import dev.fence4j.HostChange;
import dev.fence4j.Mode;
import dev.fence4j.PathRule;
import dev.fence4j.ResourceUsage;
import dev.fence4j.Watching;
import dev.fence4j.config.ConfigException;
import dev.fence4j.config.internal.json.Malformed;
import dev.fence4j.config.internal.json.Value;
import dev.fence4j.config.internal.policy.HostText;
import dev.fence4j.config.internal.policy.PolicyFormat;
import dev.fence4j.config.internal.records.RecordData.Backend;
import dev.fence4j.config.internal.records.RecordData.CommandSummary;
import dev.fence4j.config.internal.records.RecordData.Events;
import dev.fence4j.config.internal.records.RecordData.Result;
import dev.fence4j.config.internal.records.RecordData.Rules;
import dev.fence4j.internal.util.Text;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.time.DateTimeException;
import java.time.Duration;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/** Version 1 of the run record. */
public final class RecordFormat {
  static final String REFUSALS = "refusals";
  static final String ACTIVITY = "activity";

  private static final String WHOLE = "write a whole number that is not negative";

  private RecordFormat() {}

  public static Map<String, Object> write(RecordData data) {
    Backend backend = data.backend();
    CommandSummary command = data.command();
    Rules policy = data.policy();
    Result result = data.result();
    Map<String, Object> json = object("version", 1, "launchId", data.launchId());
    json.put(
        "backend",
        object(
            "id", backend.id(),
            "version", backend.version(),
            "versionTested", backend.tested(),
            "trial", backend.trial(),
            "rules", backend.rules().stream().map(RecordFormat::write).toList()));
    json.put(
        "command",
        object(
            "program", command.program(),
            "argumentCount", command.argumentCount(),
            "directory", command.directory(),
            "variables", command.variables()));
    Map<String, Object> rules =
        object(
            "digest", policy.digest(),
            "mode", word(policy.mode()),
            "rules", policy.paths().stream().map(RecordFormat::write).toList(),
            "confineReads", policy.confinesReads(),
            "privateHome", Optional.of(true).filter(used -> policy.hasPrivateHome()),
            "allowHosts", policy.allowedHosts(),
            "denyHosts", policy.deniedHosts(),
            "allowAllNetwork", policy.allNetwork());
    policy.lists().forEach((list, entries) -> rules.put(list.key, entries));
    json.put("policy", rules);
    json.putAll(
        object(
            "enforced", policy.enforced(),
            "toleratedGaps", policy.toleratedGaps().stream().map(Guarantee::name).toList(),
            "started", result.started().toString(),
            "ended", result.ended().toString(),
            "exitCode", result.exitCode(),
            "timedOut", result.timedOut(),
            "ending", result.ending().map(Object::toString),
            "usage", result.usage().map(RecordFormat::write),
            "failures", result.failures(),
            "notices", Optional.of(result.notices()).filter(all -> !all.isEmpty()),
            "hostChanges",
                Optional.of(result.hostChanges().stream().map(RecordFormat::write).toList())
                    .filter(all -> !all.isEmpty()),
            "warnings", data.warnings()));
    Watching watching = data.watching();
    json.put("watching", object("status", word(watching.status()), "reason", watching.reason()));
    write(json, REFUSALS, data.refusals());
    write(json, ACTIVITY, data.activity());
    return json;
  }

  private static Map<String, Object> write(ResourceUsage usage) {
    return object("cpuTime", usage.cpuTime().toString(), "peakMemory", usage.peakMemory());
  }

  private static Map<String, Object> write(HostChange change) {
    return object(
        "time", change.time().toString(), "allows", change.allows(), "host", change.entry());
  }

  private static Map<String, Object> write(PathRule rule) {
    return object(
        "kind", word(rule.kind()), "path", rule.path().toString(), "reason", rule.reason());
  }

  private static void write(Map<String, Object> json, String key, Events events) {
    json.put(key + "Truncated", events.truncated());
    json.put(key, events.all().stream().map(RecordFormat::write).iterator());
  }

  private static Map<String, Object> write(Event event) {
    return object(
        "operation", event.operation(),
        "target", event.target(),
        "source", word(event.source()),
        "verdict", word(event.verdict()),
        "time", event.time().toString(),
        "count", event.count(),
        "program", event.program(),
        "rule", event.rule(),
        "bytesSent", Optional.of(event.bytesSent()).filter(bytes -> bytes != 0),
        "bytesReceived", Optional.of(event.bytesReceived()).filter(bytes -> bytes != 0),
        "duration",
            Optional.of(event.duration()).filter(time -> !time.isZero()).map(Duration::toString));
  }

  private static String word(Enum<?> constant) {
    return constant.name().toLowerCase(Locale.ROOT).replace('_', '-');
  }

  /** The events were streamed to the two lists, and are not in {@code root}. */
  static RecordData read(Value root, List<Event> refusals, List<Event> activity)
      throws ConfigException {
    if (!root.get("launchId").isPresent() && !root.get("exitCode").isPresent()) {
      root.refuse("this is not a run record", "name a file that --record or RunRecord wrote");
      root.finish();
    }
    root.get("$schema");
    RecordData data =
        new RecordData(
            root.text("launchId"),
            root.need("backend").object(RecordFormat::backend),
            root.need("command").object(RecordFormat::command),
            root.need("policy").object(policy -> policy(policy, root)),
            result(root),
            root.need("watching").object(RecordFormat::watching),
            events(root, REFUSALS, refusals),
            events(root, ACTIVITY, activity),
            root.need("warnings").texts());
    root.refuseOtherKeys();
    root.finish();
    return data;
  }

  private static Backend backend(Value value) {
    return new Backend(
        value.text("id"),
        value.get("version").text(),
        value.need("versionTested").flag(),
        value.need("trial").texts(),
        rules(value.need("rules")));
  }

  private static CommandSummary command(Value value) {
    return new CommandSummary(
        value.text("program"),
        (int) value.need("argumentCount").number(0, Integer.MAX_VALUE, WHOLE),
        value.text("directory"),
        value.need("variables").texts());
  }

  private static Rules policy(Value value, Value root) {
    Map<RuleList, List<String>> lists = new EnumMap<>(RuleList.class);
    for (RuleList list : RuleList.values()) {
      lists.put(list, value.get(list.key).texts());
    }
    lists.values().removeIf(List::isEmpty);
    return new Rules(
        value.text("digest"),
        constant(value, "mode", Mode.values()),
        root.need("enforced").flag(),
        rules(value.need("rules")),
        value.need("confineReads").flag(),
        value.get("privateHome").flag(),
        each(value.need("allowHosts"), HostText::parse),
        each(value.need("denyHosts"), HostText::parse),
        value.need("allowAllNetwork").flag(),
        lists,
        each(root.need("toleratedGaps"), PolicyFormat::named));
  }

  private static Result result(Value root) {
    return new Result(
        root.time("started"),
        root.time("ended"),
        (int) root.need("exitCode").number(Integer.MIN_VALUE, Integer.MAX_VALUE, "write a status"),
        root.need("timedOut").flag(),
        ending(root.get("ending")),
        Optional.of(root.get("usage"))
            .filter(Value::isPresent)
            .map(usage -> usage.object(RecordFormat::usage)),
        root.need("failures").texts(),
        root.get("notices").texts(),
        root.get("hostChanges").items().stream()
            .map(item -> item.object(RecordFormat::hostChange))
            .toList());
  }

  private static Optional<Ending> ending(Value value) {
    List<Ending> all = Ending.known();
    List<String> names = all.stream().map(Object::toString).toList();
    return value.oneOf("ending", names).map(names::indexOf).map(all::get);
  }

  private static ResourceUsage usage(Value value) {
    return ResourceUsage.of(
        value.need("cpuTime").as(RecordFormat::duration).orElse(Duration.ZERO),
        value.need("peakMemory").number(0, Long.MAX_VALUE, WHOLE));
  }

  private static HostChange hostChange(Value item) {
    return HostChange.of(item.time("time"), item.need("allows").flag(), item.text("host"));
  }

  private static Watching watching(Value value) {
    value.get("reason");
    return switch (constant(value, "status", Watching.Status.values())) {
      case ON -> Watching.ON;
      case OFF -> Watching.OFF;
      case PARTIAL -> Watching.partial(value.text("reason"));
      case UNAVAILABLE -> Watching.unavailable(value.text("reason"));
    };
  }

  private static List<PathRule> rules(Value list) {
    return list.items().stream().flatMap(item -> item.object(RecordFormat::rule).stream()).toList();
  }

  private static Optional<PathRule> rule(Value item) {
    PathRule.Kind kind = constant(item, "kind", PathRule.Kind.values());
    String reason = item.text("reason");
    return item.need("path").as(RecordFormat::path).map(path -> PathRule.of(kind, path, reason));
  }

  private static Events events(Value root, String key, List<Event> events) {
    // It must still be there, and be a list.
    root.need(key).items();
    return new Events(events, root.need(key + "Truncated").flag());
  }

  static Event event(Value item) {
    Event.Source source = constant(item, "source", Event.Source.values());
    Event.Builder event =
        Event.builder(item.text("operation"), item.text("target"), source)
            .verdict(constant(item, "verdict", Event.Verdict.values()))
            .time(item.time("time"))
            .count(item.need("count").number(1, Long.MAX_VALUE, "write 1 or more"))
            .traffic(
                item.get("bytesSent").number(0, Long.MAX_VALUE, WHOLE),
                item.get("bytesReceived").number(0, Long.MAX_VALUE, WHOLE),
                item.get("duration").as(RecordFormat::duration).orElse(Duration.ZERO));
    item.get("program").text().ifPresent(event::program);
    item.get("rule").text().ifPresent(event::rule);
    item.refuseOtherKeys();
    return event.build();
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
