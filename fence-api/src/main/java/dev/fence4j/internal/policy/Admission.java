package dev.fence4j.internal.policy;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fence4j.FenceException;
import dev.fence4j.internal.host.Programs;
import dev.fence4j.internal.host.RealPaths;
import dev.fence4j.internal.host.RealPaths.Found;
import dev.fence4j.internal.host.RealPaths.Resolved;
import dev.fence4j.internal.util.FileStart;
import dev.fence4j.internal.util.Text;
import dev.fence4j.spi.Access;
import dev.fence4j.spi.FileRules;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * Decides whether a program may be trusted to run outside the boundary: neither another user nor
 * the launch can replace it. One instance collects what it admitted.
 */
public final class Admission {
  private static final int GROUP_WRITE = 0020;
  private static final int OTHER_WRITE = 0002;
  private static final int STICKY = 01000;
  private static final int MAX_FIRST_LINE = 256;

  private final FileRules files;
  private final String searchPath;
  private final long uid;
  private final RealPaths paths = new RealPaths();
  private final Map<Path, Object> identities = new LinkedHashMap<>();

  public Admission(FileRules files, String searchPath, long uid) {
    this.files = files;
    this.searchPath = searchPath;
    this.uid = uid;
  }

  /** Each admitted path as it was given, with a value that changes when the file does. */
  public Map<Path, Object> identities() {
    return new LinkedHashMap<>(identities);
  }

  /** Admits a program and its interpreters, or a folder. Returns the real path. */
  public Path admit(Path path) throws FenceException {
    boolean known = identities.containsKey(path);
    Resolved resolved = admitAlone(path);
    if (!known && resolved.found() == Found.FILE) {
      for (Path interpreter : interpreters(resolved.real())) {
        admit(interpreter);
      }
    }
    return resolved.real();
  }

  /** Admits one path without reading it. */
  public Resolved admitAlone(Path path) throws FenceException {
    if (!path.isAbsolute()) {
      throw refuse(path, "it is a relative path", "Give its absolute path.");
    }
    Resolved resolved = paths.resolve(path);
    if (!resolved.exists()) {
      throw refuse(path, "it does not exist", "Install it, or correct the path.");
    }
    List<Path> steps = new ArrayList<>(resolved.links().keySet());
    steps.add(resolved.real());
    try {
      for (Path step : steps) {
        checkOutsideGrants(path, step);
        checkParents(path, step);
      }
      Map<String, Object> file =
          Files.readAttributes(resolved.real(), "unix:mode,uid,fileKey,size,ctime");
      checkOwner(path, resolved.real(), file);
      if ((number(file, "mode") & (GROUP_WRITE | OTHER_WRITE)) != 0) {
        throw refuse(
            path,
            "its group or other users can write it",
            "Run: chmod go-w " + Text.shellWord(resolved.real().toString()));
      }
      identities.put(path, file);
    } catch (FenceException e) {
      throw e;
    } catch (IOException e) {
      throw refuse(path, "it cannot be examined (" + e + ")", "Check its permissions.");
    }
    return resolved;
  }

  private void checkOutsideGrants(Path path, Path step) throws FenceException {
    boolean writable =
        files.access(step) == Access.WRITE
            || files.regions().stream()
                .anyMatch(
                    region -> region.access() == Access.WRITE && region.path().startsWith(step));
    if (writable) {
      throw refuse(
          path,
          "the launch could write " + Text.quoted(step),
          "Narrow the write grant, deny writing that path, or install the program elsewhere.");
    }
  }

  /** Groups may write a parent: package managers such as Homebrew keep theirs that way. */
  private void checkParents(Path path, Path step) throws IOException {
    for (Path parent = step.getParent(); parent != null; parent = parent.getParent()) {
      if (((Integer) Files.getAttribute(parent, "unix:mode") & (OTHER_WRITE | STICKY))
          == OTHER_WRITE) {
        throw refuse(
            path,
            "any user can replace what is in " + Text.quoted(parent),
            "Run: chmod o-w " + Text.shellWord(parent.toString()));
      }
    }
  }

  private void checkOwner(Path path, Path real, Map<String, Object> file) throws IOException {
    long owner = number(file, "uid");
    // Inside a user namespace, root's files appear under another id: the one that owns /.
    if (owner != 0
        && owner != uid
        && owner != number(Files.readAttributes(real.getRoot(), "unix:uid"), "uid")) {
      throw refuse(
          path, "it belongs to another user (" + owner + ")", "Install it as root or as yourself.");
    }
  }

  private List<Path> interpreters(Path program) throws FenceException {
    String start;
    try {
      start = new String(FileStart.read(program, MAX_FIRST_LINE), UTF_8);
    } catch (IOException e) {
      throw refuse(program, "it cannot be read (" + e + ")", "Check its permissions.");
    }
    if (!start.startsWith("#!")) {
      return List.of();
    }
    String[] words = start.substring(2).lines().findFirst().orElse("").strip().split("\\s+", -1);
    Path interpreter = Path.of(words[0]);
    if (interpreter.endsWith("env")) {
      for (int i = 1; i < words.length; i++) {
        String word = words[i];
        if (word.contains("/") && !word.contains("=")) {
          return List.of(interpreter, Path.of(word));
        }
        if (!word.startsWith("-") && !word.contains("=")) {
          String missing = "its interpreter " + Text.quoted(word) + " is not on PATH";
          return List.of(
              interpreter,
              Programs.onPath(word, searchPath)
                  .orElseThrow(() -> refuse(program, missing, "Install the interpreter.")));
        }
      }
    }
    return List.of(interpreter);
  }

  private static long number(Map<String, Object> attributes, String name) {
    return Integer.toUnsignedLong((Integer) Objects.requireNonNull(attributes.get(name)));
  }

  private static FenceException refuse(Path path, String reason, String remedy) {
    return new FenceException(
        FenceException.NOT_ADMITTED,
        Text.quoted(path) + " is not admitted: " + reason + ".",
        remedy);
  }
}
