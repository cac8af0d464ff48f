package dev.fence4j.internal.host;

import dev.fence4j.internal.util.Text;
import java.util.List;
import java.util.Map;

/**
 * What keeps the user's git from running or obeying what a launch wrote, when Fence runs it
 * outside.
 */
public final class UntrustedGit {
  /** With no protocol allowed, a missing object does not start a partial clone's fetch. */
  public static final Map<String, String> VARIABLES =
      Map.of(
          "GIT_NO_REPLACE_OBJECTS", "1",
          "GIT_GRAFT_FILE", "/dev/null/none",
          "GIT_NO_LAZY_FETCH", "1",
          "GIT_ALLOW_PROTOCOL", "none");

  public static final List<String> OPTIONS =
      Text.words(
          "-c core.hooksPath=/dev/null -c core.fsmonitor=false -c core.commitGraph=false -c"
              + " core.multiPackIndex=false");

  private UntrustedGit() {}
}
