package dev.fence4j.launcher.kernel;

import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;

/** Why a mechanism could not make its namespaces. */
public enum NamespaceRefusal {
  APPARMOR("kernel.apparmor_restrict_unprivileged_userns", "1", "0"),
  TURNED_OFF("kernel.unprivileged_userns_clone", "0", "1"),
  NONE_ALLOWED("user.max_user_namespaces", "0", "15000"),
  /** No setting forbids them, so a container or another sandbox does. */
  ENCLOSED("", "", "");

  /** Words in the errors that bwrap and srt's helper print when a namespace is refused. */
  private static final List<String> KEYWORDS =
      List.of(
          "namespace",
          "uid map",
          "gid map",
          "uid_map",
          "setgroups",
          "unshare",
          "RTM_NEW",
          "make / slave");

  /** Errors from after the namespaces exist. They quote a path, which may hold such a word. */
  private static final List<String> ABOUT_A_PATH =
      List.of(
          "/newroot/",
          "Can't bind mount",
          "Can't find source path",
          "Can't mkdir",
          "Can't create file");

  private final String setting;
  private final String forbidding;
  private final String allowing;

  NamespaceRefusal(String setting, String forbidding, String allowing) {
    this.setting = setting;
    this.forbidding = forbidding;
    this.allowing = allowing;
  }

  /** Empty if the mechanism's output is about something else. */
  public static Optional<NamespaceRefusal> in(String output, UnaryOperator<String> sysctl) {
    if (KEYWORDS.stream().noneMatch(output::contains)
        || ABOUT_A_PATH.stream().anyMatch(output::contains)) {
      return Optional.empty();
    }
    for (NamespaceRefusal cause : List.of(APPARMOR, TURNED_OFF, NONE_ALLOWED)) {
      if (sysctl.apply(cause.setting).equals(cause.forbidding)) {
        return Optional.of(cause);
      }
    }
    return Optional.of(ENCLOSED);
  }

  public String remedy() {
    return this == ENCLOSED
        ? "Run outside this container or sandbox, or start the container with --security-opt"
            + " seccomp=unconfined --security-opt apparmor=unconfined --security-opt"
            + " systempaths=unconfined."
        : "Run: sudo sysctl -w " + setting + "=" + allowing;
  }
}
