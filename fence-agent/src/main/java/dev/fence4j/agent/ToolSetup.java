package dev.fence4j.agent;

import java.io.IOException;
import java.nio.file.Path;

/** One build tool, as the person has set it up. */
interface ToolSetup {
  /** Reads the person's settings. It may write in {@code scratch}, and nowhere else. */
  interface Reader {
    ToolSetup read(PersonalSetup person, Path scratch) throws IOException;
  }

  /** Allows the registries that the settings name. */
  void addHosts(Provision provision) throws IOException;

  /** Points the tool at {@code folder}, which will be writable, and notes how to fill it. */
  void prepare(Path folder, Provision provision) throws IOException;
}
