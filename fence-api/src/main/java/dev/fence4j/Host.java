package dev.fence4j;

import dev.fence4j.internal.host.CredentialStores;
import dev.fence4j.internal.host.Programs;
import dev.fence4j.internal.policy.Admission;
import dev.fence4j.internal.policy.PolicyResolver;
import dev.fence4j.internal.policy.SandboxWideDeny;
import dev.fence4j.internal.state.State;
import dev.fence4j.internal.state.StateFolder;
import dev.fence4j.spi.FileRules;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** The side of the fence that the sandbox lives on. */
record Host(
    Map<String, String> environment,
    State state,
    CredentialStores credentials,
    List<SandboxWideDeny> reserved) {
  Host(Map<String, String> environment, State state, List<SandboxWideDeny> reserved) {
    this(environment, state, new CredentialStores(environment), reserved);
  }

  String searchPath() {
    return environment.getOrDefault("PATH", Programs.DEFAULT_PATH);
  }

  /** Resolves a policy, with Fence's own folders hidden but for grants under {@code exempt}. */
  PolicyResolver resolver(Policy policy, List<Path> exempt) throws FenceException {
    PolicyResolver resolver = new PolicyResolver(policy, credentials);
    for (Path folder : state.hiddenFolders()) {
      resolver.hideOwnFolder(folder, exempt);
      resolver.protectOwnFolder(StateFolder.programsBeside(folder));
    }
    // A trial runs only Fence's own script, in a state folder that may lie in a reserved one.
    if (exempt.isEmpty()) {
      for (SandboxWideDeny path : reserved) {
        resolver.reserve(path);
      }
    }
    return resolver;
  }

  FileRules files(Policy policy) throws FenceException {
    return resolver(policy, List.of()).finish();
  }

  Admission admission(FileRules files) {
    return new Admission(files, searchPath(), state.stateFolder().uid());
  }

  /** Leaves the environment out, since it holds secrets. */
  @Override
  public String toString() {
    return "Host";
  }
}
