package dev.fence4j.config.internal.json;

import dev.fence4j.config.ConfigException;
import dev.fence4j.config.ConfigException.Problem;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/** Collects the problems of one file, so that the user can fix them all at once. */
public final class Problems {
  private static final int LISTED = 100;

  private final Path file;
  private final List<Problem> found = new ArrayList<>();
  private int unlisted;

  Problems(Path file) {
    this.file = file;
  }

  void add(int line, String key, String description, String remedy) {
    if (isFull()) {
      unlisted++;
    } else {
      found.add(new Problem(file, line, key, description, remedy));
    }
  }

  boolean isFull() {
    return found.size() >= LISTED;
  }

  /** For a problem after which nothing more can be read. */
  ConfigException fatal(int line, String key, String description, String remedy) {
    found.add(new Problem(file, line, key, description, remedy));
    return exception();
  }

  /** Reports this problem, and none of the others. */
  ConfigException alone(int line, String key, String description, String remedy) {
    return new ConfigException(List.of(new Problem(file, line, key, description, remedy)));
  }

  void throwIfAny() throws ConfigException {
    if (!found.isEmpty()) {
      throw exception();
    }
  }

  private ConfigException exception() {
    found.sort(Comparator.comparingInt(Problem::line));
    if (unlisted > 0) {
      found.add(new Problem(file, 0, "", "there are " + unlisted + " more", "fix these first"));
    }
    return new ConfigException(found);
  }
}
