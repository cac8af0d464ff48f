package dev.fence4j.internal.spi;

import dev.fence4j.spi.Wrapping;
import java.io.IOException;
import java.util.Optional;
import dev.fence4j.Notice;
import dev.fence4j.FenceException;
import java.util.List;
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

  /** The notices that are new since the last call. */
  List<Notice> takeNotices();

  /** Throws what has gone wrong around the commands since the last call. */
  void checkFailures() throws IOException;

  static Optional<RemoteServer> of(Wrapping wrapping) {
    return wrapping.commandServer().filter(RemoteServer.class::isInstance).map(RemoteServer.class::cast);
  }
}
