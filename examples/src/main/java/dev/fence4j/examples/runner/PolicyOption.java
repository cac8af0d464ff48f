package dev.fence4j.examples.runner;

import dev.fence4j.Policy;
import dev.fence4j.config.ConfigException;
import dev.fence4j.config.PolicyFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** {@code --policy}: a file that the other options add to. It may be a pipe, so is read once. */
final class PolicyOption {
  @Option(names = "--policy", paramLabel = "FILE", description = "Start from this policy file.")
  @Nullable Path file;

  private @Nullable Policy stated;
  private Optional<Object> stamp = Optional.empty();

  /** The first call gives {@code toolchains} each that the file names. */
  Policy read(Path workspace, Consumer<String> toolchains) throws ConfigException {
    if (stated == null) {
      stamp = stamp();
      stated =
          file == null
              ? Policy.builder().build()
              : PolicyFile.at(file).withWorkspace(workspace).read(toolchains);
    }
    return stated;
  }

  /** Denies writing the file if it is in a workspace, which protects all that later runs obey. */
  Policy protectedIn(Policy policy) throws IOException {
    if (file == null || !Files.isRegularFile(file)) {
      return policy;
    }
    for (Path workspace : policy.workspaces()) {
      if (Files.isDirectory(workspace) && file.toRealPath().startsWith(workspace.toRealPath())) {
        // A name such as /dev/stdin means another file to each process.
        Path name = file.startsWith("/dev") || file.startsWith("/proc") ? file.toRealPath() : file;
        return policy.toBuilder().denyWrite(name, "the policy file").build();
      }
    }
    return policy;
  }

  /** Under a plain write grant the command can change the file, and the next run would obey it. */
  void warnIfChanged() {
    if (!stamp().equals(stamp)) {
      Messages.print(file + " changed during the run; review it before the next");
    }
  }

  /** The kernel sets a file's ctime, so a command cannot put it back. */
  private Optional<Object> stamp() {
    try {
      return file == null || !Files.isRegularFile(file)
          ? Optional.empty()
          : Optional.of(
              List.of(file.toRealPath(), Files.readAttributes(file, "unix:ino,ctime,size")));
    } catch (IOException gone) {
      return Optional.empty();
    }
  }
}
