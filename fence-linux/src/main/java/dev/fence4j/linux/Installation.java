package dev.fence4j.linux;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fence4j.FenceException;
import dev.fence4j.launcher.Launcher;
import dev.fence4j.spi.CheckRequest;
import dev.fence4j.spi.Mechanism;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;

/** What this machine offers the bubblewrap backend. */
record Installation(Path bwrap, Path launcher, Landlock landlock, boolean root) {
  private static final Set<String> TESTED = Set.of("0.12.0");
  private static final int PATIENCE_SECONDS = 30;
  private static final int MAX_ANSWER = 200;

  /** Reads back what {@link #find} recorded, with the usual values for a plan made elsewhere. */
  static Installation of(Mechanism mechanism) {
    return new Installation(
        Path.of(mechanism.fact("bwrap").orElse("/usr/bin/bwrap")),
        Path.of(mechanism.fact("launcher").orElse("/fence-launcher")),
        new Landlock(
            mechanism.fact("landlock").map(Integer::parseInt).orElse(Landlock.UNIX_SOCKETS)),
        mechanism.fact("root").isPresent());
  }

  static Mechanism find(CheckRequest request, Optional<Path> chosen, int landlockAbiLimit)
      throws FenceException {
    String system = System.getProperty("os.name", "");
    if (!system.equals("Linux")) {
      throw new FenceException(
          FenceException.BACKEND_MISSING,
          "bubblewrap needs Linux, and this is " + system + ".",
          "Use a backend for this system.");
    }
    Path bwrap =
        request.admit(chosen.or(() -> request.find("bwrap")).orElseThrow(Remedies::missing));
    try {
      Path folder = request.programFolder();
      Path launcher = request.admit(bundledLauncher().extractTo(folder));
      String version = ask(bwrap, "--version").replaceFirst("^bubblewrap ", "");
      int abi = Math.min(Integer.parseInt(ask(launcher, "landlock-abi")), landlockAbiLimit);
      Mechanism found =
          Mechanism.ABSENT
              .withVersion(version, TESTED.contains(version))
              .withFact("bwrap", bwrap.toString())
              .withFact("launcher", launcher.toString())
              .withFact("landlock", Integer.toString(abi))
              .withConnectProbe(List.of(launcher.toString(), "dial"));
      return Files.getAttribute(folder, "unix:uid").equals(0) ? found.withFact("root", "") : found;
    } catch (FenceException e) {
      throw e;
    } catch (IOException e) {
      throw new FenceException(
          FenceException.BACKEND_FAILED,
          "Cannot prepare bubblewrap: " + e.getMessage(),
          "Reinstall bubblewrap, and check that Fence's state folder has room and can run"
              + " programs.",
          e);
    }
  }

  private static Launcher bundledLauncher() throws IOException {
    Optional<Launcher> launcher = Launcher.bundled();
    if (launcher.isEmpty() || Architecture.current().isEmpty()) {
      throw new FenceException(
          FenceException.BACKEND_MISSING,
          "This build of Fence has no launcher for " + Launcher.architecture() + ".",
          "On x86-64 or arm64, build fence-launcher on this machine: mvn install.");
    }
    return launcher.get();
  }

  /** Runs an admitted program that prints one short line. */
  private static String ask(Path program, String question) throws IOException {
    ProcessBuilder builder = new ProcessBuilder(program.toString(), question);
    builder.redirectErrorStream(true).environment().clear();
    Process process = builder.start();
    try (InputStream out = process.getInputStream()) {
      process.getOutputStream().close();
      // join ignores an interrupt, which would otherwise be remembered as a broken backend.
      process.onExit().completeOnTimeout(process, PATIENCE_SECONDS, TimeUnit.SECONDS).join();
      String answer = new String(out.readNBytes(Math.min(out.available(), MAX_ANSWER)), UTF_8);
      if (process.isAlive() || process.exitValue() != 0) {
        throw new IOException(program + " " + question + " failed: " + answer.strip());
      }
      return answer.lines().findFirst().orElse("").strip();
    } finally {
      process.destroyForcibly();
    }
  }
}
