package dev.fence4j.internal.boundary;

import dev.fence4j.FenceException;
import dev.fence4j.Mode;
import dev.fence4j.Policy;
import dev.fence4j.internal.host.Programs;
import dev.fence4j.internal.net.HttpRules;
import dev.fence4j.internal.policy.PolicyResolver;
import dev.fence4j.internal.policy.ResolvedFiles;
import dev.fence4j.internal.policy.ResolvedPolicy;
import dev.fence4j.internal.process.CommandSpec;
import dev.fence4j.internal.spi.KeyResolver;
import dev.fence4j.internal.state.Placeholders;
import dev.fence4j.internal.util.Log;
import dev.fence4j.internal.util.Trees;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;

/**
 * What is known of a boundary before its backend is chosen. Nothing has been made yet.
 *
 * @param folder where the boundary's own files will be
 */
public record BoundarySpec(
    SandboxContext context,
    Path folder,
    ResolvedPolicy resolved,
    boolean isTrial,
    CommandCaches caches) {
  private static final String TEMPORARY = "tmp";
  private static final String HOME = "home";

  /** Only a trial has a {@code trialFolder}, which may be granted among Fence's own files. */
  public static BoundarySpec of(SandboxContext context, Policy policy, Optional<Path> trialFolder)
      throws FenceException {
    Path folder = context.state().nextFolder();
    HttpRules http = KeyResolver.resolve(policy, context.environment());
    Placeholders.Look<ResolvedFiles> resolve =
        () -> {
          PolicyResolver resolver = context.resolver(policy, trialFolder);
          resolver.hideJvmArguments(http);
          resolver.grantTemporaryFolder(folder.resolve(TEMPORARY));
          if (policy.hasPrivateHome()) {
            resolver.grantPrivateHome(folder.resolve(HOME));
          }
          return resolver.finish();
        };
    ResolvedFiles files = context.state().placeholders().whileStable(resolve);
    return new BoundarySpec(
        context,
        folder,
        ResolvedPolicy.of(policy, files, http, context.environment()),
        trialFolder.isPresent(),
        new CommandCaches());
  }

  public Policy policy() {
    return resolved.policy();
  }

  /** The id that the boundary's events carry. */
  public String id() {
    return context.state().launchId(folder);
  }

  public Path temporaryFolder() {
    return folder.resolve(TEMPORARY);
  }

  /** The folder that is the child's {@code HOME}, if the policy asks for one. */
  Optional<Path> privateHome() {
    return resolved.files().home().folder();
  }

  /** Makes that folder, if there is to be one, before any command can reach it. */
  void makePrivateHome() throws IOException {
    for (Path home : privateHome().stream().toList()) {
      Files.createDirectory(home, Trees.PRIVATE_FOLDER);
      for (Map.Entry<Path, String> file : resolved.files().home().versionFiles().entrySet()) {
        Path copy = home.resolve(file.getKey());
        Files.createDirectories(copy.resolveSibling(""));
        Files.writeString(copy, file.getValue());
      }
    }
  }

  /** Whether the operating system is to report the command's accesses. */
  public boolean watches(CommandSpec command) {
    return command.watch() || policy().mode() == Mode.MONITOR;
  }

  /**
   * The host's git. If the launch could replace it, returns empty and logs a warning that starts
   * with {@code otherwise}.
   */
  Optional<Path> admittedGit(String otherwise) {
    Optional<Path> git = Programs.onPath("git", context.searchPath());
    try {
      return git.isEmpty()
          ? git
          : Optional.of(context.admission(resolved.files()).admit(git.get()));
    } catch (FenceException e) {
      Log.warn(otherwise + ". " + e.getMessage());
      return Optional.empty();
    }
  }
}
