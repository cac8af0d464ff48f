package dev.fence4j.internal.advice;

import dev.fence4j.Event;
import dev.fence4j.internal.util.Text;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/** The refusals that have one cause, with the text for them. No remedy means to keep it closed. */
public record Explanation(String text, List<Event> refusals, Optional<Remedy> remedy) {
  private static final int MAX_PROGRAM = 40;

  /** A long list of refusals may have been cut, so its count could be false. */
  private static final int MAX_COUNTED = 100;

  static Explanation of(Cause cause, List<Refusal> group) {
    // The other refusals that a host's entry lifts are only that host's addresses and look-ups.
    List<Refusal> ofTheHost =
        group.stream()
            .filter(
                each -> cause.remedy().equals(Optional.of(new Remedy(Remedy.HOST, each.target()))))
            .toList();
    List<Refusal> told = ofTheHost.isEmpty() ? group : ofTheHost;
    Refusal shown = told.stream().min(Comparator.comparingInt(Explanation::rank)).orElseThrow();
    long others =
        told.stream()
            .filter(each -> !each.isLookup() && !each.target().equals(shown.target()))
            .map(Refusal::target)
            .distinct()
            .count();
    // npm puts its arguments in its name, and the kernel cuts that at 15 bytes.
    String program = shown.isByLauncher() ? "" : shown.program().split(" ", 2)[0];
    // A child can forge its output, so the reader is told when that is all there is.
    String start =
        group.stream().allMatch(Refusal::isFromOutput)
            ? "Going by the output, the sandbox refused "
            : "The sandbox refused ";
    String text =
        start
            + attempt(shown)
            + (program.isEmpty() || program.length() > MAX_PROGRAM ? "" : " by " + program)
            + (others == 0 ? "" : ", and " + (others > MAX_COUNTED ? "many" : others) + " more")
            + ": "
            + cause.reason()
            + ". "
            + cause.action();
    return new Explanation(text, group.stream().map(Refusal::event).toList(), cause.remedy());
  }

  /** A host says most about what the command wanted, and a look-up least. */
  private static int rank(Refusal refusal) {
    if (refusal.isLookup()) {
      return refusal.isNamedLookup() ? 3 : 4;
    }
    if (refusal.is(Event.CONNECT)) {
      return 0;
    }
    return refusal.is(Event.WRITE) ? 1 : 2;
  }

  private static String attempt(Refusal refusal) {
    if (refusal.isLookup()) {
      return "a look-up of "
          + (refusal.isNamedLookup() ? Text.quoted(refusal.target()) : "a host's name");
    }
    String target =
        refusal.target().equals(Event.UNNAMED)
            ? "an unnamed target"
            : Text.quoted(refusal.target());
    return switch (refusal.event().operation()) {
      case Event.FORK -> "a fork " + refusal.target();
      case Event.READ -> "a read of " + target;
      case Event.WRITE -> "a write to " + target;
      case Event.CONNECT, Event.SOCKET, Event.INSPECT -> "a connection to " + target;
      case Event.REQUEST -> "the request " + target;
      case Event.SIGNAL -> "a signal to the process " + target;
      case Event.GIT_SETTING -> "a change to the git setting " + target;
      default -> refusal.event().operation() + " on " + target;
    };
  }
}
