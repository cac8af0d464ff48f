package dev.fence4j.srt;

import dev.fence4j.FenceException;
import dev.fence4j.internal.util.OperatingSystem;
import dev.fence4j.internal.util.Text;
import dev.fence4j.spi.CheckRequest;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** What srt needs and this machine lacks, with the commands that would install it. */
final class Prerequisites {
  /** A program that srt runs on Linux. Its package has one name in each distribution below. */
  private record Tool(String program, String packageName) {}

  private static final List<Tool> LINUX_TOOLS =
      List.of(
          new Tool("bwrap", "bubblewrap"),
          new Tool("socat", "socat"),
          new Tool("rg", "ripgrep"),
          new Tool("bash", "bash"));

  private static final List<String> PACKAGE_MANAGERS =
      List.of("apt-get install", "dnf install", "zypper install", "pacman -S", "apk add");

  private final CheckRequest request;
  private final OperatingSystem platform;
  private final boolean lacksSrt;
  private final List<String> lackedPackages;

  Prerequisites(CheckRequest request, OperatingSystem platform, Optional<Path> chosen) {
    this.request = request;
    this.platform = platform;
    lacksSrt = platform != OperatingSystem.OTHER && chosen.isEmpty() && lacks("srt");
    lackedPackages =
        LINUX_TOOLS.stream()
            .filter(tool -> platform == OperatingSystem.LINUX && lacks(tool.program()))
            .map(Tool::packageName)
            .toList();
  }

  private boolean lacks(String program) {
    return request.find(program).isEmpty();
  }

  /** Names all that is missing at once, so that one round of installing is enough. */
  void require() throws FenceException {
    if (platform == OperatingSystem.OTHER) {
      throw new FenceException(
          FenceException.BACKEND_MISSING,
          "Fence runs srt on Linux and macOS, and this is " + OperatingSystem.currentName() + ".",
          "Use a backend for this system.");
    }
    List<String> lacked = new ArrayList<>(lacksSrt ? List.of("srt") : List.of());
    lacked.addAll(lackedPackages);
    if (lacked.isEmpty()) {
      return;
    }
    List<String> problems =
        new ArrayList<>(List.of("Not found on PATH: " + String.join(", ", lacked) + "."));
    List<String> remedies = new ArrayList<>();
    try {
      Node.admit(request, request.find("node").orElseThrow(Node::missing));
    } catch (FenceException e) {
      problems.add(e.problem());
      remedies.add(e.remedy());
    }
    if (!lackedPackages.isEmpty() && packageManager().isEmpty()) {
      remedies.add("Install these packages: " + String.join(", ", lackedPackages) + ".");
    }
    installCommands().forEach(argv -> remedies.add("Run: " + String.join(" ", argv)));
    throw new FenceException(
        FenceException.BACKEND_MISSING, String.join(" ", problems), String.join("\n", remedies));
  }

  List<List<String>> installCommands() {
    List<List<String>> commands = new ArrayList<>();
    if (!lackedPackages.isEmpty()) {
      packageManager()
          .map(manager -> Stream.concat(manager.stream(), lackedPackages.stream()).toList())
          .ifPresent(argv -> commands.add(elevatedUnless(Files.isWritable(Path.of("/")), argv)));
    }
    if (lacksSrt) {
      String newest =
          NpmPackage.NAME + "@" + Installation.TESTED.get(Installation.TESTED.size() - 1);
      List<String> argv = List.of("npm", "install", "--global", "--ignore-scripts", newest);
      commands.add(elevatedUnless(canInstallGlobally(), argv));
    }
    return commands;
  }

  private Optional<List<String>> packageManager() {
    return PACKAGE_MANAGERS.stream()
        .map(Text::words)
        .filter(argv -> !lacks(argv.get(0)))
        .findFirst();
  }

  /** npm installs beside itself, unless the user has configured another place. */
  private boolean canInstallGlobally() {
    return request.find("npm").map(npm -> Files.isWritable(npm.resolveSibling("."))).orElse(true);
  }

  private static List<String> elevatedUnless(boolean permitted, List<String> argv) {
    return permitted ? argv : Stream.concat(Stream.of("sudo"), argv.stream()).toList();
  }
}
