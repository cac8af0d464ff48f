package dev.fence4j.examples.runner;

import dev.fence4j.Check;
import dev.fence4j.internal.util.Text;
import java.io.IOException;
import java.util.List;

/** Runs a check's install commands, only after the user types yes at a terminal. */
final class InstallOffer {
  private InstallOffer() {}

  /** Returns whether any command was run, so that the check is out of date. */
  static boolean make(Check check) throws InterruptedException {
    if (check.installCommands().isEmpty() || !Terminal.canAsk()) {
      return false;
    }
    System.out.println(
        "\nThese commands install "
            + check.backend()
            + ". They run unfenced, and can do all that you can:");
    check
        .installCommands()
        .forEach(argv -> System.out.println("  " + Text.printable(String.join(" ", argv))));
    if (!Terminal.saysYes("Type yes to run them: ")) {
      System.out.println("Nothing was installed.");
      return false;
    }
    for (List<String> argv : check.installCommands()) {
      if (!run(argv)) {
        break;
      }
    }
    return true;
  }

  private static boolean run(List<String> argv) throws InterruptedException {
    try {
      int status = new ProcessBuilder(argv).inheritIO().start().waitFor();
      if (status != 0) {
        Messages.print(String.join(" ", argv) + " exited with " + status);
      }
      return status == 0;
    } catch (IOException e) {
      Messages.print(String.valueOf(e.getMessage()));
      return false;
    }
  }
}
