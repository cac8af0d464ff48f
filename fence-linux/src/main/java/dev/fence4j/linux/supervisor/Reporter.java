package dev.fence4j.linux.supervisor;

import dev.fence4j.Event;
import dev.fence4j.Watching;
import dev.fence4j.linux.supervisor.config.SupervisorConfig;
import dev.fence4j.spi.Observer;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/** Turns what the supervisor saw into events, with the name of the program. */
final class Reporter {
  private static final int MAX_NAMES = 4_096;

  private final Observer observer;
  private final SupervisorConfig config;
  private final Names names;
  private final Map<Integer, String> programs = new HashMap<>();

  Reporter(Observer observer, SupervisorConfig config, Names names) {
    this.observer = observer;
    this.config = config;
    this.names = names;
  }

  /** Call it before the answer, while the caller is certain to be there. */
  void report(Call call, String operation, String target, boolean allowed) {
    if (config.monitor() || (config.watch() && !allowed)) {
      Event.Verdict refused = config.monitor() ? Event.Verdict.WOULD_REFUSE : Event.Verdict.REFUSED;
      Event.Builder event = Event.builder(operation, names.text(target), Event.Source.KERNEL);
      programOf(call).ifPresent(event::program);
      observer.event(event.verdict(allowed ? Event.Verdict.ALLOWED : refused).build());
    }
  }

  void missed(String reason) {
    if (config.watch()) {
      observer.watching(Watching.partial(reason));
    }
  }

  /** The process's name, since a thread's own is whatever its pool called it. */
  Optional<String> programOf(Call call) {
    try {
      String name = programs.get(call.thread);
      if (name == null) {
        name =
            names.text(
                ProcessTree.read("/proc/" + ProcessTree.processOf(call.thread) + "/comm").strip());
        if (programs.size() == MAX_NAMES) {
          forgetPrograms();
        }
        programs.put(call.thread, name);
      }
      return Optional.of(name);
    } catch (Errno killedMeanwhile) {
      return Optional.empty();
    }
  }

  void forgetPrograms() {
    programs.clear();
  }
}
