package dev.fence4j.examples.runner;

import dev.fence4j.Guarantee;
import dev.fence4j.Mode;
import dev.fence4j.Policy;
import dev.fence4j.config.ConfigException;
import dev.fence4j.internal.util.Text;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The options that say what a boundary is: its backend, policy, parts and variables. */
class BoundaryOptions {
  @Mixin BackendOption backend = new BackendOption();
  @Mixin PolicyOption policyFile = new PolicyOption();
  @Mixin PartOptions parts = new PartOptions();
  @Mixin CheckpointOption checkpoint = new CheckpointOption();

  @Option(
      names = "--workspace",
      paramLabel = "DIR",
      description = "Write here, but not to git hooks, start-up files or agent settings.")
  List<Path> workspaces = new ArrayList<>();

  @Option(names = "--write", paramLabel = "P", description = "Allow writing.")
  List<Path> writes = new ArrayList<>();

  @Option(names = "--deny-write", paramLabel = "P", description = "Refuse writing.")
  List<Path> deniedWrites = new ArrayList<>();

  @Option(names = "--read", paramLabel = "P", description = "Allow reading.")
  List<Path> reads = new ArrayList<>();

  @Option(names = "--deny-read", paramLabel = "P", description = "Refuse reading.")
  List<Path> deniedReads = new ArrayList<>();

  @Option(
      names = "--deny-read-matching",
      paramLabel = "GLOB",
      description = "Refuse reading what matches under the grants, as in '**/.env*'.")
  List<String> readPatterns = new ArrayList<>();

  @Option(
      names = "--deny-write-matching",
      paramLabel = "GLOB",
      description = "Refuse writing what matches under the grants.")
  List<String> writePatterns = new ArrayList<>();

  @Option(names = "--except", paramLabel = "GLOB", description = "Leave this out of both.")
  List<String> exceptions = new ArrayList<>();

  @Option(names = "--confine-reads", description = "Read only system folders and grants.")
  boolean confineReads;

  @Option(names = "--private-home", description = "Use an empty HOME, and hide the real one.")
  boolean privateHome;

  @Option(names = "--host", paramLabel = "H", description = "Allow name, *.name or an address.")
  List<String> hosts = new ArrayList<>();

  @Option(names = "--deny-host", paramLabel = "H", description = "Refuse a host.")
  List<String> deniedHosts = new ArrayList<>();

  @Option(names = "--all-network", description = "Open the network.")
  boolean allNetwork;

  @Mixin RequestOptions requests = new RequestOptions();
  @Mixin LimitOptions limits = new LimitOptions();

  @Option(names = "--monitor", description = "Block nothing; report what would be refused.")
  boolean monitor;

  @Option(names = "--tolerate", paramLabel = "NAME", description = "Accept this gap.")
  List<String> tolerated = new ArrayList<>();

  @Option(names = "--env", paramLabel = "K=V", description = "Set a variable for the command.")
  List<String> variables = new ArrayList<>();

  @Option(
      names = "--inherit-env",
      paramLabel = "NAME",
      description = "Pass on this variable as it is, even if it is an agent's key.")
  List<String> inherited = new ArrayList<>();

  /** The host's layer: the policy file, and the options on top. */
  Policy policy() throws ConfigException {
    return policy(option -> option);
  }

  /** The same, without the options' names as reasons, which would mislead in a saved file. */
  Policy policyToSave() throws ConfigException {
    return policy(option -> "");
  }

  /** Adds what the layers must know of the lane and the policy file. */
  Policy forLayers(Policy policy) throws IOException {
    return policyFile.protectedIn(parts.withLaneAsWorkspace(policy));
  }

  private Policy policy(UnaryOperator<String> reason) throws ConfigException {
    Path workspace = workspaces.isEmpty() ? Path.of("") : workspaces.get(0);
    Policy.Builder policy = policyFile.read(workspace, parts.toolchains::add).toBuilder();
    if (monitor) {
      policy.mode(Mode.MONITOR);
    }
    workspaces.forEach(path -> policy.workspace(tidy(path)));
    writes.forEach(path -> policy.allowWrite(tidy(path), reason.apply("--write")));
    deniedWrites.forEach(path -> policy.denyWrite(tidy(path), reason.apply("--deny-write")));
    reads.forEach(path -> policy.allowRead(tidy(path), reason.apply("--read")));
    deniedReads.forEach(path -> policy.denyRead(tidy(path), reason.apply("--deny-read")));
    if (!exceptions.isEmpty() && readPatterns.isEmpty() && writePatterns.isEmpty()) {
      throw new IllegalArgumentException(
          "--except needs --deny-read-matching or --deny-write-matching");
    }
    String[] except = exceptions.toArray(String[]::new);
    readPatterns.forEach(glob -> policy.denyReadMatching(glob, except));
    writePatterns.forEach(glob -> policy.denyWriteMatching(glob, except));
    requests.keys().forEach(policy::key);
    requests.forEachRequest(policy::allowRequest);
    limits.addTo(policy);
    hosts.forEach(policy::allowHost);
    deniedHosts.forEach(policy::denyHost);
    tolerated.forEach(name -> policy.tolerate(guarantee(name)));
    if (confineReads) {
      policy.confineReads();
    }
    if (privateHome) {
      policy.privateHome();
    }
    if (allNetwork) {
      policy.allowAllNetwork();
    }
    return policy.build();
  }

  /** Drops a leading ".", so that the rule equals the one that a policy file would give. */
  private static Path tidy(Path path) {
    if (!path.startsWith(".")) {
      return path;
    }
    int names = path.getNameCount();
    return names == 1 ? Path.of("").toAbsolutePath() : path.subpath(1, names).toAbsolutePath();
  }

  private static Guarantee guarantee(String name) {
    for (Guarantee known : Guarantee.known()) {
      if (known.name().equalsIgnoreCase(name.replace('_', '-'))) {
        return known;
      }
    }
    throw new IllegalArgumentException(
        "Unknown guarantee " + Text.quoted(name) + ": use one of " + Guarantee.known());
  }

  Map<String, String> variables() {
    Map<String, String> named = new LinkedHashMap<>();
    for (String name : inherited) {
      Optional.ofNullable(System.getenv(name)).ifPresent(value -> named.put(name, value));
    }
    for (String variable : variables) {
      int equals = variable.indexOf('=');
      if (equals < 0) {
        throw new IllegalArgumentException(
            "Invalid --env " + Text.quoted(variable) + ": write NAME=VALUE");
      }
      named.put(variable.substring(0, equals), variable.substring(equals + 1));
    }
    return named;
  }
}
