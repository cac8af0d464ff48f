package dev.fence4j.internal.select;

import dev.fence4j.FenceException;
import dev.fence4j.Guarantee;
import dev.fence4j.Policy;
import dev.fence4j.internal.boundary.BackendCheck;
import dev.fence4j.internal.boundary.Launches;
import dev.fence4j.internal.boundary.SandboxContext;
import dev.fence4j.internal.host.Programs;
import dev.fence4j.internal.policy.Admission;
import dev.fence4j.internal.util.Log;
import dev.fence4j.internal.util.Subprocess;
import dev.fence4j.internal.util.Text;
import dev.fence4j.spi.CheckRequest;
import dev.fence4j.spi.Fence;
import dev.fence4j.spi.FileRules;
import dev.fence4j.spi.Mechanism;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One backend and its check. Its programs are admitted at every launch, and its trial is run again
 * only if one of them changes.
 */
final class Candidate {
  private static final Duration TIMEOUT = Duration.ofSeconds(30);
  private static final int MAX_ANSWER = 200;

  private record Proof(BackendCheck check, Map<Path, Object> identities) {}

  final Fence fence;
  private final SandboxContext context;
  private final Launches launches;
  private final Set<String> warnedVersions = new HashSet<>();
  private volatile @Nullable Proof proof;

  Candidate(Fence fence, SandboxContext context, Launches launches) {
    this.fence = fence;
    this.context = context;
    this.launches = launches;
  }

  /**
   * The backend's check, valid for a launch with these file rules.
   *
   * @throws FenceException if one of its programs is not admitted
   */
  BackendCheck prove(FileRules files, boolean watch) throws FenceException {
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

  synchronized BackendCheck checkAfresh() {
    proof = null;
    try {
      return prove(context.files(Policy.builder().build()), false);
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
    Admission admission = context.admission(files);
    try {
      for (Path path : known.identities().keySet()) {
        admission.admitAlone(path);
      }
    } catch (FenceException goneOrUnsafe) {
      // Check again. That either replaces the program or reports this reason.
      return false;
    }
    return admission.identities().equals(known.identities());
  }

  private Proof establish(FileRules files, boolean watch) throws FenceException {
    Admission admission = context.admission(files);
    Mechanism mechanism = Mechanism.ABSENT;
    BackendCheck check;
    try {
      mechanism = fence.check(request(admission, watch));
      BackendCheck untried = check(admitted(admission), mechanism, List.of());
      List<String> shown =
          fence.enforces() ? new Trial(context, launches).run(fence, untried) : List.of();
      check = check(admitted(admission), mechanism, shown);
      check.untestedVersion().filter(warnedVersions::add).ifPresent(Log::warn);
    } catch (FenceException e) {
      // Not remembered: admission depends on the policy, and the next launch may have another.
      if (e.code().equals(FenceException.NOT_ADMITTED)) {
        throw e;
      }
      check = failed(admitted(admission), mechanism, context.state().explain(e));
    } catch (RuntimeException | LinkageError e) {
      FenceException broken =
          new FenceException(
              FenceException.BACKEND_FAILED,
              "The backend " + fence.id() + " is broken: " + Text.printable(e.toString()),
              "Report this to its authors, and choose another backend.",
              e);
      check = failed(admitted(admission), mechanism, broken);
    }
    Object why = check.failure().<Object>map(FenceException::problem).orElse(check.trial());
    Log.debug("backend", fence.id(), check.usable() ? "is usable:" : "is not usable:", why);
    return new Proof(check, admission.identities());
  }

  private static List<Path> admitted(Admission admission) {
    return List.copyOf(admission.identities().keySet());
  }

  private BackendCheck check(List<Path> admitted, Mechanism found, List<String> shown) {
    return new BackendCheck(
        fence.id(), admitted, found, fence.guarantees(found), shown, Optional.empty(), List.of());
  }

  private BackendCheck failed(List<Path> admitted, Mechanism found, FenceException failure) {
    Set<Guarantee> kept = Set.of();
    List<List<String>> install = List.of();
    try {
      if (failure.code().equals(FenceException.BACKEND_MISSING)) {
        FileRules noGrants = context.files(Policy.builder().build());
        install = fence.installCommands(request(context.admission(noGrants), false));
      }
      kept = fence.guarantees(found);
    } catch (FenceException | RuntimeException | LinkageError alsoBroken) {
      failure.addSuppressed(alsoBroken);
    }
    return new BackendCheck(
        fence.id(), admitted, found, kept, List.of(), Optional.of(failure), install);
  }

  private static String firstLine(Path program, String... arguments) throws FenceException {
    List<String> argv = new ArrayList<>(List.of(program.toString()));
    argv.addAll(List.of(arguments));
    try {
      // An interrupt would otherwise be remembered as a broken backend.
      Subprocess.Result result = new Subprocess(argv, TIMEOUT).runUninterruptibly();
      String all = result.output() + result.errors();
      String answer = all.substring(0, Math.min(all.length(), MAX_ANSWER));
      if (result.status() != 0) {
        throw new IOException(answer.strip());
      }
      return answer.lines().findFirst().orElse("").strip();
    } catch (IOException e) {
      throw new FenceException(
          FenceException.BACKEND_FAILED,
          Text.printable(Text.shellWords(argv) + " failed: " + e.getMessage()),
          "Reinstall that program, and check that its folder can run programs.",
          e);
    }
  }

  private CheckRequest request(Admission admission, boolean watch) {
    return new CheckRequest() {
      @Override
      public boolean watch() {
        return watch;
      }

      @Override
      public Optional<Path> find(String program) {
        return Programs.onPath(program, context.searchPath());
      }

      @Override
      public Path admit(Path path) throws FenceException {
        return admission.admit(path);
      }

      @Override
      public String ask(Path program, String... arguments) throws FenceException {
        return firstLine(program, arguments);
      }

      @Override
      public Path programFolder() throws FenceException {
        return context.state().stateFolder().programFolder();
      }
    };
  }
}
