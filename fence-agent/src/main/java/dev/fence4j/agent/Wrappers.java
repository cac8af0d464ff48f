package dev.fence4j.agent;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** The distributions that {@code mvnw} and {@code gradlew} have already downloaded. */
final class Wrappers {
  private Wrappers() {}

  /** Links what each {@code wrapper/dists/NAME/HASH} holds, but the lock, which is written to. */
  static void share(Path theirs, Path ours, Provision provision) throws IOException {
    Path distributions = PersonalSetup.real(theirs.resolve("wrapper/dists"));
    provision.readOnly(distributions, "your wrapper's downloads");
    for (Path name : Seeds.entries(distributions)) {
      for (Path hash : Seeds.entries(name)) {
        for (Path entry : Seeds.entries(hash)) {
          if (!entry.toString().endsWith(".lck") && Files.exists(entry)) {
            provision.link(
                entry, ours.resolve("wrapper/dists").resolve(distributions.relativize(entry)));
          }
        }
      }
    }
  }
}
