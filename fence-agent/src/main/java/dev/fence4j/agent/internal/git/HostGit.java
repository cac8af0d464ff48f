package dev.fence4j.agent.internal.git;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fence4j.Policy;
import dev.fence4j.agent.internal.launch.RunState;
import dev.fence4j.internal.host.Programs;
import dev.fence4j.internal.host.RealPaths;
import dev.fence4j.internal.util.Subprocess;
import dev.fence4j.internal.util.Text;
import dev.fence4j.spi.Access;
import dev.fence4j.spi.FileRules;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Runs the user's git outside the fence, in a repository that a launch has written to, without
 * running or obeying anything that the launch chose. git starts in an empty folder, so no index,
 * attributes or relative program come from the worktree.
 */
public final class HostGit {
  /** Long enough to type a passphrase or touch a key. */
  private static final Duration TIMEOUT = Duration.ofMinutes(2);

  private static final int MAX_OUTPUT = 64 << 20;
  private static final int MAX_ERROR_TEXT = 2_000;
  private static final String FILE_ORIGIN = "file:";

  private static final Pattern KEPT =
      Pattern.compile("GIT_CONFIG_(GLOBAL|SYSTEM|NOSYSTEM)|GIT_COMMITTER_(NAME|EMAIL)");

  /** With no protocol allowed, a missing object does not start a partial clone's fetch. */
  private static final Map<String, String> VARIABLES =
      Map.of(
          "GIT_NO_REPLACE_OBJECTS", "1",
          "GIT_GRAFT_FILE", "/dev/null/none",
          "GIT_NO_LAZY_FETCH", "1",
          "GIT_ALLOW_PROTOCOL", "none");

  private static final List<String> SETTINGS =
      List.of(
          "core.hooksPath=/dev/null",
          "core.fsmonitor=false",
          "core.commitGraph=false",
          "core.multiPackIndex=false");

  /** Passes the author on standard input: a JVM can put only text of its locale in a variable. */
  private static final String READ_AUTHOR =
      "IFS= read -r GIT_AUTHOR_NAME && IFS= read -r GIT_AUTHOR_EMAIL && read -r GIT_AUTHOR_DATE"
          + " && export GIT_AUTHOR_NAME GIT_AUTHOR_EMAIL GIT_AUTHOR_DATE && exec \"$@\"";

  private final Worktree worktree;
  private final FileRules granted;
  private final Map<String, String> environment;
  private final Path program;
  private final Path folder;

  private HostGit(RunState run, Worktree worktree, Policy policy) throws IOException {
    this.worktree = worktree;
    environment = new HashMap<>(run.sandbox.hostEnvironment());
    granted = run.sandbox.fileRules(policy);
    environment.keySet().removeIf(name -> name.startsWith("GIT_") && !KEPT.matcher(name).matches());
    environment.putAll(VARIABLES);
    List<String> path = new ArrayList<>();
    for (String entry : environment.getOrDefault("PATH", Programs.DEFAULT_PATH).split(":", -1)) {
      if (entry.startsWith("/") && !isWritable(Path.of(entry))) {
        path.add(entry);
      }
    }
    environment.put("PATH", String.join(":", path));
    Optional<Path> found = Programs.onPath("git", String.join(":", path));
    Path git = found.orElseThrow(() -> new IOException("git is not on PATH"));
    program = run.sandbox.admit(policy, git);
    folder = run.newFolder("hand-in");
  }

  /** The policy must grant everything that the lane's launches could write. */
  public static HostGit open(RunState run, Worktree worktree, Policy policy)
      throws IOException, InterruptedException {
    worktree.checkUnchanged();
    checkObjectFolders(worktree.common().resolve("objects"));
    HostGit git = new HostGit(run, worktree, policy);
    git.checkConfiguration();
    return git;
  }

  /** git would write a new object through a link. */
  private static void checkObjectFolders(Path objects) throws IOException {
    try (DirectoryStream<Path> folders = Files.newDirectoryStream(objects, "[0-9a-f][0-9a-f]")) {
      for (Path folder : folders) {
        if (Files.isSymbolicLink(folder)) {
          throw new IOException(folder + " is a link");
        }
      }
    }
  }

  /** Refuses user settings that name an include, a program or a key which the lane can write. */
  private void checkConfiguration() throws IOException, InterruptedException {
    String listing = call(worktree.own(), List.of(), "", List.of("config", "-lz", "--show-origin"));
    String[] fields = new String(listing.getBytes(ISO_8859_1), UTF_8).split("\0", -1);
    for (int i = 0; i + 1 < fields.length; i += 2) {
      if (fields[i].startsWith(FILE_ORIGIN)) {
        refuseWritable(fields[i].substring(FILE_ORIGIN.length()), "git's configuration");
      }
      String[] setting = fields[i + 1].split("\n", 2);
      boolean signs =
          setting[0].matches("gpg\\.(.*\\.)?(program|defaultkeycommand)|user\\.signingkey");
      if (signs && setting.length == 2) {
        refuseWritable(setting[1], setting[0]);
        for (String word : setting[1].split("[\\s'\"]+", -1)) {
          refuseWritable(word, setting[0]);
        }
      }
    }
  }

  private void refuseWritable(String name, String what) throws IOException {
    String path = name.startsWith("~/") ? environment.get("HOME") + name.substring(1) : name;
    try {
      if (path.startsWith("/") && isWritable(Path.of(path))) {
        throw new IOException(what + " names " + Text.quoted(path) + ", which the lane can write");
      }
    } catch (InvalidPathException e) {
      throw new IOException(what + " names a path that this JVM's locale cannot spell", e);
    }
  }

  /**
   * The whole worktree counts as writable. A deny inside it may be newer than the launch, since it
   * can follow from the settings that are being checked.
   */
  private boolean isWritable(Path path) throws IOException {
    RealPaths.Resolved resolved = new RealPaths().resolve(path);
    return Stream.concat(Stream.of(resolved.real()), resolved.links().keySet().stream())
        .anyMatch(step -> step.startsWith(worktree.tree()) || granted.access(step) == Access.WRITE);
  }

  /** Runs git in the main repository, so that no name resolves through the lane's git folder. */
  String ask(String input, String... arguments) throws IOException, InterruptedException {
    return call(worktree.common(), List.of(), input, List.of(arguments));
  }

  /** Runs with the worktree's configuration, and an author's name, address and date. */
  String asAuthor(List<String> author, String input, List<String> arguments)
      throws IOException, InterruptedException {
    List<String> shell = List.of("/bin/sh", "-c", READ_AUTHOR, "sh");
    return call(worktree.own(), shell, String.join("\n", author) + "\n" + input, arguments);
  }

  /** Each character of the input and the output stands for one byte. */
  private String call(Path gitFolder, List<String> prefix, String input, List<String> arguments)
      throws IOException, InterruptedException {
    List<String> argv = new ArrayList<>(prefix);
    argv.addAll(List.of(program.toString(), "--git-dir=" + gitFolder));
    SETTINGS.forEach(setting -> argv.addAll(List.of("-c", setting)));
    argv.addAll(arguments);
    Subprocess.Result result =
        new Subprocess(argv, TIMEOUT)
            .directory(folder)
            .environment(environment)
            .input(input.getBytes(ISO_8859_1))
            .maxOutput(MAX_OUTPUT)
            .run();
    if (result.status() != 0) {
      String errors = result.errors().strip().replaceAll("\\s+", " ");
      throw new IOException(
          "git says: " + errors.substring(0, Math.min(errors.length(), MAX_ERROR_TEXT)));
    }
    return new String(result.bytes(), ISO_8859_1);
  }
}
