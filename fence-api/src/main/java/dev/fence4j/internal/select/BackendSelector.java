package dev.fence4j.internal.select;

import dev.fence4j.FenceException;
import dev.fence4j.Guarantee;
import dev.fence4j.Policy;
import dev.fence4j.internal.boundary.BackendCheck;
import dev.fence4j.internal.boundary.BoundarySpec;
import dev.fence4j.internal.boundary.Launches;
import dev.fence4j.internal.boundary.SandboxContext;
import dev.fence4j.internal.boundary.SelectedBackend;
import dev.fence4j.internal.process.CommandSpec;
import dev.fence4j.internal.spi.ExtendedFence;
import dev.fence4j.internal.util.Log;
import dev.fence4j.internal.util.Text;
import dev.fence4j.spi.Fence;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Chooses the first backend that passed its trial and keeps what a launch needs. */
public final class BackendSelector {
  /** Tried in this order when none is named. Any other runs only by name. */
  private static final List<String> DEFAULTS = List.of("bubblewrap", "landlock", "seatbelt", "srt");

  private static final String APART =
      "It starts a session's commands apart, so no limit can bind them together.";

  /** What a boundary is for. */
  private enum Use {
    COMMAND,
    TERMINAL,
    SESSION;

    static Use of(CommandSpec command) {
      return command.terminal() ? TERMINAL : COMMAND;
    }
  }

  private final List<Candidate> all;
  private final List<Candidate> candidates;
  private final Providers providers;
  private final boolean named;

  public BackendSelector(
      List<Fence> fences,
      boolean named,
      Providers providers,
      SandboxContext context,
      Launches launches) {
    this.providers = providers;
    this.named = named;
    all = fences.stream().map(fence -> new Candidate(fence, context, launches)).toList();
    candidates = named ? all : new ArrayList<>();
    for (String id : named ? List.<String>of() : DEFAULTS) {
      for (Candidate backend : all) {
        if (backend.fence.id().equals(id) && backend.fence.suitsThisSystem()) {
          candidates.add(backend);
        }
      }
    }
  }

  public boolean enforce() {
    return candidates.stream().allMatch(backend -> backend.fence.enforces());
  }

  public List<BackendCheck> checkAll() {
    Optional<FenceException> proxy = enforce() ? providers.proxyFailure() : Optional.empty();
    return all.stream()
        .map(Candidate::checkAfresh)
        .map(check -> check.usable() ? proxy.map(check::failedBy).orElse(check) : check)
        .toList();
  }

  public SelectedBackend choose(BoundarySpec spec, CommandSpec command) throws FenceException {
    return withNamingProxy(withProxy(first(spec, Use.of(command), spec.watches(command))), command);
  }

  /** As {@link #choose}, with a proxy wherever hosts could be allowed later. */
  public SelectedBackend chooseForSession(BoundarySpec spec) throws FenceException {
    SelectedBackend backend = withProxy(first(spec, Use.SESSION, true));
    boolean mayNeedOne =
        backend.proxy().isEmpty()
            && backend.fence().enforces()
            && !spec.policy().allowsAllNetwork()
            && backend.check().guarantees().contains(Guarantee.HOST_LIST);
    return mayNeedOne && !providers.lacksEgress() ? withEgress(backend) : backend;
  }

  private SelectedBackend first(BoundarySpec spec, Use use, boolean watch) throws FenceException {
    List<FenceException> reasons = new ArrayList<>();
    for (Candidate backend : candidates) {
      try {
        BackendCheck check = backend.prove(spec.resolved().files(), watch);
        if (check.failure().isPresent()) {
          throw check.failure().get();
        }
        SelectedBackend selected = match(backend.fence, check, spec, use);
        String why = named ? "it was named" : "it is the first default that can take this launch";
        Log.debug(
            spec.id(), "backend:", check.backend(), "because", why + "; gaps:", selected.gaps());
        return selected;
      } catch (FenceException e) {
        Log.debug(spec.id(), "passed over", backend.fence.id(), "because:", e.problem());
        reasons.add(e);
      }
    }
    // The user may now apply the remedy, so the next launch checks again.
    candidates.forEach(Candidate::forgetFailure);
    boolean oneCause = reasons.stream().map(Throwable::getMessage).distinct().count() == 1;
    throw oneCause ? reasons.get(0) : noBackend(reasons);
  }

  /** As {@link #choose}, but settles for a backend that does not work on this machine. */
  public SelectedBackend chooseForPlan(BoundarySpec spec, CommandSpec command)
      throws FenceException {
    return withNamingProxy(withProxy(firstForPlan(spec, Use.of(command))), command);
  }

  private SelectedBackend firstForPlan(BoundarySpec spec, Use use) throws FenceException {
    try {
      return first(spec, use, false);
    } catch (FenceException refusal) {
      for (Candidate backend : candidates) {
        BackendCheck check = backend.prove(spec.resolved().files(), false);
        if (!check.usable()) {
          backend.forgetFailure();
          return match(backend.fence, check, spec, use);
        }
      }
      throw refusal;
    }
  }

  private SelectedBackend withProxy(SelectedBackend backend) throws FenceException {
    BoundarySpec spec = backend.spec();
    Fence fence = backend.fence();
    if (!spec.resolved().needsProxy()
        || !fence.enforces()
        || (fence instanceof ExtendedFence own && own.hasOwnProxy() && providers.lacksEgress())) {
      return backend;
    }
    return withEgress(backend);
  }

  /** The launch works without that proxy, so a missing or broken one is no error. */
  private SelectedBackend withNamingProxy(SelectedBackend backend, CommandSpec command) {
    if (!(backend.fence() instanceof ExtendedFence own && own.needsProxyToNameHosts())
        || backend.spec().resolved().needsProxy()
        || backend.spec().policy().allowsAllNetwork()
        || !command.watch()
        || !backend.check().guarantees().contains(Guarantee.HOST_LIST)
        || providers.lacksEgress()) {
      return backend;
    }
    try {
      return backend.withNamingProxy(providers.egress());
    } catch (FenceException e) {
      Log.debug(backend.spec().id(), "no proxy will name the refused hosts:", e.problem());
      return backend;
    }
  }

  private SelectedBackend withEgress(SelectedBackend backend) throws FenceException {
    return new SelectedBackend(
        backend.spec(),
        backend.fence(),
        backend.check(),
        backend.gaps(),
        Optional.of(providers.egress()));
  }

  private static SelectedBackend match(Fence fence, BackendCheck check, BoundarySpec spec, Use use)
      throws FenceException {
    if (fence instanceof Unfenced) {
      return new SelectedBackend(spec, fence, check, Set.of(), Optional.empty());
    }
    Set<Guarantee> gaps = new LinkedHashSet<>(spec.resolved().needs(use == Use.TERMINAL));
    gaps.removeAll(check.guarantees());
    Policy policy = spec.policy();
    // Commands that start apart would each get the whole of a limit.
    boolean apart = use == Use.SESSION && !check.guarantees().contains(Guarantee.SHARED_SESSION);
    List<Guarantee> unshared = apart ? policy.limits().guarantees() : List.of();
    gaps.addAll(unshared);
    for (Guarantee gap : gaps) {
      Optional<Path> exposed = spec.resolved().files().ownPathExposedBy(gap);
      if (exposed.isPresent()) {
        throw new FenceException(
            FenceException.GUARANTEE_MISSING,
            "The backend %s does not keep %s, so this launch would expose %s."
                .formatted(fence.id(), gap, Text.quoted(exposed.get())),
            "Grant less, or choose another backend: other launches rely on that path, so the gap"
                + " cannot be tolerated.",
            null,
            List.of(gap));
      }
    }
    List<Guarantee> unmet =
        gaps.stream()
            .filter(gap -> !policy.tolerated().contains(gap) || policy.required().contains(gap))
            .toList();
    if (!unmet.isEmpty()) {
      String names = unmet.stream().map(Guarantee::name).collect(Collectors.joining(", "));
      boolean tolerable =
          !unmet.contains(Guarantee.MONITOR) && Collections.disjoint(unmet, policy.required());
      throw new FenceException(
          FenceException.GUARANTEE_MISSING,
          "The backend " + fence.id() + " does not keep what this launch needs: " + names + ".",
          unmet.stream()
                  .flatMap(
                      gap ->
                          unshared.contains(gap)
                              ? Stream.of(APART)
                              : fence.remedy(gap, check.mechanism()).stream())
                  .distinct()
                  .map(remedy -> remedy + " ")
                  .collect(Collectors.joining())
              + "Choose another backend, or change the policy"
              + (tolerable ? ", or tolerate that gap by name (" + names + ")." : "."),
          null,
          unmet);
    }
    return new SelectedBackend(
        spec, fence, check, Collections.unmodifiableSet(gaps), Optional.empty());
  }

  private FenceException noBackend(List<FenceException> reasons) {
    if (reasons.isEmpty()) {
      List<String> others = all.stream().map(backend -> backend.fence.id()).toList();
      return new FenceException(
          FenceException.NO_BACKEND,
          "No default backend for this system is on the class path." + providers.skipped(),
          "Add dev.fence4j:fence-all"
              + (others.isEmpty() ? "." : ", or name one of " + others + "."));
    }
    StringBuilder problems = new StringBuilder("No backend can take this launch.");
    StringBuilder remedies = new StringBuilder("Any one of these:");
    for (int i = 0; i < reasons.size(); i++) {
      String label = "\n  " + candidates.get(i).fence.id() + ": ";
      problems.append(label).append(reasons.get(i).problem());
      remedies.append(label).append(reasons.get(i).remedy());
    }
    FenceException none =
        new FenceException(
            FenceException.NO_BACKEND,
            problems + providers.skipped(),
            remedies.toString(),
            null,
            reasons.stream().flatMap(reason -> reason.missingGuarantees().stream()).toList());
    reasons.forEach(none::addSuppressed);
    return none;
  }
}
