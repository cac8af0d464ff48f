package dev.fence4j.internal.boundary;

import dev.fence4j.FenceException;
import dev.fence4j.Policy;
import dev.fence4j.internal.git.GitGuard;
import dev.fence4j.internal.host.CredentialStores;
import dev.fence4j.internal.host.Programs;
import dev.fence4j.internal.policy.Admission;
import dev.fence4j.internal.policy.PolicyResolver;
import dev.fence4j.internal.policy.SandboxWideDeny;
import dev.fence4j.internal.state.State;
import dev.fence4j.internal.state.StateFolder;
import dev.fence4j.spi.FileRules;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** What a sandbox's launches share: the host's variables, state folder and standing denies. */
public record SandboxContext(
    Map<String, String> environment,
    State state,
    CredentialStores credentials,
    List<SandboxWideDeny> denies,
    GitGuard.Shared git) {
  public String searchPath() {
    return environment.getOrDefault("PATH", Programs.DEFAULT_PATH);
  }

  /** Starts to resolve a policy, with Fence's own folders and the host's denied. */
  PolicyResolver resolver(Policy policy, Optional<Path> trialFolder) throws FenceException {
    PolicyResolver resolver = new PolicyResolver(policy, credentials);
    for (Path folder : state.hiddenFolders()) {
      resolver.denyOwnFolders(folder, StateFolder.programsBeside(folder), trialFolder);
      Path runs = StateFolder.runsBeside(folder);
      if (Files.isDirectory(runs, LinkOption.NOFOLLOW_LINKS)) {
        resolver.hideRunFolders(runs);
      }
    }
    // A trial runs only Fence's own script, and its folder may lie inside one of these denies.
    if (trialFolder.isEmpty()) {
      for (SandboxWideDeny deny : denies) {
        resolver.add(deny);
      }
    }
    return resolver;
  }

  public FileRules files(Policy policy) throws FenceException {
    return resolver(policy, Optional.empty()).finish();
  }

  public Admission admission(FileRules files) {
    return new Admission(files, searchPath(), state.stateFolder().uid());
  }

  /** Leaves the environment out, since it holds secrets. */
  @Override
  public String toString() {
    return "SandboxContext";
  }
}
