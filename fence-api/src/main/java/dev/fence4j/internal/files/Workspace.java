package dev.fence4j.internal.files;

import dev.fence4j.FenceException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** The paths in a project folder that something outside the fence would later run or obey. */
final class Workspace {
  private static final List<String> START_UP_FILES =
      List.of(
          ".bashrc",
          ".bash_profile",
          ".bash_login",
          ".profile",
          ".zshrc",
          ".zshenv",
          ".zprofile",
          ".zlogin");
  private static final List<String> AGENT_FILES = List.of(".mcp.json", "opencode.json");
  private static final List<String> AGENT_FOLDERS =
      List.of(".claude", ".codex", ".gemini", ".cursor", ".opencode");
  private static final List<String> EDITOR_FOLDERS = List.of(".vscode", ".idea");

  private Workspace() {}

  static List<Guarded> guardedIn(Path folder) throws FenceException {
    List<Guarded> all = new ArrayList<>();
    START_UP_FILES.forEach(
        name -> all.add(Guarded.file(folder.resolve(name), "shell start-up file")));
    AGENT_FILES.forEach(name -> all.add(Guarded.file(folder.resolve(name), "agent settings")));
    AGENT_FOLDERS.forEach(name -> all.add(Guarded.folder(folder.resolve(name), "agent settings")));
    EDITOR_FOLDERS.forEach(
        name -> all.add(Guarded.folder(folder.resolve(name), "editor settings")));
    all.add(Guarded.file(folder.resolve(".gitconfig"), "git configuration"));
    all.addAll(GitFolders.guardedIn(folder));
    return all;
  }
}
