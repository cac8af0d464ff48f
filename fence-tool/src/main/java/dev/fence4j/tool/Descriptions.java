package dev.fence4j.tool;

import dev.fence4j.Mode;
import dev.fence4j.PathRule;
import dev.fence4j.Policy;
import dev.fence4j.internal.util.Text;
import dev.fence4j.tool.ToolDefinition.Parameter;
import dev.fence4j.tool.internal.ToolSettings;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The five tools, as a model is told of them. */
final class Descriptions {
  /** How many entries of a list are named. A model needs the idea, and the advice has the rest. */
  private static final int NAMED = 12;

  private static final String STRING = "string";
  private static final String INTEGER = "integer";
  private static final String BOOLEAN = "boolean";
  private static final Parameter PATH =
      new Parameter(
          "path", STRING, true, "Absolute, or relative to the shell's current directory.");

  private Descriptions() {}

  /** With no conversation, the sandbox is described in general terms. */
  static List<ToolDefinition> of(Optional<Conversation> conversation, ToolSettings settings) {
    String sandbox =
        conversation
            .map(known -> sandbox(known, settings))
            .orElse("It limits what can be written, read and reached.");
    String sameRules = " The rules of the shell's sandbox apply.";
    return List.of(
        new ToolDefinition(
            "shell",
            "Runs a command with bash, or sh if there is none, and returns its exit code and"
                + " output. The current directory and exported variables last between calls;"
                + " functions do not. There is no terminal and no input. Long output is cut in the"
                + " middle. It runs in a sandbox. "
                + sandbox
                + " You cannot change these rules; a result says what was refused and why.",
            new Parameter("command", STRING, true, "The shell text to run."),
            new Parameter("workdir", STRING, false, "The directory for this command alone."),
            new Parameter(
                "timeout_seconds",
                INTEGER,
                false,
                "When to stop it: %d unless given, and at most %d. A job has no timeout unless given."
                    .formatted(
                        settings.defaultTimeout().toSeconds(), settings.maxTimeout().toSeconds())),
            new Parameter(
                "background",
                BOOLEAN,
                false,
                "Start it as a job, such as a server, and return its id.")),
        new ToolDefinition(
            "job",
            "Gives a background job's state, its ports and its output since the last look, or stops"
                + " it.",
            new Parameter("id", STRING, true, "The id that shell returned."),
            new Parameter("stop", BOOLEAN, false, "Stop the job, with all that it started.")),
        new ToolDefinition(
            "read_file",
            "Returns a text file's lines, exactly as they are." + sameRules,
            PATH,
            new Parameter("offset", INTEGER, false, "The first line to return, counted from 1."),
            new Parameter("limit", INTEGER, false, "The most lines to return.")),
        new ToolDefinition(
            "write_file",
            "Creates or replaces a file, and any missing folders above it." + sameRules,
            PATH,
            new Parameter("content", STRING, true, "The whole new content.")),
        new ToolDefinition(
            "edit_file",
            "Replaces one exact piece of text in a file." + sameRules,
            PATH,
            new Parameter(
                "old_text", STRING, true, "The text to replace. It must occur exactly once."),
            new Parameter("new_text", STRING, true, "What to put in its place.")));
  }

  private static String sandbox(Conversation conversation, ToolSettings settings) {
    Policy policy = settings.complete(conversation.policy());
    List<String> sentences = new ArrayList<>();
    sentences.add(
        "The first directory is " + Text.printable(conversation.folder().toString()) + ".");
    if (policy.mode() == Mode.MONITOR) {
      return sentences.get(0) + " It blocks nothing, and records what is accessed.";
    }
    List<Object> writable = new ArrayList<>(policy.workspaces());
    writable.addAll(paths(policy, PathRule.Kind.ALLOW_WRITE));
    writable.add(
        policy.hasPrivateHome() ? "$TMPDIR and $HOME, which are private and temporary" : "$TMPDIR");
    sentences.add("Writable: " + list(writable) + ".");
    List<Object> readOnly = new ArrayList<>(paths(policy, PathRule.Kind.DENY_WRITE));
    readOnly.addAll(patterns(policy, false));
    if (!policy.workspaces().isEmpty()) {
      readOnly.add("git hooks, shell start-up files, agent and editor settings");
    }
    addList(sentences, "Read-only", readOnly);
    List<Object> hidden = new ArrayList<>(paths(policy, PathRule.Kind.DENY_READ));
    hidden.addAll(patterns(policy, true));
    hidden.add(
        policy.confinesReads()
            ? "all but the system's folders"
            : policy.hasPrivateHome() ? "the user's real home" : "the user's credentials");
    addList(sentences, "Not readable", hidden);
    addList(sentences, "Readable even so", paths(policy, PathRule.Kind.ALLOW_READ));
    sentences.add(network(policy, settings.approver().isPresent()));
    addList(sentences, "Denied hosts", policy.deniedHosts());
    return String.join(" ", sentences);
  }

  private static String network(Policy policy, boolean asks) {
    if (policy.allowsAllNetwork()) {
      return "The network is open.";
    }
    List<String> allowed =
        Stream.concat(
                policy.allowedHosts().stream(),
                policy.keys().stream().flatMap(key -> key.hosts().stream()))
            .distinct()
            .toList();
    String hosts = allowed.isEmpty() ? "" : " and " + list(allowed);
    List<String> keys =
        policy.keys().stream()
            .map(key -> "$" + key.variable() + " at " + list(key.hosts()))
            .toList();
    return "The network reaches only your own servers on localhost"
        + hosts
        + (asks ? "; the user is asked about other hosts." : ".")
        + (policy.allowedRequests().isEmpty()
            ? ""
            : " These hosts take only these requests: " + list(policy.allowedRequests()) + ".")
        + (keys.isEmpty()
            ? ""
            : " Send these variables as they are, as the only login there; each holds a stand-in"
                + " for a key: "
                + list(keys)
                + ".");
  }

  private static List<String> patterns(Policy policy, boolean hiding) {
    return policy.denyPatterns().stream()
        .filter(pattern -> pattern.deniesReading() == hiding)
        .map(pattern -> "paths that match " + pattern)
        .toList();
  }

  private static List<Path> paths(Policy policy, PathRule.Kind kind) {
    return policy.pathRules().stream()
        .filter(rule -> rule.kind() == kind)
        .map(PathRule::path)
        .distinct()
        .toList();
  }

  private static void addList(List<String> sentences, String title, List<?> entries) {
    if (!entries.isEmpty()) {
      sentences.add(title + ": " + list(entries) + ".");
    }
  }

  private static String list(List<?> entries) {
    String named =
        entries.stream().limit(NAMED).map(Object::toString).collect(Collectors.joining(", "));
    return Text.printable(named)
        + (entries.size() > NAMED ? " and " + (entries.size() - NAMED) + " more" : "");
  }
}
