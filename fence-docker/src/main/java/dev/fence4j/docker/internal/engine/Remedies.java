package dev.fence4j.docker.internal.engine;

import dev.fence4j.FenceException;
import dev.fence4j.Guarantee;
import dev.fence4j.internal.util.Text;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;

/** The errors, with remedies, for when a setting, the engine or a container is at fault. */
public final class Remedies {
  private static final int MAX_SHOWN = 600;
  private static final String NO_SHARED_SOCKET =
      "This engine cannot share a Unix socket with the host, as with Docker Desktop or a remote"
          + " engine. Use an engine on this Linux machine";

  private Remedies() {}

  public static IllegalArgumentException invalid(String what, Object entry, String remedy) {
    return new IllegalArgumentException(
        "Invalid " + what + " " + Text.quoted(entry) + ": " + remedy);
  }

  public static FenceException badPath(String problem, String remedy) {
    return new FenceException(FenceException.BAD_PATH, problem, remedy);
  }

  public static FenceException missing(String problem, String remedy) {
    return new FenceException(FenceException.BACKEND_MISSING, problem, remedy);
  }

  public static FenceException noClient() {
    return missing(
        "There is no docker program on the PATH.",
        "Install Docker 20.10 or later. Debian or Ubuntu: sudo apt-get install docker.io");
  }

  public static FenceException podman(Path client) {
    return missing(
        Text.quoted(client)
            + " is Podman, or leads to it. The backend docker cannot use Podman, whose info and"
            + " mount options differ from Docker's.",
        "Install Docker's own client and engine, and point DOCKER_HOST or your Docker context at"
            + " that engine. Or choose another backend, such as bubblewrap or seatbelt.");
  }

  public static FenceException noImageNamed() {
    return missing(
        "The backend docker was given no image.",
        "Name one with Docker.builder().image(...), or with --image in the runner.");
  }

  public static Optional<String> forGap(Guarantee gap) {
    if (gap.equals(Guarantee.HOST_LIST) || gap.equals(Guarantee.TREE_ENDS)) {
      return Optional.of(NO_SHARED_SOCKET + ", or launch with no network or all of it.");
    }
    if (gap.equals(Guarantee.SHARED_SESSION) || gap.equals(Guarantee.PUBLISHED_PORTS)) {
      return Optional.of(NO_SHARED_SOCKET + ".");
    }
    if (gap.equals(Guarantee.HOST_SOCKETS_CLOSED)) {
      return Optional.of(
          "Use Linux 5.19 or later with Landlock, or run: sudo sysctl kernel.yama.ptrace_scope=1.");
    }
    if (gap.equals(Guarantee.LINKED_DENY)) {
      return Optional.of(
          "A denied path in a writable folder is a symlink or lies behind one, and Docker cannot"
              + " keep the link itself from being replaced. Put the real file in its place.");
    }
    return Optional.empty();
  }

  /** For what the client or the launcher said when it failed. */
  public static FenceException forFailure(String output) {
    String said = Text.printable(output.replace('\n', ' '));
    String problem = "Docker failed: " + said.substring(0, Math.min(said.length(), MAX_SHOWN));
    String text = output.toLowerCase(Locale.ROOT);
    if (mentions(text, "no such image", "unable to find image")) {
      return missing(
          problem,
          "Build the image with Images.build, or pull it with docker pull: a launch does neither.");
    }
    if (mentions(text, "permission denied while trying to connect")) {
      return missing(
          problem, "Set up rootless Docker, or join the group that owns the engine's socket.");
    }
    if (mentions(
        text, "cannot connect to the docker", "failed to connect to", "error during connect")) {
      return missing(
          problem,
          "Start the engine, or point DOCKER_HOST or your Docker context at one that runs.");
    }
    if (mentions(text, "minimum supported api version")) {
      return missing(problem, "Install a docker client as new as the engine.");
    }
    String remedy = "Fix what the message names; docker info shows the engine's state.";
    if (mentions(text, "bind source path does not exist", "mounts denied")) {
      remedy =
          "The engine must see this machine's files at the same paths. Share that folder with"
              + " it, or use a local engine. If the path is Fence's own (fence-UID), set"
              + " FENCE_STATE_FOLDER to a short path that is shared: under Colima, one in your"
              + " home.";
    } else if (mentions(
        text, "changed while it was being mounted", "cannot verify the mount", "error mounting")) {
      remedy = "Launch again once nothing is moving or removing that path.";
    }
    return new FenceException(FenceException.BACKEND_FAILED, problem, remedy);
  }

  private static boolean mentions(String text, String... phrases) {
    return Stream.of(phrases).anyMatch(text::contains);
  }
}
