package dev.fence4j.config;

import dev.fence4j.FenceException;
import dev.fence4j.Guarantee;
import dev.fence4j.Sandbox;
import dev.fence4j.config.MachineFolder.Fencing;
import dev.fence4j.internal.util.Text;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** A sandbox for each setting that the machine's file has had, kept for its trial and launches. */
final class Sandboxes {
  private static final Set<String> NO_WAY_TO_FENCE =
      Set.of(
          FenceException.NO_BACKEND,
          FenceException.UNKNOWN_BACKEND,
          FenceException.BACKEND_MISSING,
          FenceException.BACKEND_FAILED,
          FenceException.TRIAL_FAILED,
          FenceException.NOT_ADMITTED);

  /** The backend that the host asks for, and how to tell a builder of it. */
  record Wish(String id, Consumer<Sandbox.Builder> choose) {}

  private final MachineFolder machine;
  private final Supplier<Sandbox.Builder> builders;
  private final Optional<Wish> wish;
  private final Map<Fencing, Sandbox> opened = new HashMap<>();
  private boolean closed;

  Sandboxes(MachineFolder machine, Supplier<Sandbox.Builder> builders, Optional<Wish> wish) {
    this.machine = machine;
    this.builders = builders;
    this.wish = wish;
  }

  synchronized Sandbox get(Fencing fencing) throws FenceException, ConfigException {
    if (closed) {
      throw new IllegalStateException("The layers are closed");
    }
    Sandbox sandbox = opened.get(fencing);
    if (sandbox == null) {
      try {
        sandbox = builder(fencing).build();
      } catch (FenceException e) {
        throw explain(e, fencing);
      }
      opened.put(fencing, sandbox);
    }
    return sandbox;
  }

  private Sandbox.Builder builder(Fencing fencing) throws ConfigException {
    Sandbox.Builder builder = builders.get();
    machine.protect(builder);
    if (fencing.off()) {
      return builder.unfenced(machine.file().toString());
    }
    fencing.backend().ifPresent(builder::backend);
    if (wish.isPresent()) {
      String asked = wish.get().id();
      String chosen = fencing.backend().orElse(asked);
      if (!chosen.equals(asked)) {
        throw ConfigException.of(
            machine.file(),
            "it chooses the backend " + chosen + ", and this launch asks for " + asked,
            "ask for none, or change \"backend\" in that file");
      }
      wish.get().choose().accept(builder);
    }
    return builder;
  }

  /** Adds what the layers have to do with a refusal, which the host's policy would not show. */
  FenceException explain(FenceException refusal, Stack stack) {
    if (stack.guarded.isEmpty() || !refusal.missingGuarantees().contains(Guarantee.NESTED_DENY)) {
      return explain(refusal, stack.fencing);
    }
    String problem =
        "%s %s holds denies, so it is itself denied, lest the command remove them."
            .formatted(refusal.problem(), Text.quoted(stack.guarded.get(0)));
    return explain(
        new FenceException(
            refusal.code(), problem, refusal.remedy(), refusal, refusal.missingGuarantees()),
        stack.fencing);
  }

  /** Adds the machine's file to the remedy, where it is a way out. */
  private FenceException explain(FenceException refusal, Fencing fencing) {
    if (fencing.off() || !NO_WAY_TO_FENCE.contains(refusal.code())) {
      return refusal;
    }
    String chosen = fencing.backend().isPresent() ? " That file also chose the backend." : "";
    return new FenceException(
        refusal.code(),
        refusal.problem(),
        "%s\nOr, to run with no fence at all, write {\"version\": 1, \"off\": true} in %s.%s"
            .formatted(refusal.remedy(), machine.file(), chosen),
        refusal,
        refusal.missingGuarantees());
  }

  void close() {
    List<Sandbox> all;
    synchronized (this) {
      closed = true;
      all = List.copyOf(opened.values());
    }
    all.forEach(Sandbox::close);
  }
}
