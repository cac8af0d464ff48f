package dev.fence4j.internal.host;

import dev.fence4j.FenceException;
import dev.fence4j.internal.util.Text;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.ThreadLocalRandom;

/** Names and errors for whoever keeps files in Fence's state folder. */
public final class StateFiles {
  public static final String PROPERTY = "fence.stateFolder";
  public static final String VARIABLE = "FENCE_STATE_FOLDER";

  /** Ends a remedy that asks for another folder. */
  public static final String SETTING =
      "with the variable FENCE_STATE_FOLDER, the system property fence.stateFolder or"
          + " Sandbox.Builder.stateFolder.";

  /** Ends the name of the folder beside a state folder that holds those of its runs. */
  public static final String RUNS = "-runs";

  private StateFiles() {}

  /** The state folder, which every launch is denied, given {@code Sandbox.foldersRoot()}. */
  public static Path stateFolderBeside(Path runs) {
    String path = runs.toString();
    return Path.of(path.substring(0, path.length() - RUNS.length()));
  }

  /** A name for a short-lived empty file. If a crash leaves it, the next sandbox removes it. */
  public static Path newProbe(Path folder) {
    return folder.resolve(".fence-" + randomName(12));
  }

  public static String randomName(int length) {
    StringBuilder name = new StringBuilder();
    while (name.length() < length) {
      name.append(Integer.toString(ThreadLocalRandom.current().nextInt(36), 36));
    }
    return name.toString();
  }

  /** The error for a failure to use Fence's own files. A refusal is passed on as it is. */
  public static FenceException unusable(Path folder, IOException cause) {
    if (cause instanceof FenceException explained) {
      return explained;
    }
    return new FenceException(
        FenceException.STATE_FOLDER,
        "Fence cannot keep its files in " + Text.quoted(folder) + ": " + Text.printable("" + cause),
        isFull(cause) ? "Make room on that disk." : "Fix that, or name another folder " + SETTING,
        cause);
  }

  /** Goes by the English message, since Java gives no error number. */
  public static boolean isFull(IOException failure) {
    String message = String.valueOf(failure.getMessage());
    return message.contains("No space left on device") || message.contains("quota exceeded");
  }
}
