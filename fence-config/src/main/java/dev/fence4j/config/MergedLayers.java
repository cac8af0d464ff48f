package dev.fence4j.config;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.fence4j.Command;
import dev.fence4j.Mode;
import dev.fence4j.PathRule;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import dev.fence4j.config.LayerRule.Layer;
import dev.fence4j.config.internal.layers.MachineFolder;
import dev.fence4j.config.internal.layers.MachineFolder.Enforcement;
import dev.fence4j.config.internal.layers.ProjectDenies;
import dev.fence4j.config.internal.layers.ProjectSearch;
import dev.fence4j.config.internal.layers.SubfolderSearch;
import dev.fence4j.config.internal.policy.LimitsFormat;
import dev.fence4j.config.internal.policy.PatternFormat;
import dev.fence4j.config.internal.policy.PolicyFormat;
import dev.fence4j.internal.util.Text;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** The three layers, read now and merged for one launch. */
final class MergedLayers {
  /** How many entries of a kind the notices name. */
  private static final int NAMED = 5;

  final Enforcement enforcement;
  final Policy policy;
  final List<LayerRule> rules = new ArrayList<>();
  final List<LayerRule> waiting = new ArrayList<>();
  final List<String> notices = new ArrayList<>();

  /** The project files that were read. */
  final Set<Path> files;

  /** The files that hold denies. They are write-denied themselves, whatever the backend. */
  final List<Path> filesWithDenies = new ArrayList<>();

  private final Policy host;
  private final Policy.Builder builder;

  MergedLayers(MachineFolder machine, Policy host, Path directory) throws ConfigException {
    this.host = host;
    builder = host.toBuilder();
    MachineFolder.Settings settings =
        machine.read(host.workspaces().stream().findFirst().orElse(directory));
    enforcement = settings.enforcement();
    addMachine(settings.rules(), Optional.of(machine.file()));
    rules.addAll(LayerRule.of(host, Layer.HOST, Optional.empty()));

    List<Path> starts = new ArrayList<>(host.workspaces());
    starts.add(directory);
    files = ProjectSearch.from(starts, notices::add);
    for (Path path : files) {
      ProjectFile project = new ProjectFile(path, machine);
      try {
        addProject(project);
      } catch (IllegalArgumentException full) {
        throw ConfigException.of(
            path, "with the other layers it has too many entries", "shorten its lists");
      }
    }
    policy = builder.build();
    noticePatterns();
    notices.replaceAll(Text::printable);
  }

  ProjectDenies protectProjectFiles(Sandbox sandbox, Command command, SubfolderSearch subfolders) {
    return new ProjectDenies(sandbox, policy, files, filesWithDenies, command, subfolders);
  }

  private void addMachine(Policy stated, Optional<Path> file) {
    if (enforcement.off()) {
      rules.add(new LayerRule(Layer.MACHINE, file, "off", true));
    }
    Optional<String> backend = enforcement.backend();
    backend.ifPresent(id -> rules.add(new LayerRule(Layer.MACHINE, file, "backend", id)));
    rules.addAll(LayerRule.of(stated, Layer.MACHINE, file));
    merge(stated, LayerRule.origin(Layer.MACHINE, file), true);
  }

  private void addProject(ProjectFile project) {
    Optional<Path> file = Optional.of(project.path());
    String origin = LayerRule.origin(Layer.PROJECT, file);
    List<LayerRule> stated = project.rules();
    if (!project.approved()) {
      noticeWaiting(project);
    }
    stated.stream().filter(rule -> project.approved() || !rule.widens()).forEach(rules::add);
    merge(project.policy, origin, project.approved());

    // Deleting a deny would widen the next launch just as adding a grant would.
    if (!stated.stream().allMatch(LayerRule::widens)) {
      builder.denyWrite(project.path(), origin + ": it holds the project's denies");
      filesWithDenies.add(project.path());
      rules.add(new LayerRule(Layer.PROJECT, file, "denyWrite", project.path()));
    }
    boolean hostIsLooser =
        host.mode() == Mode.MONITOR
            || (host.allowsAllNetwork() && !project.policy.allowsAllNetwork());
    if (project.namesMode && hostIsLooser) {
      notices.add("The mode in " + project.path() + " does not override this launch's own.");
    }
  }

  private void merge(Policy layer, String origin, boolean withWidenings) {
    for (PathRule rule : layer.pathRules()) {
      if (withWidenings || !rule.kind().isGrant()) {
        String reason = rule.reason().isEmpty() ? origin : origin + ": " + rule.reason();
        PolicyFormat.add(builder, rule.kind(), rule.path(), reason);
      }
    }
    layer.deniedHosts().forEach(builder::denyHost);
    layer.denyPatterns().forEach(pattern -> PatternFormat.add(builder, pattern));
    LimitsFormat.add(builder, layer.limits());
    layer.required().forEach(builder::require);
    if (layer.confinesReads()) {
      builder.confineReads();
    }
    // It opens nothing that the other rules close, so it needs no approval.
    if (layer.hasPrivateHome()) {
      builder.privateHome();
    }
    if (withWidenings) {
      layer.workspaces().forEach(builder::workspace);
      layer.allowedHosts().forEach(builder::allowHost);
      layer.allowedRequests().forEach(rule -> PolicyFormat.addRequest(builder, rule));
      if (layer.allowsAllNetwork()) {
        builder.allowAllNetwork();
      }
    }
  }

  private void noticeWaiting(ProjectFile project) {
    project.damagedApproval.ifPresent(problem -> notices.add("Ignored an approval: " + problem));
    Set<String> inForce = rules.stream().map(LayerRule::statement).collect(Collectors.toSet());
    List<LayerRule> wanted =
        project.widenings().stream().filter(rule -> !inForce.contains(rule.statement())).toList();
    if (wanted.isEmpty()) {
      return;
    }
    waiting.addAll(wanted);
    int more = wanted.size() - NAMED;
    List<String> named = wanted.stream().limit(NAMED).map(LayerRule::statement).toList();
    String list = String.join(", ", named) + (more > 0 ? " and " + more + " more" : "");
    notices.add(
        "Waiting for your approval (fence approve), and not applied, from %s: %s."
            .formatted(project.path(), list));
  }

  /** A deny with a * is valid, but its author probably expects it to match other files. */
  private void noticePatterns() {
    policy.pathRules().stream()
        .filter(rule -> !rule.kind().isGrant())
        .map(PathRule::path)
        .filter(path -> path.toString().contains("*") && Files.notExists(path, NOFOLLOW_LINKS))
        .limit(NAMED)
        .map(Text::quoted)
        .map(name -> "The deny " + name + " covers that one name: paths are not patterns.")
        .forEach(notices::add);
  }
}
