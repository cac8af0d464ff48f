package dev.fence4j.internal.git;

import dev.fence4j.internal.host.GitRules;
import dev.fence4j.internal.host.PersonalGit;
import dev.fence4j.internal.workspace.GitFolders;
import dev.fence4j.internal.workspace.GitOverrides;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/** Goes through a launch's workspaces when it has ended, and disarms what it has left. */
final class Audit {
  private final GitRecord record;
  private final GitRules rules;
  private final PersonalGit personal;

  /** The git folders and working trees that were looked at. */
  final List<Path> gitFolders = new ArrayList<>();

  final Map<Path, Path> trees = new LinkedHashMap<>();

  Audit(GitRecord record, PersonalGit personal) {
    this.record = record;
    this.personal = personal;
    rules = record.rules();
  }

  /**
   * Every folder that may be a repository, for a backend that cannot say where the launch wrote.
   */
  Set<Path> walkAll(FolderWalk walk) {
    Set<Path> found = new TreeSet<>();
    rules.roots().forEach(root -> found.addAll(walk.candidates(root, record::isClosed)));
    return found;
  }

  List<Inspection.Finding> inspectGitFolders(
      Set<Path> candidates, Authorship launch, FolderWalk walk) {
    return candidates.stream()
        .filter(GitLayout::isGitFolder)
        .flatMap(folder -> inspectGitFolder(folder, launch, walk).stream())
        .toList();
  }

  List<Inspection.Finding> inspectTrees(Set<Path> candidates, Authorship launch, FolderWalk walk) {
    return candidates.stream()
        .filter(folder -> GitLayout.has(folder, ".git"))
        .flatMap(folder -> inspectTree(folder, launch, walk).stream())
        .toList();
  }

  private List<Inspection.Finding> inspectGitFolder(
      Path folder, Authorship launch, FolderWalk walk) {
    gitFolders.add(folder);
    Inspection inspection = new Inspection(rules, launch, walk);
    inspection.gitFolder(folder);
    List<Inspection.Finding> findings = inspection.findings;
    if (launch.wasBrokered()) {
      return findings;
    }
    findings.removeIf(
        each ->
            each.danger().isEmpty() && !Inspection.hasOtherNames(each.file()) && isSameText(each));
    if (launch.earlier(folder, "HEAD").isPresent()
        || findings.stream()
            .allMatch(each -> each.danger().isEmpty() || record.isRecent(each.file()))) {
      return findings;
    }
    // The dangerous files are older than the launch, so only what made them a repository may go.
    List<Inspection.Finding> marks =
        Stream.of("HEAD", "commondir", "refs", "objects", "worktrees")
            .map(folder::resolve)
            .filter(record::isRecent)
            .limit(GitLayout.has(folder, "worktrees") ? 2 : 1)
            .map(
                mark ->
                    new Inspection.Finding(
                        mark, "makes git obey the files beside it", folder, Optional.empty()))
            .toList();
    boolean wasMovedInWhole = marks.isEmpty() && GitLayout.isComplete(folder);
    return GitLayout.isNamedGit(folder) && !wasMovedInWhole ? findings : marks;
  }

  private static boolean isSameText(Inspection.Finding finding) {
    return finding.replacement().equals(Optional.of(GitLayout.read(finding.file())));
  }

  private List<Inspection.Finding> inspectTree(Path tree, Authorship launch, FolderWalk walk) {
    Inspection inspection = new Inspection(rules, launch, walk);
    inspection.pointer(tree);
    Path dotGit = tree.resolve(".git");
    GitLayout.pointerTarget(dotGit)
        .filter(rules::isInRoot)
        .ifPresent(folder -> trees.put(tree, folder));
    // The policy denies the programs of the repositories that it knows.
    if (record.isWritable(dotGit) && record.isWritable(dotGit.resolve("hooks"))) {
      Path root = rules.roots().stream().filter(tree::startsWith).findFirst().orElse(tree);
      inspection.programs(
          tree, GitFolders.programsOf(root, List.of(tree), personal, new GitOverrides()));
    }
    Optional<String> head = launch.earlier(dotGit, "HEAD");
    if (head.isPresent()
        && !GitLayout.has(dotGit, "HEAD")
        && GitLayout.has(dotGit, "objects")
        && GitLayout.has(dotGit, "config")) {
      inspection.findings.add(
          new Inspection.Finding(
              dotGit.resolve("HEAD"),
              "was removed by the launch, and has been put back",
              dotGit,
              head));
    }
    return inspection.findings;
  }
}
