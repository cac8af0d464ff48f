package dev.fence4j.internal.spi;

import dev.fence4j.FenceException;
import dev.fence4j.Notice;
import dev.fence4j.spi.Wrapping;
import java.io.IOException;
import java.util.List;
import java.util.Optional;

/**
 * A command server on another machine, which a companion keeps and gives a socket on this one. It
 * needs no wrapper, and a single launch may have one too. Thread-safe.
 */
public interface RemoteServer extends Wrapping.CommandServer {
  /** Called before its companion starts, if the policy has a workspace. */
  void judgeGitWith(GitJudge judge);

  /** For a session: connects to its control socket, as a wrapper would. */
  void connect() throws IOException;

  /** Why the boundary was lost, if it was. */
  Optional<FenceException> failure();

  /** Whether a command's end is waiting for its files, which are still coming. */
  boolean isReturningFiles();

  /** Throws if some of that command's changes did not come back. */
  void checkFailures(String launchId) throws IOException;

  /** The last call about that command. */
  List<Notice> takeNotices(String launchId);

  static Optional<RemoteServer> of(Wrapping wrapping) {
    return wrapping
        .commandServer()
        .filter(RemoteServer.class::isInstance)
        .map(RemoteServer.class::cast);
  }
}
