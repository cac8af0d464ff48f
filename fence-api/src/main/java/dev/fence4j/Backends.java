package dev.fence4j;

import dev.fence4j.internal.util.Text;
import dev.fence4j.spi.Fence;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** Chooses the backend for a launch, by proof and by guarantees. */
final class Backends {
  /** Tried in this order when none is named. Any other runs only by name. */
  private static final List<String> DEFAULTS = List.of("bubblewrap", "landlock", "seatbelt", "srt");

  private final List<Backend> all;
  private final List<Backend> candidates;
  private final Providers providers;

  Backends(List<Fence> fences, boolean named, Providers providers, Host host, Launches launches) {
    this.providers = providers;
    all = fences.stream().map(fence -> new Backend(fence, host, launches)).toList();
    candidates =
        all.stream()
            .filter(backend -> named || isDefault(backend.fence()))
            .sorted(Comparator.comparing(backend -> DEFAULTS.indexOf(backend.fence().id())))
            .toList();
  }

  private static boolean isDefault(Fence fence) {
    return DEFAULTS.contains(fence.id()) && fence.suitsThisSystem();
  }

  boolean enforce() {
    return candidates.stream().allMatch(backend -> backend.fence().enforces());
  }

  List<Check> checkAll() {
    Optional<FenceException> proxy = enforce() ? providers.proxyFailure() : Optional.empty();
    return all.stream()
        .map(Backend::checkAfresh)
        .map(check -> check.usable() ? proxy.map(check::failedBy).orElse(check) : check)
        .toList();
  }

  Choice choose(Draft draft) throws FenceException {
    return choose(draft, draft.watch());
  }

  private Choice choose(Draft draft, boolean watch) throws FenceException {
    List<FenceException> reasons = new ArrayList<>();
    for (Backend backend : candidates) {
      try {
        Check check = backend.prove(draft.files(), watch);
        if (check.failure().isPresent()) {
          throw check.failure().get();
        }
        return match(backend.fence(), check, draft);
      } catch (FenceException e) {
        reasons.add(e);
      }
    }
    // The person may now follow the remedy, and the next launch must see that.
    candidates.forEach(Backend::forgetFailure);
    boolean oneCause = reasons.stream().map(Throwable::getMessage).distinct().count() == 1;
    throw oneCause ? reasons.get(0) : noBackend(reasons);
  }

  /** As {@link #choose}, but settles for a backend that does not work on this machine. */
  Choice chooseForPlan(Draft draft) throws FenceException {
    try {
      return choose(draft, false);
    } catch (FenceException refusal) {
      for (Backend backend : candidates) {
        Check check = backend.prove(draft.files(), false);
        if (!check.usable()) {
          backend.forgetFailure();
          return match(backend.fence(), check, draft);
        }
      }
      throw refusal;
    }
  }

  private static Choice match(Fence fence, Check check, Draft draft) throws FenceException {
    if (fence instanceof Unfenced) {
      return new Choice(fence, check, Set.of());
    }
    Set<Guarantee> gaps = new LinkedHashSet<>(draft.needs());
    gaps.removeAll(check.guarantees());
    Policy policy = draft.policy();
    for (Guarantee gap : gaps) {
      Optional<Path> exposed = draft.files().ownPathExposedBy(gap);
      if (exposed.isPresent()) {
        throw new FenceException(
            FenceException.GUARANTEE_MISSING,
            "The backend %s does not keep %s, so this launch would lay open %s."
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
                  .flatMap(gap -> fence.remedy(gap, check.mechanism()).stream())
                  .distinct()
                  .map(remedy -> remedy + " ")
                  .collect(Collectors.joining())
              + "Choose another backend, or change the policy"
              + (tolerable ? ", or tolerate that gap by name (" + names + ")." : "."),
          null,
          unmet);
    }
    return new Choice(fence, check, Collections.unmodifiableSet(gaps));
  }

  private FenceException noBackend(List<FenceException> reasons) {
    if (reasons.isEmpty()) {
      List<String> others = all.stream().map(backend -> backend.fence().id()).toList();
      return new FenceException(
          FenceException.NO_BACKEND,
          "No default backend for this system is on the class path." + providers.skipped(),
          "Add dev.fence4j:fence-all"
              + (others.isEmpty() ? "." : ", or name one of " + others + "."));
    }
    StringBuilder problems = new StringBuilder("No backend can take this launch.");
    StringBuilder remedies = new StringBuilder("Any one of these:");
    for (int i = 0; i < reasons.size(); i++) {
      String label = "\n  " + candidates.get(i).fence().id() + ": ";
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
