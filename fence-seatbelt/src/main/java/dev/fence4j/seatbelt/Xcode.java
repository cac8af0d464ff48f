package dev.fence4j.seatbelt;

import dev.fence4j.spi.WrapRequest;
import java.io.IOException;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Keeps the selected Xcode readable: Apple's git, make and python3 run the programs in it. */
final class Xcode {
  /** What {@code xcode-select --switch} sets. */
  static final Path LINK = Path.of("/private/var/db/xcode_select_link");

  private Xcode() {}

  /** The baseline for confined reads, with that Xcode's bundle. */
  static List<Rule> confinedReads(WrapRequest request, Options options) {
    String selected =
        request.environment().getOrDefault("DEVELOPER_DIR", options.xcodeLink().toString());
    List<Filter> xcode = MacPaths.filters(bundle(selected).stream().toList(), Filter.Kind.SUBPATH);
    List<Rule> rules = new ArrayList<>(Baseline.CONFINED.rules());
    rules.add(Rule.allow("The selected Xcode.", xcode, Rule.READ));
    return rules;
  }

  /**
   * The whole bundle, since the tools load frameworks from beside their own folder. Only an .app is
   * accepted, or DEVELOPER_DIR could grant any folder.
   */
  private static Optional<Path> bundle(String selected) {
    try {
      String real = Path.of("/").resolve(selected).toRealPath().toString();
      return Optional.of(real.replaceFirst("/Contents/Developer$", ""))
          .filter(bundle -> bundle.endsWith(".app"))
          .map(Path::of);
    } catch (IOException | InvalidPathException noneSelected) {
      return Optional.empty();
    }
  }
}
