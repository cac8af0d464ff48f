package dev.fence4j.launcher;

import dev.fence4j.PathRule;
import java.nio.file.Path;

/** What a plan says of a launch that mounts over the host's tree, whichever program mounts. */
public final class MountNotes {
  public static final String NO_LANDLOCK =
      "Without Landlock, the host's FIFOs and inherited files can be written.";
  public static final String STARTS_IN_PRIVATE_TMP =
      "The working directory is the private /tmp; grant /tmp to use the host's.";

  private MountNotes() {}

  /** The backend's rule for the launch's own /tmp, /dev or /proc. */
  public static PathRule privateFolder(Path folder) {
    String reason =
        folder.equals(MountTable.TMP)
            ? "private and empty; the working directory, the program and grants are bound back"
            : "private to the launch";
    return PathRule.of(PathRule.Kind.ALLOW_WRITE, folder, reason);
  }
}
