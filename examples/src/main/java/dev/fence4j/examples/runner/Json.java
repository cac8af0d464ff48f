package dev.fence4j.examples.runner;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.fence4j.Check;
import dev.fence4j.DenyPattern;
import dev.fence4j.Guarantee;
import dev.fence4j.PathRule;
import dev.fence4j.Plan;
import dev.fence4j.config.LayerRule;
import dev.fence4j.config.LayeredPlan;
import java.util.Collection;
import java.util.List;
import java.util.Locale;

/** The {@code --json} forms of a check and a plan. */
final class Json {
  private Json() {}

  static void print(List<Check> checks) {
    ArrayNode all = JsonNodeFactory.instance.arrayNode();
    for (Check check : checks) {
      ObjectNode json = all.addObject().put("backend", check.backend());
      json.put("usable", check.usable());
      json.put("version", check.version().orElse(null)).put("versionTested", check.versionTested());
      texts(json, "admitted", check.admitted());
      texts(json, "trial", check.trial());
      texts(json, "guarantees", check.guarantees().stream().map(Guarantee::name).sorted().toList());
      json.put("limitMechanism", check.limitMechanism().orElse(null));
      ArrayNode commands = json.putArray("installCommands");
      for (List<String> argv : check.installCommands()) {
        argv.forEach(commands.addArray()::add);
      }
      check
          .failure()
          .ifPresent(
              e -> json.put("code", e.code()).put("cause", e.problem()).put("remedy", e.remedy()));
    }
    print(all);
  }

  static void print(LayeredPlan layered) {
    Plan plan = layered.plan();
    ObjectNode json = JsonNodeFactory.instance.objectNode().put("backend", plan.backend());
    json.put("enforced", plan.enforced()).put("policyDigest", plan.policy().digest());
    texts(json, "command", plan.command());
    json.put("directory", plan.directory().toString());
    texts(json, "variables", plan.environmentNames());
    rules(json.putArray("rules"), plan.rules());
    rules(json.putArray("backendRules"), plan.backendRules());
    json.put("allNetwork", plan.policy().allowsAllNetwork());
    texts(json, "allowHosts", plan.policy().allowedHosts());
    texts(json, "denyHosts", plan.policy().deniedHosts());
    texts(json, "allowRequests", plan.policy().allowedRequests());
    texts(json, "keys", plan.policy().keys());
    List<DenyPattern> patterns = plan.policy().denyPatterns();
    texts(json, "denyReadMatching", patterns.stream().filter(DenyPattern::deniesReading).toList());
    texts(
        json, "denyWriteMatching", patterns.stream().filter(one -> !one.deniesReading()).toList());
    texts(json, "limits", plan.policy().limits().entries());
    texts(json, "limitsKept", plan.limits());
    texts(json, "toleratedGaps", plan.toleratedGaps());
    texts(json, "warnings", plan.warnings());
    layers(json.putArray("layers"), layered.rules());
    layers(json.putArray("waiting"), layered.waiting());
    texts(json, "notices", layered.notices());
    texts(json, "argv", plan.argv());
    ObjectNode files = json.putObject("files");
    plan.files().forEach((path, text) -> files.put(path.toString(), text));
    print(json);
  }

  /** Escapes C1 controls and direction marks, which JSON allows raw. Always prints UTF-8. */
  private static void print(JsonNode json) {
    System.out.writeBytes((Messages.printableLines(json.toPrettyString()) + "\n").getBytes(UTF_8));
    System.out.flush();
  }

  private static void rules(ArrayNode json, List<PathRule> rules) {
    for (PathRule rule : rules) {
      json.addObject()
          .put("kind", rule.kind().name())
          .put("path", rule.path().toString())
          .put("reason", rule.reason());
    }
  }

  private static void layers(ArrayNode json, List<LayerRule> rules) {
    for (LayerRule rule : rules) {
      json.addObject()
          .put("layer", rule.layer().name().toLowerCase(Locale.ROOT))
          .put("file", rule.file().map(Object::toString).orElse(null))
          .put("key", rule.key())
          .put("value", rule.value());
    }
  }

  private static void texts(ObjectNode json, String name, Collection<?> values) {
    ArrayNode array = json.putArray(name);
    values.forEach(value -> array.add(value.toString()));
  }
}
