package dev.fence4j.launcher.container;

import dev.fence4j.internal.host.ExtendedRequest;
import dev.fence4j.spi.WrapRequest;
import java.nio.file.Path;
import java.util.Map;
import java.util.TreeMap;

/** The variables that differ in a container from those on the host. */
public final class ContainerVariables {
  public static final String DEFAULT_USER = "agent";

  private ContainerVariables() {}

  /** The home that the command would have on the host, without a private one. */
  public static Path hostsHome(WrapRequest request) {
    Map<String, String> variables = ExtendedRequest.gitLocationsOf(request).variables();
    return Path.of(variables.getOrDefault("HOME", "/")).normalize();
  }

  /** The host's path for the home if it can be used, so that ~ means the same inside. */
  public static Path home(WrapRequest request) {
    Path hosts = hostsHome(request);
    boolean usable =
        hosts.isAbsolute()
            && !ImagePaths.isSystem(hosts)
            && hosts.toString().matches("[^:\\p{Cc}]*");
    return usable ? hosts : ImagePaths.HOME;
  }

  /** A name that is safe to write in the password file. */
  public static String userName(WrapRequest request) {
    String given = request.environment().getOrDefault("USER", "");
    return given.matches("[A-Za-z_][\\w.@-]{0,31}") ? given : DEFAULT_USER;
  }

  /** A command's variables. The backend's own replace any that the command did not set itself. */
  public static Map<String, String> of(WrapRequest command, Map<String, String> own) {
    Map<String, String> environment = new TreeMap<>(command.environment());
    // The host's PATH says nothing about where the image has its programs.
    environment.remove("PATH");
    environment.putAll(own);
    for (Map.Entry<String, String> variable : command.environment().entrySet()) {
      if (command.givenVariables().contains(variable.getKey())) {
        environment.put(variable.getKey(), variable.getValue());
      }
    }
    return environment;
  }
}
