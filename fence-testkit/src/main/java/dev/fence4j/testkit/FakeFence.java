package dev.fence4j.testkit;

import static java.util.Objects.requireNonNull;

import dev.fence4j.Event;
import dev.fence4j.FenceException;
import dev.fence4j.Guarantee;
import dev.fence4j.internal.host.ExtendedRequest;
import dev.fence4j.internal.spi.ExtendedFence;
import dev.fence4j.spi.CheckRequest;
import dev.fence4j.spi.GeneratedFile;
import dev.fence4j.spi.Mechanism;
import dev.fence4j.spi.ShellScript;
import dev.fence4j.spi.WrapRequest;
import dev.fence4j.spi.Wrapping;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A backend for a host's own tests. It enforces nothing, needs no mechanism, and records what it
 * was asked to launch. Thread-safe.
 *
 * <pre>{@code
 * FakeFence fake = FakeFence.builder().exitCode(1).stderr("no space left").build();
 * try (Sandbox sandbox = Sandbox.builder().backend(fake).build()) {
 *   new MyHost(sandbox).runTests();
 * }
 * assertEquals(List.of("make", "test"), fake.launches().get(0).argv());
 * }</pre>
 */
@SuppressWarnings("exports") // ExtendedFence only adds to Fence, and no caller names it.
public final class FakeFence implements ExtendedFence {
  private final boolean runsCommands;
  private final int exitCode;
  private final String stdout;
  private final String stderr;
  private final Map<String, Event> refusalsByLine = new LinkedHashMap<>();
  private final Set<Guarantee> guarantees;
  private final @Nullable FenceException failure;
  private final List<WrapRequest> launches = new CopyOnWriteArrayList<>();

  private final List<WrapRequest> sessions = new CopyOnWriteArrayList<>();

  private FakeFence(Builder builder) {
    runsCommands = builder.runsCommands;
    exitCode = builder.exitCode;
    stdout = builder.stdout;
    guarantees = Set.copyOf(builder.guarantees);
    failure = builder.failure;
    // A backend learns of refusals only from output, so each is announced there.
    StringBuilder errors = new StringBuilder();
    for (Event refusal : builder.refusals) {
      String line = "fake: refusal " + (refusalsByLine.size() + 1);
      refusalsByLine.put(line, refusal);
      errors.append(line).append('\n');
    }
    stderr = errors + builder.stderr;
  }

  /** Starts from a fake that claims every known guarantee, and answers 0 with no output. */
  public static Builder builder() {
    return new Builder();
  }

  /**
   * Every launch so far, oldest first, with its paths resolved. A plan is not a launch, and each
   * command of a session is one.
   */
  public List<WrapRequest> launches() {
    return List.copyOf(launches);
  }

  /**
   * Every session that was opened so far, oldest first. Its commands have its {@link
   * WrapRequest#temporaryFolder}, and the host lists that held when each started.
   */
  public List<WrapRequest> sessions() {
    return List.copyOf(sessions);
  }

  @Override
  public String id() {
    return "fake";
  }

  @Override
  public Mechanism check(CheckRequest request) throws FenceException {
    if (failure != null) {
      throw new FenceException(failure.code(), failure.problem(), failure.remedy());
    }
    return Mechanism.ABSENT;
  }

  @Override
  public Set<Guarantee> guarantees(Mechanism mechanism) {
    return guarantees;
  }

  @Override
  public boolean enforces() {
    return false;
  }

  @Override
  public Wrapping wrap(WrapRequest request) throws FenceException {
    Wrapping wrapping = runsCommands ? running(request) : answering(request);
    // A plan renders too, but nothing is made for it.
    if (Files.isDirectory(request.folder())) {
      (ExtendedRequest.purposeOf(request) == ExtendedRequest.Purpose.SESSION ? sessions : launches)
          .add(request);
    }
    return wrapping;
  }

  private static Wrapping running(WrapRequest request) throws FenceException {
    ShellScript script = ShellScript.of(request);
    return Wrapping.builder(script.argv()).file(script.file()).build();
  }

  private Wrapping answering(WrapRequest request) {
    Path out = request.folder().resolve("stdout");
    Path err = request.folder().resolve("stderr");
    String script = "PATH=/usr/bin:/bin; cat \"$1\"; cat \"$2\" >&2; exit " + exitCode;
    return Wrapping.builder(
            List.of("/bin/sh", "-c", script, "fake", out.toString(), err.toString()))
        .file(GeneratedFile.text(out, stdout))
        .file(GeneratedFile.text(err, stderr))
        .build();
  }

  @Override
  public List<Event> refusals(String text, WrapRequest launch, List<Event> standard) {
    return text.lines().flatMap(line -> Stream.ofNullable(refusalsByLine.get(line))).toList();
  }

  /** Builds a {@link FakeFence}. Not thread-safe. */
  public static final class Builder {
    private final Set<Guarantee> guarantees = new HashSet<>(Guarantee.known());
    private final List<Event> refusals = new ArrayList<>();
    private int exitCode;
    private String stdout = "";
    private String stderr = "";
    private boolean runsCommands;
    private @Nullable FenceException failure;

    private Builder() {}

    /** Really runs each command, with no fence and no proxy, in place of answering for it. */
    public Builder runCommands() {
      runsCommands = true;
      return this;
    }

    /**
     * The status that each launch exits with.
     *
     * @throws IllegalArgumentException unless it is 0 to 255
     */
    public Builder exitCode(int exitCode) {
      if (exitCode < 0 || exitCode > 255) {
        throw new IllegalArgumentException("Invalid exit code " + exitCode + ": use 0 to 255");
      }
      this.exitCode = exitCode;
      return this;
    }

    /** What each launch prints on standard output, as UTF-8. */
    public Builder stdout(String text) {
      stdout = requireNonNull(text);
      return this;
    }

    /** What each launch prints on standard error, as UTF-8, after any refusals. */
    public Builder stderr(String text) {
      stderr = requireNonNull(text);
      return this;
    }

    /**
     * Adds a refusal to each outcome. It puts the line {@code fake: refusal N} at the start of
     * standard error, and counts once that has been read.
     */
    public Builder refusal(Event refusal) {
      refusals.add(requireNonNull(refusal));
      return this;
    }

    /** Does not claim {@code guarantee}, so that a launch which needs it is refused. */
    public Builder without(Guarantee guarantee) {
      guarantees.remove(requireNonNull(guarantee));
      return this;
    }

    /** Refuses every launch as {@link FenceException#BACKEND_MISSING}. */
    public Builder unavailable(String problem, String remedy) {
      failure = new FenceException(FenceException.BACKEND_MISSING, problem, remedy);
      return this;
    }

    /**
     * Builds the fake.
     *
     * @throws IllegalStateException if it was told both to run commands and what to answer
     */
    public FakeFence build() {
      boolean scripted = exitCode != 0 || !(stdout + stderr).isEmpty() || !refusals.isEmpty();
      if (runsCommands && scripted) {
        throw new IllegalStateException("A fake either runs commands or answers for them");
      }
      return new FakeFence(this);
    }
  }
}
