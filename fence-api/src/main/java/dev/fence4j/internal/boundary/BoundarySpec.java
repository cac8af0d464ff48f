package dev.fence4j.internal.boundary;

import dev.fence4j.FenceException;
import dev.fence4j.Mode;
import dev.fence4j.Policy;
import dev.fence4j.internal.policy.PolicyResolver;
import dev.fence4j.internal.policy.ResolvedFiles;
import dev.fence4j.internal.policy.ResolvedPolicy;
import dev.fence4j.internal.process.CommandSpec;
import java.nio.file.Path;
import java.util.Optional;

/**
 * What is known of a boundary before its backend is chosen. Nothing has been made yet.
 *
 * @param folder where the boundary's own files will be
 */
public record BoundarySpec(
    SandboxContext context, Path folder, ResolvedPolicy resolved, boolean isTrial) {
  private static final String TEMPORARY = "tmp";

  public static BoundarySpec of(SandboxContext context, Policy policy) throws FenceException {
    return resolve(context, policy, Optional.empty());
  }

  /** For a trial, which alone may be granted a folder among Fence's own files. */
  public static BoundarySpec ofTrial(SandboxContext context, Policy policy, Path trialFolder)
      throws FenceException {
    return resolve(context, policy, Optional.of(trialFolder));
  }

  private static BoundarySpec resolve(
      SandboxContext context, Policy policy, Optional<Path> trialFolder) throws FenceException {
    Path folder = context.state().nextFolder();
    ResolvedFiles files =
        context
            .state()
            .placeholders()
            .whileStable(
                () -> {
                  PolicyResolver resolver = context.resolver(policy, trialFolder);
                  resolver.grantTemporaryFolder(folder.resolve(TEMPORARY));
                  return resolver.finish();
                });
    return new BoundarySpec(
        context, folder, new ResolvedPolicy(policy, files), trialFolder.isPresent());
  }

  public Policy policy() {
    return resolved.policy();
  }

  public ResolvedFiles files() {
    return resolved.files();
  }

  /** The id that the boundary's events carry. */
  public String id() {
    return context.state().launchId(folder);
  }

  Path temporaryFolder() {
    return folder.resolve(TEMPORARY);
  }

  /** Whether the operating system is to report the command's accesses. */
  public boolean watches(CommandSpec command) {
    return command.watch() || policy().mode() == Mode.MONITOR;
  }
}
