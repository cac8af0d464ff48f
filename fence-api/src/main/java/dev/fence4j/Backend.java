package dev.fence4j;

import dev.fence4j.internal.host.Programs;
import dev.fence4j.internal.policy.Admission;
import dev.fence4j.internal.util.Log;
import dev.fence4j.internal.util.Text;
import dev.fence4j.spi.CheckRequest;
import dev.fence4j.spi.Fence;
import dev.fence4j.spi.FileRules;
import dev.fence4j.spi.Mechanism;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One backend and what is known of it: admitted at every launch, tried once per identity. */
final class Backend {
  private record Proof(Check check, Map<Path, Object> identities) {}

  private final Fence fence;
  private final Host host;
  private final Launches launches;
  private final Trial trial;
  private final Set<String> warnedVersions = new HashSet<>();
  private volatile @Nullable Proof proof;

  Backend(Fence fence, Host host, Launches launches) {
    this.fence = fence;
    this.host = host;
    this.launches = launches;
    trial = new Trial(host, launches);
  }

  Fence fence() {
    return fence;
  }

  /**
   * The backend's check, valid for a launch with these file rules.
   *
   * @throws FenceException if one of its programs is not admitted
   */
  Check prove(FileRules files, boolean watch) throws FenceException {
    Proof known = proof;
    if (known != null && stillHolds(known, files)) {
      return known.check();
    }
    synchronized (this) {
      known = proof;
      if (known == null || !stillHolds(known, files)) {
        known = launches.whileOpen(() -> establish(files, watch));
        proof = known;
      }
      return known.check();
    }
  }

  synchronized Check checkAfresh() {
    proof = null;
    try {
      return prove(host.files(Policy.builder().build()), false);
    } catch (FenceException e) {
      return failed(List.of(), Mechanism.ABSENT, e);
    }
  }

  synchronized void forgetFailure() {
    Proof known = proof;
    if (known != null && !known.check().usable()) {
      proof = null;
    }
  }

  private boolean stillHolds(Proof known, FileRules files) {
    Admission admission = host.admission(files);
    try {
      for (Path path : known.identities().keySet()) {
        admission.admitAlone(path);
      }
    } catch (FenceException goneOrUnsafe) {
      // A new check either restores the program or gives this reason.
      return false;
    }
    return admission.identities().equals(known.identities());
  }

  private Proof establish(FileRules files, boolean watch) throws FenceException {
    Admission admission = host.admission(files);
    Mechanism mechanism = Mechanism.ABSENT;
    Check check;
    try {
      mechanism = fence.check(request(admission, watch));
      Check untried = check(admitted(admission), mechanism, List.of());
      List<String> shown = fence.enforces() ? trial.run(fence, untried) : List.of();
      check = check(admitted(admission), mechanism, shown);
      warnIfUntested(check);
    } catch (FenceException e) {
      // Admission depends on the policy, so it says nothing about the next launch.
      if (e.code().equals(FenceException.NOT_ADMITTED)) {
        throw e;
      }
      check = failed(admitted(admission), mechanism, host.state().explain(e));
    } catch (RuntimeException | LinkageError e) {
      FenceException broken =
          new FenceException(
              FenceException.BACKEND_FAILED,
              "The backend " + fence.id() + " is broken: " + Text.printable(e.toString()),
              "Report this to its authors, and choose another backend.",
              e);
      check = failed(admitted(admission), mechanism, broken);
    }
    return new Proof(check, admission.identities());
  }

  private static List<Path> admitted(Admission admission) {
    return List.copyOf(admission.identities().keySet());
  }

  private Check check(List<Path> admitted, Mechanism found, List<String> shown) {
    return new Check(
        fence.id(), admitted, found, fence.guarantees(found), shown, Optional.empty(), List.of());
  }

  private Check failed(List<Path> admitted, Mechanism found, FenceException failure) {
    try {
      List<List<String>> install =
          failure.code().equals(FenceException.BACKEND_MISSING)
              ? fence.installCommands(
                  request(host.admission(host.files(Policy.builder().build())), false))
              : List.of();
      return new Check(
          fence.id(),
          admitted,
          found,
          fence.guarantees(found),
          List.of(),
          Optional.of(failure),
          install);
    } catch (FenceException | RuntimeException | LinkageError alsoBroken) {
      failure.addSuppressed(alsoBroken);
      return new Check(
          fence.id(), admitted, found, Set.of(), List.of(), Optional.of(failure), List.of());
    }
  }

  private void warnIfUntested(Check check) {
    Warnings.untestedVersion(check).filter(warnedVersions::add).ifPresent(Log::warn);
  }

  private CheckRequest request(Admission admission, boolean watch) {
    return new CheckRequest() {
      @Override
      public boolean watch() {
        return watch;
      }

      @Override
      public Optional<Path> find(String program) {
        return Programs.onPath(program, host.searchPath());
      }

      @Override
      public Path admit(Path path) throws FenceException {
        return admission.admit(path);
      }

      @Override
      public String ask(Path program, String... arguments) throws FenceException {
        return Question.ask(program, arguments);
      }

      @Override
      public Path programFolder() throws FenceException {
        return host.state().stateFolder().programFolder();
      }
    };
  }
}
