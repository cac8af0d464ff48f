package dev.fence4j;

import java.io.IOException;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Fence refused or failed to launch. The command has not run. */
public final class FenceException extends IOException {
  private static final long serialVersionUID = 1L;

  /** No backend has the name that was given. */
  public static final String UNKNOWN_BACKEND = "unknown-backend";

  /** None was named, and none of the default backends can take this launch. */
  public static final String NO_BACKEND = "no-backend";

  /** The backend's mechanism is not installed, or does not exist on this system. */
  public static final String BACKEND_MISSING = "backend-missing";

  /** The mechanism is installed and could not set the fence up. */
  public static final String BACKEND_FAILED = "backend-failed";

  /** A program that would run outside the boundary could be replaced by someone else. */
  public static final String NOT_ADMITTED = "not-admitted";

  /** The trial launch did not show the fence holding. */
  public static final String TRIAL_FAILED = "trial-failed";

  /** The backend does not keep a {@link Guarantee} that the launch needs. */
  public static final String GUARANTEE_MISSING = "guarantee-missing";

  /** A path of the policy or the command is missing, passes through a link or cannot be used. */
  public static final String BAD_PATH = "bad-path";

  /** The launch is past a limit of the backend. */
  public static final String TOO_LARGE = "too-large";

  /** The policy lists hosts, and no proxy is present or it could not start. */
  public static final String PROXY_FAILED = "proxy-failed";

  /** A key has no usable value, or cannot be kept from the child. */
  public static final String BAD_KEY = "bad-key";

  /** Fence's own folder is unsafe, full or cannot hold programs. */
  public static final String STATE_FOLDER = "state-folder";

  /** The session's boundary has died. It is never opened again. */
  public static final String SESSION_ENDED = "session-ended";

  /** A port that was to be listened on is taken or may not be used. */
  public static final String PORT_UNAVAILABLE = "port-unavailable";

  private final String code;
  private final String problem;
  private final String remedy;
  private final String[] missing;

  /** Takes one of the codes above or a backend's own, what is wrong, and what to do about it. */
  public FenceException(String code, String problem, String remedy) {
    this(code, problem, remedy, null);
  }

  /** As the other constructor, with the failure that lies behind it. */
  public FenceException(String code, String problem, String remedy, @Nullable Throwable cause) {
    this(code, problem, remedy, cause, Set.of());
  }

  /** As the other constructors, for a launch that needs guarantees which its backends lack. */
  public FenceException(
      String code,
      String problem,
      String remedy,
      @Nullable Throwable cause,
      Collection<Guarantee> missing) {
    super(problem + " [" + code + "]\nRemedy: " + remedy, cause);
    this.missing = missing.stream().map(Guarantee::name).distinct().toArray(String[]::new);
    this.code = code;
    this.problem = problem;
    this.remedy = remedy;
  }

  /** A stable name for the kind of failure. */
  public String code() {
    return code;
  }

  /** What is wrong, for a person. */
  public String problem() {
    return problem;
  }

  /** The guarantees for lack of which a backend could not take the launch; may be empty. */
  public List<Guarantee> missingGuarantees() {
    return Stream.of(missing).map(Guarantee::named).toList();
  }

  /** What a person can do about it. */
  public String remedy() {
    return remedy;
  }
}
