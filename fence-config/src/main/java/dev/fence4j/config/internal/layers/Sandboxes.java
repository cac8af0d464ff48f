package dev.fence4j.config.internal.layers;

import dev.fence4j.FenceException;
import dev.fence4j.Guarantee;
import dev.fence4j.LaunchListener;
import dev.fence4j.Sandbox;
import dev.fence4j.config.ConfigException;
import dev.fence4j.config.internal.layers.MachineFolder.Enforcement;
import dev.fence4j.internal.util.Text;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/** Keeps a sandbox, with its trial and launches, for each choice that the machine's file made. */
public final class Sandboxes {
  private static final Set<String> NO_WAY_TO_FENCE =
      Set.of(
          FenceException.NO_BACKEND,
          FenceException.UNKNOWN_BACKEND,
          FenceException.BACKEND_MISSING,
          FenceException.BACKEND_FAILED,
          FenceException.TRIAL_FAILED,
          FenceException.NOT_ADMITTED);

  /** The backend that the host asks for, and the call that selects it on a builder. */
  public record RequestedBackend(String id, Consumer<Sandbox.Builder> choose) {}

  private final MachineFolder machine;
  private final Consumer<Sandbox.Builder> setUp;
  private final Optional<RequestedBackend> requested;
  private final LaunchListener listener;
  private final Map<Enforcement, Sandbox> opened = new HashMap<>();
  private boolean closed;

  public Sandboxes(
      MachineFolder machine,
      Consumer<Sandbox.Builder> setUp,
      Optional<RequestedBackend> requested,
      LaunchListener listener) {
    this.machine = machine;
    this.setUp = setUp;
    this.requested = requested;
    this.listener = listener;
  }

  public synchronized Sandbox get(Enforcement enforcement) throws FenceException, ConfigException {
    if (closed) {
      throw new IllegalStateException("The layers are closed");
    }
    Sandbox sandbox = opened.get(enforcement);
    if (sandbox == null) {
      try {
        sandbox = builder(enforcement).build();
      } catch (FenceException e) {
        throw explain(e, enforcement, List.of());
      }
      sandbox.addLaunchListener(listener);
      opened.put(enforcement, sandbox);
    }
    return sandbox;
  }

  private Sandbox.Builder builder(Enforcement enforcement) throws ConfigException {
    Sandbox.Builder builder = Sandbox.builder().hostEnvironment(machine.environment);
    setUp.accept(builder);
    machine.protect(builder);
    if (enforcement.off()) {
      return builder.unfenced(machine.file().toString());
    }
    enforcement.backend().ifPresent(builder::backend);
    if (requested.isPresent()) {
      String asked = requested.get().id();
      String chosen = enforcement.backend().orElse(asked);
      if (!chosen.equals(asked)) {
        throw ConfigException.of(
            machine.file(),
            "it chooses the backend " + chosen + ", and this launch asks for " + asked,
            "ask for none, or change \"backend\" in that file");
      }
      requested.get().choose().accept(builder);
    }
    return builder;
  }

  /**
   * Names the project file that caused a refusal, since the host's policy does not show it. If no
   * backend works, adds the machine's off switch to the remedy.
   */
  public FenceException explain(
      FenceException refusal, Enforcement enforcement, List<Path> filesWithDenies) {
    String problem = refusal.problem();
    String remedy = refusal.remedy();
    if (!filesWithDenies.isEmpty() && refusal.missingGuarantees().contains(Guarantee.NESTED_DENY)) {
      problem +=
          " %s holds denies, so it is itself denied: that way the command cannot remove them."
              .formatted(Text.quoted(filesWithDenies.get(0)));
    }
    if (!enforcement.off() && NO_WAY_TO_FENCE.contains(refusal.code())) {
      String chosen = enforcement.backend().isPresent() ? " That file also chose the backend." : "";
      remedy +=
          "\nOr, to run with no fence at all, write {\"version\": 1, \"off\": true} in %s.%s"
              .formatted(machine.file(), chosen);
    }
    return problem.equals(refusal.problem()) && remedy.equals(refusal.remedy())
        ? refusal
        : new FenceException(refusal.code(), problem, remedy, refusal, refusal.missingGuarantees());
  }

  public synchronized List<Sandbox> all() {
    return List.copyOf(opened.values());
  }

  public void close() {
    synchronized (this) {
      closed = true;
    }
    all().forEach(Sandbox::close);
  }
}
