package dev.fence4j.config;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.fence4j.Mode;
import dev.fence4j.Policy;
import dev.fence4j.config.internal.json.JsonFile;
import dev.fence4j.config.internal.json.Value;
import dev.fence4j.config.internal.layers.Approvals;
import dev.fence4j.config.internal.layers.MachineFolder;
import dev.fence4j.config.internal.layers.ProjectSearch;
import dev.fence4j.config.internal.policy.PathText;
import dev.fence4j.config.internal.policy.PolicyFormat;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/** A project's {@code .fence.json}, as it was at the moment when it was read. Immutable. */
public final class ProjectFile {
  /** The name that is looked for. */
  public static final String NAME = ProjectSearch.FILE_NAME;

  final Policy policy;
  final boolean namesMode;

  /** Why the stored approval could not be read. Such an approval does not count. */
  final Optional<String> damagedApproval;

  private final Path path;
  private final String digest;
  private final boolean approved;

  ProjectFile(Path path, MachineFolder machine) throws ConfigException {
    // An error could quote the text of a link's target, and reading a pipe would never end.
    if (!Files.isRegularFile(path, NOFOLLOW_LINKS)) {
      String remedy = "replace it with a plain file, or remove it";
      throw ConfigException.of(path, "this is a symlink, a folder or a pipe", remedy);
    }
    this.path = path;
    JsonFile source = new JsonFile(path, NOFOLLOW_LINKS);
    digest = source.digest();
    Value root = source.parse();
    Path folder = Objects.requireNonNull(path.getParent());
    PathText paths = new PathText(folder, machine.home(), Optional.of(folder));
    policy = PolicyFormat.read(root, paths, machine.file());
    namesMode = root.get("mode").isPresent();
    String remedy =
        "remove it: that is for the host to choose, and the off switch is in " + machine.file();
    if (policy.mode() == Mode.MONITOR) {
      root.get("mode").refuse("a project cannot ask for Monitor, which blocks nothing", remedy);
    }
    if (!policy.tolerated().isEmpty()) {
      root.get("tolerate").refuse("a project cannot tolerate a gap", remedy);
    }
    if (root.get("keys").isPresent()) {
      root.get("keys")
          .refuse(
              "a project cannot add a key, or a host to one",
              "remove it: keys are for the host to give");
    }
    root.finish();

    boolean covered = false;
    Optional<String> damage = Optional.empty();
    try {
      covered = new Approvals(machine.approvals()).cover(path, digest);
    } catch (ConfigException e) {
      damage = Optional.of(e.problems().get(0).toString());
    }
    approved = covered;
    damagedApproval = damage;
  }

  /** Its real path. */
  public Path path() {
    return path;
  }

  /** The SHA-256 of its bytes, in hex. An approval is for these bytes at this path. */
  public String digest() {
    return digest;
  }

  /** The rules that open something, with their paths expanded. They need approval. */
  public List<LayerRule> widenings() {
    return rules().stream().filter(LayerRule::widens).toList();
  }

  /** Whether these bytes at this path had been approved when the file was read. */
  public boolean approved() {
    return approved;
  }

  List<LayerRule> rules() {
    return LayerRule.of(policy, LayerRule.Layer.PROJECT, Optional.of(path));
  }
}
