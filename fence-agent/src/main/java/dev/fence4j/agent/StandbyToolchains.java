package dev.fence4j.agent;

import static java.util.Objects.requireNonNull;

import dev.fence4j.Command;
import dev.fence4j.PathRule;
import dev.fence4j.agent.internal.launch.LaunchBuilder;
import dev.fence4j.agent.internal.launch.RunState;
import dev.fence4j.agent.internal.settings.ToolConfig;
import dev.fence4j.agent.internal.settings.UserEnvironment;
import dev.fence4j.internal.host.StateFiles;
import dev.fence4j.internal.host.ToolchainFolders;
import dev.fence4j.internal.host.ToolchainGrant;
import dev.fence4j.internal.util.Daemons;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import org.jspecify.annotations.Nullable;

/**
 * Toolchains for one session whose build files may appear later. A boundary's rules cannot change,
 * so each tool's caches are granted when the session opens, and {@link #activate} does the rest.
 * Thread-safe.
 *
 * <p>The child can make a build file, so these open nothing that needs the user's consent: no
 * registry, and no cache that the policy denies.
 */
public final class StandbyToolchains extends Part {
  private record Standby(ToolConfig config, Map<String, String> variables) {}

  /**
   * The tools reach their folders through {@code links}, which the launch can only read. The
   * folders themselves are in {@code writable}.
   */
  private record Folders(RunState run, Path links, Path writable) {}

  private final List<Toolchain> toolchains;
  private final Map<Toolchain, Standby> waiting = new HashMap<>();
  private final Map<Toolchain, IOException> failures = new HashMap<>();
  private final Map<String, String> variables = new LinkedHashMap<>();
  private @Nullable Folders folders;

  private StandbyToolchains(List<Toolchain> toolchains) {
    this.toolchains = toolchains;
  }

  /** List it after any other toolchain of the session's, which it then leaves alone. */
  public static StandbyToolchains of(Collection<Toolchain> toolchains) {
    return new StandbyToolchains(toolchains.stream().distinct().map(Toolchain::detected).toList());
  }

  @Override
  void addTo(LaunchBuilder launch) {
    launch.afterParts(() -> grant(launch));
  }

  private synchronized void grant(LaunchBuilder launch) throws IOException {
    if (folders != null) {
      throw new IllegalStateException("These toolchains serve another session: make new ones");
    }
    UserEnvironment user = UserEnvironment.of(launch);
    List<PathRule> denies =
        launch.policy.build().pathRules().stream()
            .filter(rule -> rule.kind() == PathRule.Kind.DENY_READ)
            .toList();
    Path links = launch.readOnlyFolder("toolchains", ToolchainGrant.LINKS);
    folders =
        new Folders(launch.run, links, launch.launchFolder("caches", "the toolchains' caches"));

    launch.policy.tag(new ToolchainFolders(Set.of(), Set.of(links, folders.writable())));
    // Each starts its tool to ask for the settings, which takes up to a second.
    Map<Toolchain, FutureTask<ToolConfig>> asked = new LinkedHashMap<>();
    for (Toolchain tool : toolchains.stream().filter(each -> !each.isSetUpIn(launch)).toList()) {
      FutureTask<ToolConfig> task =
          new FutureTask<>(() -> tool.configure(launch.run, user, folderOf(links, tool)));
      Daemons.start("fence-toolchain", task);
      asked.put(tool, task);
    }
    for (Map.Entry<Toolchain, FutureTask<ToolConfig>> each : asked.entrySet()) {
      try {
        waiting.put(each.getKey(), grant(launch, each.getValue().get(), denies));
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        throw new InterruptedIOException(
            "Interrupted while the settings of " + each.getKey() + " were read");
      } catch (ExecutionException e) {
        // A tool that this project may never use must not refuse the session.
        failures.put(
            each.getKey(),
            e.getCause() instanceof IOException cause ? cause : new IOException(e.getCause()));
      }
    }
  }

  /**
   * A tool's folder lies below its link, since some calls that make folders fail on a link to one.
   */
  private static Path folderOf(Path links, Toolchain tool) {
    return links.resolve(tool.name()).resolve("home");
  }

  private static Standby grant(LaunchBuilder launch, ToolConfig config, List<PathRule> denies)
      throws IOException {
    for (PathRule rule : config.files.build().pathRules()) {
      Path real = UserEnvironment.real(rule.path());
      if (rule.kind() == PathRule.Kind.ALLOW_READ
          && denies.stream()
              .noneMatch(deny -> real.startsWith(UserEnvironment.real(deny.path())))) {
        launch.policy.allowRead(rule.path(), rule.reason());
      }
    }
    launch.policy.tag(ToolchainFolders.of(config.files.build()));
    Command before = launch.command;
    config.addVariablesTo(launch);
    Map<String, String> added = new LinkedHashMap<>(launch.command.environment());
    added.entrySet().removeAll(before.environment().entrySet());
    launch.command = before;
    return new Standby(config, added);
  }

  /**
   * Fills the toolchain's folder, unless that has been done or it is not one of these. Commands
   * then use it if they are given {@link #variables}.
   *
   * @return whether this call set it up
   * @throws IOException the first time, if the user's settings for the tool could not be read
   */
  public synchronized boolean activate(Toolchain toolchain) throws IOException {
    IOException failure = failures.remove(toolchain);
    if (failure != null) {
      throw failure;
    }
    Standby standby = waiting.remove(toolchain);
    if (standby == null) {
      return false;
    }
    // It is filled where no child can plant a link, and moved into the boundary afterwards.
    Folders places = requireNonNull(folders);
    Path staging = places.run().newFolder(toolchain.name());
    Path link = Files.createSymbolicLink(places.links().resolve(toolchain.name()), staging);
    Files.createDirectory(folderOf(places.links(), toolchain));
    standby.config().writeFiles();
    Path moved = places.writable().resolve(toolchain.name() + "-" + StateFiles.randomName(6));
    Files.move(staging, moved, StandardCopyOption.ATOMIC_MOVE);
    Files.delete(link);
    Files.createSymbolicLink(link, moved);
    standby.config().addWarningsTo(places.run());
    variables.putAll(standby.variables());
    return true;
  }

  /** The variables of the toolchains that have been activated. */
  public synchronized Map<String, String> variables() {
    return Map.copyOf(variables);
  }
}
