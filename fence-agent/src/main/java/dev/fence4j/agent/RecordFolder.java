package dev.fence4j.agent;

import java.nio.file.Path;
import java.util.Optional;

/** One folder of a checkout, and perhaps a receipt folder. */
final class RecordFolder extends Part {
  private final Path folder;
  private final Optional<Path> receipts;

  RecordFolder(Path folder, Optional<Path> receipts) {
    this.folder = folder;
    this.receipts = receipts;
  }

  @Override
  void addTo(Recipe recipe) {
    // Agents and editors also obey settings in the subfolders of a checkout.
    recipe.policy().workspace(folder);
    receipts.ifPresent(path -> recipe.policy().allowWrite(path, "receipts"));
    Lane.seal(recipe);
  }
}
