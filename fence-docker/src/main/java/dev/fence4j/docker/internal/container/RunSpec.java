package dev.fence4j.docker.internal.container;

import dev.fence4j.FenceException;
import dev.fence4j.docker.internal.engine.Ownership;
import dev.fence4j.docker.internal.settings.ExtraFlag;
import dev.fence4j.launcher.container.User;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/**
 * One {@code docker run}, as a value. Every container of Fence's, previewed or real, is spelt here.
 *
 * @param mounts parents first
 * @param command the launcher and its arguments; the child's command and variables are in a file
 */
public record RunSpec(
    String id,
    String image,
    User user,
    boolean openNetwork,
    List<String> streamFlags,
    Optional<Path> directory,
    List<Mount> mounts,
    List<ExtraFlag> flags,
    List<String> command) {

  private static final List<String> ALWAYS =
      List.of(
          "run",
          "--rm",
          "--init",
          "--cap-drop=ALL",
          "--security-opt=no-new-privileges:true",
          "--pids-limit=" + ExtraFlag.MAX_PIDS,
          "--pull=never",
          // The engine would keep a copy of the output.
          "--log-driver=none",
          // An image's check would run beside the launcher, and so without its restrictions.
          "--no-healthcheck");

  private static final List<String> PROXIES = List.of("all", "ftp", "http", "https", "no");

  /** A container with no network, no input and no extra flags. */
  static RunSpec closed(
      String id, String image, User user, List<Mount> mounts, List<String> command) {
    return new RunSpec(
        id, image, user, false, List.of(), Optional.empty(), mounts, List.of(), command);
  }

  public static String nameOf(String launchId) {
    return "fence-" + launchId;
  }

  public List<String> arguments() throws FenceException {
    List<String> words = new ArrayList<>(ALWAYS);
    words.add("--user=" + user.uid() + ":" + user.gid());
    // Never a bridge, even an internal one: it reaches the host's services, its peers and DNS.
    words.add(openNetwork ? "--network=host" : "--network=none");
    if (!openNetwork) {
      // The engine's name for it would not resolve, and a JVM dials that name in place of 0.0.0.0.
      words.add("--hostname=localhost");
    }
    words.add("--name=" + nameOf(id));
    words.add("--label=" + Ownership.LABEL + "=" + Ownership.SELF);
    words.addAll(streamFlags);
    // A bare name unsets it. The client would fill each from its config.json, passwords included.
    for (String scheme : PROXIES) {
      words.add("--env=" + scheme + "_proxy");
      words.add("--env=" + scheme.toUpperCase(Locale.ROOT) + "_PROXY");
    }
    directory.ifPresent(path -> words.add("--workdir=" + path));
    for (Mount mount : mounts) {
      words.add(mount.flag(user));
    }
    flags.forEach(flag -> words.add(flag.toString()));
    words.addAll(List.of("--entrypoint=" + command.get(0), "--", image));
    words.addAll(command.subList(1, command.size()));
    return words;
  }
}
