package dev.fence4j.launcher.plan;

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
  /** A rule that is not required is skipped if its path is missing. */
  public record Rule(Path path, long rights, boolean required) {}

  /** Allows reading each entry of a folder, other than its symlinks and these names. */
  public record Entries(Path folder, Set<Path> except) {}

  private final LandlockAbi abi;
  private final long rights;
  private final boolean closesTcp;
  private final boolean scoped;
  private final List<Rule> rules = new ArrayList<>();
  private final List<Entries> entries = new ArrayList<>();

  /**
   * With {@code scoped}, the host's Unix sockets and processes are closed as far as the ABI can.
   */
  public LandlockRules(LandlockAbi abi, long rights, boolean closesTcp, boolean scoped) {
    this.abi = abi;
    this.rights = rights;
    this.closesTcp = closesTcp;
    this.scoped = scoped;
  }

  public void allowWrite(Path path, boolean isFolder, boolean required) {
    rules.add(new Rule(path, isFolder ? rights : toRead(false) | onOutputStreams(), required));
  }

  public void allowReadIfPresent(Path path, boolean isFolder) {
    rules.add(new Rule(path, toRead(isFolder), false));
  }

  public void allowReadOfEntries(Path folder, Set<Path> except) {
    entries.add(new Entries(folder, except));
  }

  public List<Rule> rules() {
    return rules;
  }

  public List<Entries> entries() {
    return entries;
  }

  public long handledFiles() {
    return rights | (scoped ? abi.toReachSockets() : 0);
  }

  public long handledNetwork() {
    return closesTcp ? abi.tcp() : 0;
  }

  public long scopes() {
    return scoped ? abi.scopes() : 0;
  }

  public long toRead(boolean folder) {
    return rights & abi.toRead(folder);
  }

  public long onInputStreams() {
    return rights & (abi.toRead(false) | abi.toControlDevices());
  }

  public long onOutputStreams() {
    return rights & (abi.toWrite(false) | abi.toControlDevices());
  }
}
