package dev.fence4j.examples.runner;

import dev.fence4j.config.LayerRule;
import dev.fence4j.config.Layers;
import dev.fence4j.config.ProjectFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code fence approve}. No option answers yes, so that a script cannot approve for the user. */
@Command(name = "approve", description = "Show what .fence.json would open, and ask to approve it.")
final class ApproveCommand implements Callable<Integer> {
  private static final int DECLINED = 1;

  @Option(names = "--revoke", description = "Withdraw the approval instead.")
  boolean revoke;

  @Parameters(paramLabel = "DIR", arity = "0..1", description = "The project; by default here.")
  Path folder = Path.of(".");

  @Override
  public Integer call() throws IOException {
    Path project = folder.endsWith(ProjectFile.NAME) ? folder.resolveSibling(".") : folder;
    if (!Files.isDirectory(project)) {
      throw new IllegalArgumentException(
          Messages.shellWord(project) + " is not a folder: name the project's");
    }
    try (Layers layers = new BackendOption().layers().build()) {
      if (revoke) {
        System.out.println(
            layers.revoke(project) ? "The approval is withdrawn." : "That folder had no approval.");
        return 0;
      }
      List<ProjectFile> files = layers.projectFiles(project);
      if (files.isEmpty()) {
        System.out.println("There is no " + ProjectFile.NAME + " in that folder or above it.");
      }
      int status = 0;
      for (ProjectFile file : files) {
        status = Math.max(status, offer(file, layers));
      }
      return status;
    }
  }

  private static int offer(ProjectFile file, Layers layers) throws IOException {
    String name = Messages.shellWord(file.path());
    if (file.widenings().isEmpty()) {
      System.out.println(name + " only narrows, and needs no approval.");
      return 0;
    }
    System.out.println(name + (file.approved() ? " is approved for:" : " asks for:"));
    for (LayerRule rule : file.widenings()) {
      System.out.println("  " + rule.statement() + whereItLeads(rule));
    }
    if (file.approved()) {
      return 0;
    }
    if (!Terminal.canAsk()) {
      Messages.print("not approved; run fence approve at a terminal");
      return Main.REFUSED;
    }
    if (!Terminal.saysYes("Type yes to give this to every launch in the project: ")) {
      System.out.println("Not approved.");
      return DECLINED;
    }
    layers.approve(file);
    System.out.println("Approved, for as long as the file has this content.");
    return 0;
  }

  /** A link or a ".." can make a path look like part of the project. */
  private static String whereItLeads(LayerRule rule) throws IOException {
    if (!rule.value().startsWith("/") || !Files.exists(Path.of(rule.value()))) {
      return "";
    }
    String real = Path.of(rule.value()).toRealPath().toString();
    return real.equals(rule.value()) ? "" : ", which is " + Messages.shellWord(real);
  }
}
