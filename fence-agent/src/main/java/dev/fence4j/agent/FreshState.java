package dev.fence4j.agent;

import dev.fence4j.agent.PresetData.Folder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * One folder of an agent's, made anew. Whatever the agent plants there, such as a hook or a
 * program, is never seen by an agent that the person starts later.
 */
record FreshState(String agent, Folder folder, PersonalSetup person, Provision provision) {
  void addTo(Recipe recipe) throws IOException {
    Path theirs = person.folder(folder.variable(), folder.usual());
    List<Path> settings = new ArrayList<>();
    for (String name : folder.readOnly()) {
      settings.addAll(matches(theirs, name));
    }
    settings.forEach(path -> provision.readOnly(path, "your settings"));

    String name = agent + "-" + folder.variable();
    String reason = agent + ": fresh " + folder.variable();
    Path ours;
    if (!folder.seeded().isEmpty()) {
      ours =
          recipe.runFolder(
              name,
              reason,
              made -> {
                fill(theirs, settings, made);
                if (folder.keepOthers()) {
                  Seeds.linkOthers(theirs, made);
                }
              });
    } else {
      ours =
          folder.keepOthers()
              ? recipe.overlay(folder.variable(), theirs, reason)
              : recipe.launchFolder(name, reason);
      fill(theirs, settings, ours);
    }
    if (folder.signIn().isPresent()) {
      new KeySignIn(folder.signIn().get(), person, provision).addTo(recipe, theirs, settings, ours);
    }
    provision.set(folder.variable(), ours);
  }

  /** For a plain name, for {@code folder/*}, or for {@code *.ending}. */
  private static List<Path> matches(Path theirs, String name) throws IOException {
    int star = name.indexOf('*');
    if (star < 0) {
      return List.of(theirs.resolve(name));
    }
    return Seeds.entries(theirs.resolve(name.substring(0, star))).stream()
        .filter(entry -> entry.toString().endsWith(name.substring(star + 1)))
        .toList();
  }

  private void fill(Path theirs, List<Path> settings, Path ours) throws IOException {
    for (String name : folder.seeded()) {
      Seeds.copy(theirs.resolve(name), ours.resolve(name));
    }
    for (String name : folder.empty()) {
      Files.createDirectories(ours.resolve(name));
    }
    for (String name : folder.readOnly()) {
      // Made first, so that it is not among the others, where the agent could add no file.
      Files.createDirectories(ours.resolve(name).resolve("..").normalize());
    }
    for (Path setting : settings) {
      Seeds.link(setting, ours.resolve(theirs.relativize(setting)));
    }
  }
}
