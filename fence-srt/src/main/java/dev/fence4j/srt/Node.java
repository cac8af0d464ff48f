package dev.fence4j.srt;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fence4j.FenceException;
import dev.fence4j.spi.CheckRequest;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The interpreter of srt's script. */
final class Node {
  private static final String REMEDY = "Install Node 22.12 or later, and put it first on PATH.";
  private static final int[] OLDEST = {22, 12};
  private static final Pattern VERSION = Pattern.compile("v(\\d{1,4})\\.(\\d{1,4})\\.\\S+");
  private static final Pattern FIRST_LINE =
      Pattern.compile("#! *(?:\\S*/env +(?<name>node)|(?<path>(?:\\S*/)?node(?:js)?)) *\\n");
  private static final int MAX_FIRST_LINE = 256;

  private Node() {}

  /** The Node that a script's first line names; empty if there is no such script or line. */
  static Optional<Path> namedBy(Path script, CheckRequest request) throws FenceException {
    if (!script.isAbsolute() || !Files.isRegularFile(script)) {
      return Optional.empty();
    }
    Matcher line;
    try (InputStream in = Files.newInputStream(script)) {
      line = FIRST_LINE.matcher(new String(in.readNBytes(MAX_FIRST_LINE), UTF_8));
    } catch (IOException reportedByAdmission) {
      return Optional.empty();
    }
    if (!line.lookingAt()) {
      return Optional.empty();
    }
    return Optional.of(
        line.group("name") != null
            ? request.find("node").orElseThrow(Node::missing)
            : Path.of(line.group("path")));
  }

  static Path admit(CheckRequest request, Path node) throws FenceException {
    Path real = request.admit(node);
    String answer = request.ask(real, "--version");
    Matcher version = VERSION.matcher(answer);
    if (!version.matches() || Arrays.compare(majorAndMinor(version), OLDEST) < 0) {
      throw new FenceException(
          FenceException.BACKEND_MISSING,
          "srt needs Node 22.12 or later, and %s is %s."
              .formatted(node, version.matches() ? answer : "not Node"),
          REMEDY);
    }
    return real;
  }

  private static int[] majorAndMinor(Matcher version) {
    return new int[] {Integer.parseInt(version.group(1)), Integer.parseInt(version.group(2))};
  }

  static FenceException missing() {
    return new FenceException(
        FenceException.BACKEND_MISSING, "srt needs Node, and there is no node on PATH.", REMEDY);
  }
}
