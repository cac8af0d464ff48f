package dev.fence4j.linux;

import dev.fence4j.FenceException;
import dev.fence4j.Guarantee;
import dev.fence4j.internal.util.Text;
import dev.fence4j.launcher.kernel.NamespaceRefusal;
import dev.fence4j.spi.Fence;
import dev.fence4j.spi.Mechanism;
import java.nio.file.Path;
import java.util.Optional;
import java.util.function.UnaryOperator;

/** Turns bubblewrap's failures into exceptions that give the cause and the remedy. */
final class Remedies {
  private Remedies() {}

  static FenceException missing() {
    return new FenceException(
        FenceException.BACKEND_MISSING,
        "bubblewrap is not installed: there is no bwrap on PATH.",
        "Debian or Ubuntu: sudo apt-get install bubblewrap. Fedora: sudo dnf install bubblewrap."
            + " Arch: sudo pacman -S bubblewrap. Alpine: sudo apk add bubblewrap.");
  }

  static FenceException tooOld(Path bwrap, String version) {
    return new FenceException(
        FenceException.BACKEND_MISSING,
        "Fence needs bubblewrap 0.5 or later, and " + bwrap + " is " + version + ".",
        "Install a newer one, and put it first on PATH.");
  }

  /** The remedy for a guarantee that the backend lacks only because its supervisor cannot run. */
  static Optional<String> forSupervisedGap(Fence backend, Guarantee gap, Mechanism mechanism) {
    return backend.guarantees(Mechanism.ABSENT).contains(gap)
        ? Platform.of(mechanism).cannotGuard().map(Remedies::needsSupervisor)
        : Optional.empty();
  }

  static String needsSupervisor(String reason) {
    return "That needs the supervisor, and " + reason + ".";
  }

  static FenceException forFailure(String output, Path bwrap, UnaryOperator<String> sysctl) {
    if (output.contains("changed while it was being mounted") || output.contains("cannot verify")) {
      return failed(
          "A path of the policy could not be verified",
          output,
          "Stop whatever is renaming it, and launch again. Fence needs Linux 5.6 or later.");
    }
    if (output.contains("protect the symlink")) {
      return failed(
          "A denied path is a symlink, and this system does not let Fence hold it in place",
          output,
          "Replace the symlink with what it points to.");
    }
    if (output.contains("cannot make read-only")) {
      return failed(
          "This system denies bubblewrap's children the capability that confining root takes",
          output,
          "Run as an ordinary user. Ubuntu's AppArmor profile for bwrap has this effect.");
    }
    boolean submount =
        output.contains("Unable to apply mount flags")
            || output.contains("Unable to remount recursively");
    if (submount && !output.contains("not permitted")) {
      return failed(
          "One of this machine's file systems cannot be remounted, as when it has just gone or does"
              + " not answer",
          output,
          "Launch again. If it goes on, unmount the stale share or automount, which findmnt"
              + " lists.");
    }
    if (output.contains("mount proc")) {
      return failed(
          "This container hides parts of /proc, so a new one cannot be mounted",
          output,
          "Start the container with --security-opt systempaths=unconfined.");
    }
    if (output.contains("setuid mode") || output.contains("setuid use")) {
      return failed(
          "bwrap is installed set-user-id, in which mode it cannot do this",
          output,
          "Allow user namespaces, and run: sudo chmod u-s " + Text.shellWord(bwrap.toString()));
    }
    Optional<NamespaceRefusal> refusal = NamespaceRefusal.in(output, sysctl);
    if (refusal.isEmpty()) {
      return failed("bubblewrap could not set the fence up", output, "Fix what the message names.");
    }
    String remedy = refusal.get().remedy();
    return switch (refusal.get()) {
      case APPARMOR ->
          failed("AppArmor denies bubblewrap a user namespace", output, appArmorProfile(bwrap));
      case TURNED_OFF, NONE_ALLOWED -> failed("User namespaces are turned off", output, remedy);
      case ENCLOSED ->
          failed(
              "bubblewrap may not create namespaces here, as in a container or another sandbox",
              output,
              remedy);
    };
  }

  private static String appArmorProfile(Path bwrap) {
    // Any other character could end the command's quotes, or be a wildcard to AppArmor.
    boolean plain = bwrap.toString().matches("[A-Za-z0-9_./+-]+");
    return "If no file in /etc/apparmor.d names bwrap (two profiles for it conflict), add one:\n"
        + "echo 'abi <abi/4.0>, profile fence-bwrap "
        + (plain ? bwrap : "/PATH/TO/bwrap")
        + " flags=(unconfined) { userns, }' | sudo tee /etc/apparmor.d/fence-bwrap\n"
        + "sudo apparmor_parser -r /etc/apparmor.d/fence-bwrap";
  }

  private static FenceException failed(String cause, String output, String remedy) {
    return new FenceException(FenceException.BACKEND_FAILED, cause + " (" + output + ").", remedy);
  }
}
