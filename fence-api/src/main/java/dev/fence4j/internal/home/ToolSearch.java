package dev.fence4j.internal.home;

import dev.fence4j.internal.host.Programs;
import dev.fence4j.internal.host.RealPaths.Found;
import dev.fence4j.internal.host.RealPaths.Resolved;
import dev.fence4j.internal.util.Text;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Follows the host's {@code PATH} to the files in a hidden home that its programs need. */
public final class ToolSearch {
  /** A folder with one of these names is part of the installation above it. */
  private static final List<String> BIN = Text.words("bin sbin condabin shims");

  /** These hold thousands of links, which the system's packages made. */
  private static final List<Path> SYSTEM_BIN =
      Stream.of("/usr/bin", "/usr/sbin", "/bin", "/sbin").map(Path::of).toList();

  /** Build tools run the program under each of these in place of the one on the PATH. */
  private static final List<String> SDK_VARIABLES = List.of("JAVA_HOME", "GOROOT");

  /** pip and uv write the second form where the first would be too long or hold a space. */
  private static final Pattern INTERPRETER =
      Pattern.compile("#!(?:/bin/sh\n'''exec' (?:[\"']([^\"'\n]+)|(\\S+))|[ \t]*(\\S+))");

  private static final Pattern BASE_PYTHON = Pattern.compile("(?m)^home *= *(.*\\S)");
  private static final int MAX_HEAD = 1_024;

  /** Chains are short in practice, and a longer one must not overflow the stack. */
  private static final int MAX_DEPTH = 8;

  private final HomeView view;
  private final Installations installations;
  private final Set<Path> searched = new HashSet<>();
  private final Set<Path> programs = new HashSet<>();
  private final Set<VersionManager> inUse = new HashSet<>();
  private final String searchPath;
  private final List<Path> entries = new ArrayList<>();
  private final List<Path> grants;

  /** {@code grants} are the real paths in which commands will work. */
  public ToolSearch(HomeView view, List<Path> grants) {
    this.view = view;
    this.grants = grants;
    installations = new Installations(view);
    searchPath = view.host.getOrDefault("PATH", Programs.DEFAULT_PATH);
    // A relative entry names another folder for each command, and so no installed tool.
    for (String entry : searchPath.split(":", -1)) {
      HomeView.absolute(entry).ifPresent(entries::add);
    }
    SDK_VARIABLES.forEach(
        name -> view.variable(name).ifPresent(sdk -> entries.add(sdk.resolve("bin"))));
  }

  /** Fills the view. */
  public void run() {
    List<Resolved> folders = entries.stream().flatMap(each -> view.follow(each).stream()).toList();
    VersionManager.ALL.forEach(manager -> addManager(manager, folders));
    entries.forEach(entry -> addFolder(entry, 0));
    addPythonUserBase(folders);
    VersionFiles.showAbove(grants, view);
    view.homes.stream().findFirst().ifPresent(this::carryDefaults);
    entries.forEach(view::warnIfPlanted);
  }

  private void carryDefaults(Path home) {
    if (inUse.contains(VersionManager.ASDF) || inUse.contains(VersionManager.MISE)) {
      VersionFiles.copyDefaults(home, view);
    }
    if (inUse.contains(VersionManager.MISE)) {
      MiseSettings.carry(home, grants, view);
    }
  }

  private void addManager(VersionManager manager, List<Resolved> onPath) {
    for (Path named : manager.roots(view)) {
      Optional<Resolved> root =
          view.follow(named)
              .filter(found -> found.found() == Found.FOLDER && !view.isShared(found.real()));
      if (root.isEmpty() || !isInUse(manager, root.get().real(), onPath)) {
        continue;
      }
      view.show(root.get());
      view.variables().putIfAbsent(manager.variable(), named.toString());
      inUse.add(manager);
      installations.withholdSecrets(root.get().real());
      for (Path install : manager.installsIn(root.get().real())) {
        if (Files.isSymbolicLink(install)) {
          addFolder(install.resolve("bin"), 0);
        } else if (Files.isDirectory(install)) {
          installations.withholdSecrets(install);
        }
      }
    }
  }

  private boolean isInUse(VersionManager manager, Path root, List<Resolved> onPath) {
    return onPath.stream()
            .flatMap(each -> Stream.concat(Stream.of(each.real()), each.links().keySet().stream()))
            .anyMatch(path -> path.startsWith(root))
        || manager.programs().stream()
            .anyMatch(name -> Programs.onPath(name, searchPath).isPresent());
  }

  /** Adds a folder of programs. */
  private void addFolder(Path named, int depth) {
    Optional<Resolved> found = view.follow(named).filter(each -> each.found() == Found.FOLDER);
    if (found.isEmpty()) {
      return;
    }
    Path folder = found.get().real();
    view.keepLinks(found.get());
    if (!searched.add(folder) || SYSTEM_BIN.contains(folder) || view.rules.isInWriteGrant(folder)) {
      return;
    }
    // A manager's root or an installation already holds what its scripts run.
    boolean loose = view.rules.isHidden(folder) && !view.isShown(folder);
    if (holdsOnlyTools(named, folder)) {
      view.show(found.get());
      if (isBin(folder)) {
        addInstallation(folder.resolveSibling(""), depth);
      } else {
        installations.withholdSecrets(folder);
      }
      loose &= !view.isShown(folder.resolveSibling(""));
    }
    for (Path entry : loose ? HomeView.entriesOf(folder) : view.linksIn(folder)) {
      if (!String.valueOf(entry.getFileName()).startsWith(".")) {
        addProgram(entry, depth + 1);
      }
    }
  }

  /**
   * If not, only its programs are shown. A launch under another policy may have made the entry a
   * link to a folder of documents.
   */
  private boolean holdsOnlyTools(Path named, Path folder) {
    return !view.isShared(folder)
        && (isBin(folder)
            || (folder.endsWith(String.valueOf(named.getFileName()))
                && grants.stream().noneMatch(grant -> grant.startsWith(folder))));
  }

  private static boolean isBin(Path folder) {
    return BIN.stream().anyMatch(folder::endsWith);
  }

  private void addInstallation(Path prefix, int depth) {
    if (view.rules.isHidden(prefix)) {
      installations.show(prefix);
    }
    // A virtual environment that has a copy of its interpreter still loads the original's library.
    Matcher base = BASE_PYTHON.matcher(view.read(prefix.resolve("pyvenv.cfg"), MAX_HEAD));
    if (base.find()) {
      HomeView.absolute(base.group(1))
          .ifPresent(folder -> addProgram(folder.resolve("python3"), depth + 1));
    }
  }

  /** Adds a program with what it links to, its installation and its interpreter. */
  private void addProgram(Path named, int depth) {
    Optional<Resolved> found =
        view.follow(named)
            .filter(each -> each.found() == Found.FILE && Files.isExecutable(each.real()));
    if (found.isEmpty() || depth > MAX_DEPTH) {
      return;
    }
    Path program = found.get().real();
    // A virtual environment's python is a link, and takes its packages from where the link is.
    for (Path link : found.get().links().keySet()) {
      Path folder = link.resolveSibling("");
      if (view.rules.isHidden(link) && Files.exists(folder.resolveSibling("pyvenv.cfg"))) {
        addFolder(folder, depth);
      }
    }
    view.keepLinks(found.get());
    if (!view.rules.isHidden(program) || !programs.add(program)) {
      return;
    }
    Path folder = program.resolveSibling("");
    Optional<Path> packages = outermostNodeModules(program);
    if (packages.isPresent()) {
      view.follow(packages.get()).ifPresent(view::show);
    } else if (isBin(folder)) {
      addFolder(folder, depth);
    }
    view.show(found.get());
    Matcher line = INTERPRETER.matcher(view.read(program, MAX_HEAD));
    if (line.lookingAt()) {
      Stream.of(1, 2, 3)
          .flatMap(group -> Stream.ofNullable(line.group(group)))
          .flatMap(text -> HomeView.absolute(text).stream())
          .forEach(interpreter -> addProgram(interpreter, depth + 1));
    }
  }

  private static Optional<Path> outermostNodeModules(Path file) {
    Optional<Path> outermost = Optional.empty();
    for (Path at = file.getParent(); at != null; at = at.getParent()) {
      if (at.endsWith("node_modules")) {
        outermost = Optional.of(at);
      }
    }
    return outermost;
  }

  /** The scripts of {@code pip install --user} find their packages through the home. */
  private void addPythonUserBase(List<Resolved> onPath) {
    Stream<Path> bases =
        view.variable("PYTHONUSERBASE")
            .map(Stream::of)
            .orElseGet(() -> view.homes.stream().map(home -> home.resolve(".local")));
    bases
        .filter(
            base ->
                view.follow(base.resolve("bin"))
                    .filter(bin -> onPath.stream().anyMatch(each -> each.real().equals(bin.real())))
                    .isPresent())
        .filter(
            base ->
                HomeView.entriesOf(base.resolve("lib")).stream()
                    .anyMatch(lib -> String.valueOf(lib.getFileName()).startsWith("python")))
        .findFirst()
        .ifPresent(base -> view.variables().put("PYTHONUSERBASE", base.toString()));
  }
}
