package dev.fence4j.launcher.script;

import dev.fence4j.launcher.kernel.LandlockAbi;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/**
 * A Landlock rule set. A backend picks the rights that Landlock restricts, and then allows paths.
 * Each rule gets as many of those rights as suit its access and the type of its file.
 */
public final class LandlockRules {
  private final NulSeparatedFile directives = new NulSeparatedFile();
  private final LandlockAbi abi;
  private final long rights;

  /**
   * With {@code scoped}, the host's Unix sockets and processes are closed as far as the ABI can.
   */
  public LandlockRules(LandlockAbi abi, long rights, boolean closesTcp, boolean scoped) {
    this.abi = abi;
    this.rights = rights;
    long onFiles = rights | (scoped ? abi.toReachSockets() : 0);
    directives.add("landlock", onFiles, closesTcp ? abi.tcp() : 0, scoped ? abi.scopes() : 0);
  }

  /** A rule that is not required is skipped if its path is missing. */
  public void allowWrite(Path path, boolean isFolder, boolean required) {
    long allowed = isFolder ? rights : toRead(false) | onOutputStreams();
    directives.add(required ? "allow" : "allow-if-present", path, allowed);
  }

  public void allowReadIfPresent(Path path, boolean isFolder) {
    directives.add("allow-if-present", path, toRead(isFolder));
  }

  /** Allows reading each entry of a folder, other than its symlinks and these names. */
  public void allowReadOfEntries(Path folder, Set<Path> except) {
    List<Object> words = new ArrayList<>(except);
    words.addAll(0, List.of("allow-entries", folder, toRead(true), toRead(false), except.size()));
    directives.add(words.toArray());
  }

  /** Allows connecting to the proxy's socket, which the launcher has open. */
  public void allowProxy() {
    if (abi.scopesUnixSockets()) {
      directives.add("allow-proxy", abi.toReachSockets());
    }
  }

  void writeTo(NulSeparatedFile section) {
    section.addAll(directives);
    long onInputStreams = rights & (abi.toRead(false) | abi.toControlDevices());
    section.add("allow-streams", onInputStreams, onOutputStreams());
  }

  private long toRead(boolean folder) {
    return rights & abi.toRead(folder);
  }

  private long onOutputStreams() {
    return rights & (abi.toWrite(false) | abi.toControlDevices());
  }
}
