package dev.fence4j.agent.internal.git;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fence4j.Policy;
import dev.fence4j.agent.internal.launch.RunState;
import dev.fence4j.internal.host.Programs;
import dev.fence4j.internal.host.RealPaths;
import dev.fence4j.internal.host.UntrustedGit;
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
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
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

  private static final Duration CHECKOUT_TIMEOUT = Duration.ofHours(1);
  private static final int MAX_OUTPUT = 64 << 20;
  private static final int MAX_ERROR_TEXT = 2_000;
  private static final String FILE_ORIGIN = "file:";

  private static final Pattern KEPT =
      Pattern.compile("GIT_CONFIG_(GLOBAL|SYSTEM|NOSYSTEM)|GIT_COMMITTER_(NAME|EMAIL)");

  /** Filters, and the hooks that newer gits take from settings and not from the hooks folder. */
  private static final Pattern PROGRAM =
      Pattern.compile("((filter|hook)\\..*\\.)[a-z]+", Pattern.DOTALL);

  private static final Map<String, List<String>> TURNED_OFF =
      Map.of(
          "filter", List.of("clean=", "smudge=", "process=", "required=false"),
          "hook", List.of("enabled=false"));

  /** Passes the author on standard input: a JVM can put only text of its locale in a variable. */
  private static final String READ_AUTHOR =
      "IFS= read -r GIT_AUTHOR_NAME && IFS= read -r GIT_AUTHOR_EMAIL && read -r GIT_AUTHOR_DATE"
          + " && export GIT_AUTHOR_NAME GIT_AUTHOR_EMAIL GIT_AUTHOR_DATE && exec \"$@\"";

  private final Path common;
  private final Path tree;
  private final FileRules granted;
  private final Map<String, String> environment;
  private final Path program;
  private final Path folder;

  /** The policy must grant everything that launches could have written. */
  public HostGit(RunState run, Path common, Path tree, Policy policy) throws IOException {
    this.common = common;
    this.tree = tree;
    environment = new HashMap<>(run.sandbox.hostEnvironment());
    granted = run.sandbox.fileRules(policy);
    environment.keySet().removeIf(name -> name.startsWith("GIT_") && !KEPT.matcher(name).matches());
    environment.putAll(UntrustedGit.VARIABLES);
    List<String> path = new ArrayList<>();
    // Any worktree of the repository may have been a workspace or a lane.
    List<Path> trees = Worktree.allOf(common);
    for (String entry : environment.getOrDefault("PATH", Programs.DEFAULT_PATH).split(":", -1)) {
      if (entry.startsWith("/") && !isWritable(Path.of(entry), trees)) {
        path.add(entry);
      }
    }
    environment.put("PATH", String.join(":", path));
    Optional<Path> found = Programs.onPath("git", String.join(":", path));
    Path git = found.orElseThrow(() -> new IOException("git is not on PATH"));
    program = run.sandbox.admit(policy, git);
    folder = run.newFolder("git");
  }

  public Path program() {
    return program;
  }

  /** Refuses to go on if a launch could have chosen how commits are signed, or where they land. */
  void checkSigning(Worktree worktree) throws IOException, InterruptedException {
    worktree.checkUnchanged();
    checkObjectFolders(common.resolve("objects"));
    for (String entry : checkIncludes(worktree.own())) {
      String[] setting = entry.split("\n", 2);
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

  /** Refuses settings from a file that a launch can write. Returns each as a key and a value. */
  List<String> checkIncludes(Path gitFolder) throws IOException, InterruptedException {
    String listing = call(gitFolder, List.of(), "", List.of("config", "-lz", "--show-origin"));
    String[] fields = new String(listing.getBytes(ISO_8859_1), UTF_8).split("\0", -1);
    List<String> settings = new ArrayList<>();
    for (int i = 0; i + 1 < fields.length; i += 2) {
      if (fields[i].startsWith(FILE_ORIGIN)) {
        refuseWritable(fields[i].substring(FILE_ORIGIN.length()), "git's configuration");
      }
      settings.add(fields[i + 1]);
    }
    return settings;
  }

  /**
   * Options that turn off each filter and hook in the settings. Such a program may be a script in a
   * worktree, or obey files there. git-lfs would also copy whatever a link in its store leads to.
   */
  private static List<String> withoutPrograms(List<String> settings) throws IOException {
    Set<String> off = new LinkedHashSet<>();
    for (String setting : settings) {
      Matcher key = PROGRAM.matcher(setting.split("\n", 2)[0]);
      if (key.matches()) {
        if (!key.group(1).matches("[\\p{Print}&&[^=]]*")) {
          throw new IOException(
              "git's setting " + Text.quoted(key.group()) + " cannot be turned off");
        }
        TURNED_OFF
            .getOrDefault(key.group(2), List.of())
            .forEach(rest -> off.add(key.group(1) + rest));
      }
    }
    return off.stream().flatMap(setting -> Stream.of("-c", setting)).toList();
  }

  /** For a {@link #plumbing} command that would run hooks. */
  List<String> withoutPrograms() throws IOException {
    return withoutPrograms(List.of(plumbing("config", "-lz").split("\0", -1)));
  }

  private void refuseWritable(String name, String what) throws IOException {
    String path = name.startsWith("~/") ? environment.get("HOME") + name.substring(1) : name;
    try {
      if (path.startsWith("/") && isWritable(Path.of(path), List.of(tree))) {
        throw new IOException(what + " names " + Text.quoted(path) + ", which the lane can write");
      }
    } catch (InvalidPathException e) {
      throw new IOException(what + " names a path that this JVM's locale cannot spell", e);
    }
  }

  /**
   * A whole worktree counts as writable. A deny inside it may be newer than the launch, since it
   * can follow from the settings that are being checked.
   */
  private boolean isWritable(Path path, List<Path> trees) throws IOException {
    RealPaths.Resolved resolved = new RealPaths().resolve(path);
    return Stream.concat(Stream.of(resolved.real()), resolved.links().keySet().stream())
        .anyMatch(
            step ->
                trees.stream().anyMatch(step::startsWith) || granted.access(step) == Access.WRITE);
  }

  /** Runs git in the main repository, so that no name resolves through the lane's git folder. */
  String ask(String input, String... arguments) throws IOException, InterruptedException {
    return call(common, List.of(), input, List.of(arguments));
  }

  /** The id of the commit that the name leads to. */
  String commit(String name) throws IOException, InterruptedException {
    return ask("", "rev-parse", "--verify", "--end-of-options", name + "^{commit}").strip();
  }

  boolean succeeds(String... arguments) throws IOException, InterruptedException {
    return command(common, List.of(), List.of(arguments), TIMEOUT).run().status() == 0;
  }

  /** Adds a worktree without its files. It is not interrupted, or git could not clean up. */
  void addWorktree(String branch) throws IOException, InterruptedException {
    List<String> all = new ArrayList<>(withoutPrograms(checkIncludes(common)));
    all.addAll(List.of("worktree", "add", "--quiet", "--no-checkout", "--", "" + tree, branch));
    checked(command(common, List.of(), all, TIMEOUT).runUninterruptibly());
  }

  /** Runs a command on the files of a worktree that no launch has had yet. */
  String inWorktree(Worktree worktree, String... arguments)
      throws IOException, InterruptedException {
    List<String> all = new ArrayList<>(withoutPrograms(checkIncludes(worktree.own())));
    all.add("--work-tree=" + worktree.tree());
    all.addAll(List.of(arguments));
    return checked(command(worktree.own(), List.of(), all, CHECKOUT_TIMEOUT).run()).output();
  }

  /**
   * Reads or writes refs without the user's own settings, which a launch that started later may be
   * able to write. It also works during clean-up, and once the run's folder is gone.
   */
  String plumbing(String... arguments) throws IOException {
    return checked(
            command(common, List.of(), List.of(arguments), TIMEOUT)
                .environment(Map.of("GIT_CONFIG_GLOBAL", "/dev/null", "GIT_CONFIG_NOSYSTEM", "1"))
                .directory(Path.of("/"))
                .runUninterruptibly())
        .output();
  }

  /** Runs with the worktree's configuration, and an author's name, address and date. */
  String asAuthor(Path gitFolder, List<String> author, String input, List<String> arguments)
      throws IOException, InterruptedException {
    List<String> shell = List.of("/bin/sh", "-c", READ_AUTHOR, "sh");
    return call(gitFolder, shell, String.join("\n", author) + "\n" + input, arguments);
  }

  /** Each character of the input and the output stands for one byte. */
  private String call(Path gitFolder, List<String> prefix, String input, List<String> arguments)
      throws IOException, InterruptedException {
    Subprocess git =
        command(gitFolder, prefix, arguments, TIMEOUT).input(input.getBytes(ISO_8859_1));
    return new String(checked(git.run()).bytes(), ISO_8859_1);
  }

  private Subprocess command(
      Path gitFolder, List<String> prefix, List<String> arguments, Duration timeout) {
    List<String> argv = new ArrayList<>(prefix);
    argv.addAll(List.of(program.toString(), "--git-dir=" + gitFolder));
    argv.addAll(UntrustedGit.OPTIONS);
    argv.addAll(
        List.of("-c", Reftable.LOCK_TIMEOUT.getKey() + "=" + Reftable.LOCK_TIMEOUT.getValue()));
    argv.addAll(arguments);
    return new Subprocess(argv, timeout)
        .directory(folder)
        .environment(environment)
        .maxOutput(MAX_OUTPUT);
  }

  private static Subprocess.Result checked(Subprocess.Result result) throws IOException {
    if (result.status() != 0) {
      String errors = result.errors().strip().replaceAll("\\s+", " ");
      throw new IOException(
          "git says: " + errors.substring(0, Math.min(errors.length(), MAX_ERROR_TEXT)));
    }
    return result;
  }
}
