package dev.fence4j.config;

import dev.fence4j.internal.util.Text;
import java.io.IOException;
import java.io.Serializable;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;

/** A file was refused. Nothing of it was applied, and no command has run. */
public final class ConfigException extends IOException {
  private static final long serialVersionUID = 1L;

  private final Problem[] problems;

  /** Refuses a file for these problems. */
  public ConfigException(List<Problem> problems) {
    super(problems.stream().map(Problem::toString).collect(Collectors.joining("\n")));
    this.problems = problems.toArray(Problem[]::new);
  }

  /** Refuses a file for one problem with the file as a whole. */
  public static ConfigException of(Path file, String description, String remedy) {
    return new ConfigException(List.of(new Problem(file, 0, "", description, remedy)));
  }

  /** Each problem in the order of its line, up to 100. The message has a line for each. */
  public List<Problem> problems() {
    return List.of(problems);
  }

  /** One thing that is wrong with a file. Immutable. */
  public static final class Problem implements Serializable {
    private static final long serialVersionUID = 1L;

    private final String file;
    private final int line;
    private final String key;
    private final String description;
    private final String remedy;

    /** Escapes any control character in the texts. */
    public Problem(Path file, int line, String key, String description, String remedy) {
      this.file = file.toString();
      this.line = line;
      this.key = Text.printable(key);
      this.description = Text.printable(description);
      this.remedy = Text.printable(remedy);
    }

    /** The file that holds it. */
    public Path file() {
      return Path.of(file);
    }

    /** Counted from 1; zero for the file as a whole. */
    public int line() {
      return line;
    }

    /** Such as {@code allowHosts[2]}; empty for the file as a whole. */
    public String key() {
      return key;
    }

    /** What is wrong, safe to print. */
    public String description() {
      return description;
    }

    /** What the user can do about it, safe to print. */
    public String remedy() {
      return remedy;
    }

    @Override
    public String toString() {
      String place = Text.printable(file) + (line > 0 ? ":" + line : "");
      return place + ": " + (key.isEmpty() ? "" : key + ": ") + description + "; " + remedy;
    }
  }
}
