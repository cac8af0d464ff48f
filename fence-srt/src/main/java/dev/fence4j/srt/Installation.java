package dev.fence4j.srt;

import dev.fence4j.FenceException;
import dev.fence4j.internal.util.OperatingSystem;
import dev.fence4j.launcher.HostLauncher;
import dev.fence4j.launcher.kernel.Architecture;
import dev.fence4j.spi.CheckRequest;
import dev.fence4j.spi.Mechanism;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The admitted programs, or their usual places for a plan on a machine that lacks them. */
record Installation(Mechanism mechanism) {
  static final List<String> TESTED = List.of("0.0.79", "0.0.84");

  private static final String USUAL_PACKAGE = "/usr/lib/node_modules/" + NpmPackage.NAME;

  static Mechanism admit(CheckRequest request, OperatingSystem platform, Optional<Path> chosen)
      throws FenceException {
    Path given = chosen.or(() -> request.find("srt")).orElseThrow();
    Optional<Path> interpreter = Node.namedBy(given, request);
    Path script = request.admit(given);
    Path node = Node.admit(request, interpreter.orElseThrow(() -> NpmPackage.notSrt(script)));
    NpmPackage srt = NpmPackage.admitAround(script, request);
    request.admit(Path.of("/bin/sh"));
    // srt finds its shell by running which, and on macOS starts it through env.
    List<Path> byName =
        List.of(system("bash", request), system("which", request), system("env", request));
    for (Path program : byName) {
      request.admit(program);
    }
    Mechanism found =
        Mechanism.ABSENT
            .withVersion(srt.version(), TESTED)
            .withFact("script", script.toString())
            .withFact("node", node.toString())
            .withFact("package", srt.folder().toString())
            .withFact("bash", request.admit(byName.get(0)).toString())
            .withFact("PATH", searchPathOf(byName));
    return platform == OperatingSystem.LINUX ? admitForLinux(request, srt.folder(), found) : found;
  }

  /** Prefers the system's copy, so that srt's PATH seldom holds one of the user's folders. */
  private static Path system(String program, CheckRequest request) throws FenceException {
    return Stream.of("/usr/bin", "/bin")
        .map(folder -> Path.of(folder, program))
        .filter(Files::isExecutable)
        .findFirst()
        .or(() -> request.find(program))
        .orElseThrow(
            () ->
                new FenceException(
                    FenceException.BACKEND_MISSING,
                    "srt runs " + program + ", which is not on PATH.",
                    "Install " + program + "."));
  }

  private static String searchPathOf(List<Path> programs) {
    return programs.stream()
        .map(program -> String.valueOf(program.getParent()))
        .distinct()
        .collect(Collectors.joining(":"));
  }

  private static Mechanism admitForLinux(CheckRequest request, Path folder, Mechanism common)
      throws FenceException {
    Mechanism found = common;
    for (String tool : List.of("bwrap", "socat", "rg")) {
      found = found.withFact(tool, request.admit(request.find(tool).orElseThrow()).toString());
    }
    // Without it srt only warns, and leaves the host's Unix sockets open.
    Path helper = seccompHelperIn(folder);
    if (Files.notExists(helper)) {
      throw NpmPackage.broken("lacks " + folder.relativize(helper), folder);
    }
    found = found.withFact("apply-seccomp", request.admit(helper).toString());
    return HostLauncher.find(request, found, Integer.MAX_VALUE);
  }

  private static Path seccompHelperIn(Path folder) {
    String processor = Architecture.processor().equals("aarch64") ? "arm64" : "x64";
    return folder.resolve("vendor/seccomp/" + processor + "/apply-seccomp");
  }

  /** One of node, bash, bwrap, socat and rg. */
  Path program(String name) {
    return Path.of(mechanism.fact(name).orElse("/usr/bin/" + name));
  }

  Path script() {
    return Path.of(mechanism.fact("script").orElse(USUAL_PACKAGE + "/dist/cli.js"));
  }

  Path javaAgent() {
    return Path.of(
        mechanism.fact("package").orElse(USUAL_PACKAGE),
        "vendor/java-proxy-agent/srt-proxy-agent.jar");
  }

  Path seccompHelper() {
    return mechanism
        .fact("apply-seccomp")
        .map(Path::of)
        .orElse(seccompHelperIn(Path.of(USUAL_PACKAGE)));
  }

  String searchPath() {
    return mechanism.fact("PATH").orElse("/usr/bin:/bin");
  }
}
