package dev.fence4j.tool.internal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.fence4j.Command;
import dev.fence4j.FenceException;
import dev.fence4j.HostChange;
import dev.fence4j.Outcome;
import dev.fence4j.Output;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import dev.fence4j.Session;
import dev.fence4j.internal.util.Log;
import dev.fence4j.internal.util.Text;
import dev.fence4j.tool.Conversation;
import dev.fence4j.tool.ToolResult;
import dev.fence4j.undo.Checkpoint;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Carries out one conversation's calls in the order of their arrival, in a session that it opens
 * when needed.
 */
public final class ConversationState {
  private static final String TOOLS = "shell, job, read_file, write_file and edit_file";
  private static final Set<String> WRITING_TOOLS = Set.of("shell", "write_file", "edit_file");
  private static final String LOST = "Its jobs, exported variables and temporary files are gone.";

  private final Sandbox sandbox;
  private final Optional<String> id;
  private final Supplier<Conversation> source;
  private final ToolSettings settings;
  private final ReentrantLock turn = new ReentrantLock(/* fair= */ true);
  private final PathApprovals approvals;

  /** What the next result must tell the model. */
  private final List<String> notes = new ArrayList<>();

  private volatile @Nullable ToolSession open;
  private volatile boolean closed;
  private volatile long lastUsed = System.nanoTime();
  private @Nullable ShellState shell;
  private @Nullable Path folder;
  private List<HostChange> hostChanges = List.of();

  /** Not reset with the session, so that an old id never names a new job. */
  private int jobCount;

  /** {@code source} is asked each time that a session is opened. */
  public ConversationState(
      Sandbox sandbox, Optional<String> id, Supplier<Conversation> source, ToolSettings settings) {
    this.sandbox = sandbox;
    this.id = id;
    this.source = source;
    this.settings = settings;
    approvals = new PathApprovals(id, settings.approver());
  }

  public ToolResult call(String tool, String json) {
    try {
      turn.lockInterruptibly();
    } catch (InterruptedException e) {
      return interrupted().toResult();
    }
    try {
      Report report = attempt(tool, json);
      notes.forEach(report::note);
      notes.clear();
      return report.toResult();
    } finally {
      lastUsed = System.nanoTime();
      turn.unlock();
    }
  }

  private static Report interrupted() {
    Thread.currentThread().interrupt();
    return Report.failure("The call was interrupted, and its command was stopped.");
  }

  private Report attempt(String tool, String json) {
    try {
      Arguments given = new Arguments(json);
      if (settings.checkpoints().isEmpty() || !WRITING_TOOLS.contains(tool)) {
        return dispatch(tool, given);
      }
      CallCheckpoints checkpoints = session().checkpoints.orElseThrow();
      List<Checkpoint> taken = checkpoints.before();
      try {
        return dispatch(tool, given);
      } finally {
        checkpoints.after(taken, id, tool, json);
      }
    } catch (BadCall e) {
      return Report.failure(String.valueOf(e.getMessage()));
    } catch (FileTools.Failed e) {
      return Report.failure(String.valueOf(e.getMessage())).explain(e.outcome);
    } catch (InterruptedException e) {
      return interrupted();
    } catch (FenceException e) {
      return Report.failure(
          "The sandbox did not run it. " + e.problem() + " Tell the user: " + e.remedy());
    } catch (IOException e) {
      Log.warn("A checkpoint failed, so a tool call was refused: " + e);
      return Report.failure(
          "Nothing ran, because the files could not be saved first. Tell the user.");
    } catch (RuntimeException e) {
      if (closed) {
        return Report.failure("This conversation's tools have been closed.");
      }
      // Its message may say more of the host than a model should know.
      Log.warn("A tool call failed: " + e);
      return Report.failure("The host application could not carry out the call. Tell the user.");
    }
  }

  private Report dispatch(String tool, Arguments given)
      throws BadCall, FileTools.Failed, FenceException, InterruptedException {
    return switch (tool) {
      case "shell" ->
          shell(
              given.text("command"),
              given.optionalText("workdir"),
              given.positive("timeout_seconds"),
              given.flag("background"));
      case "job" -> session().jobs.look(given.id("id"), given.flag("stop"));
      case "read_file" ->
          files().read(given.text("path"), given.positive("offset"), given.positive("limit"));
      case "write_file" -> files().write(given.text("path"), given.content("content"));
      case "edit_file" ->
          files().edit(given.text("path"), given.content("old_text"), given.content("new_text"));
      default ->
          throw new BadCall(
              "There is no tool " + Text.quoted(tool) + ". The tools are " + TOOLS + ".");
    };
  }

  private FileTools files() throws FenceException {
    return new FileTools(
        session().session, requireNonNull(shell).directory(), settings.outputLimit());
  }

  private Report shell(
      String text, Optional<String> workdir, Optional<Double> seconds, boolean background)
      throws BadCall, FenceException, InterruptedException {
    ToolSession current = session();
    ShellState state = requireNonNull(shell);
    Command command = current.shell(state, text, workdir, notes);
    Optional<Duration> asked =
        seconds.map(value -> Duration.ofMillis((long) Math.ceil(value * 1_000)));
    if (background) {
      return current.jobs.start(
          Integer.toString(++jobCount),
          asked.map(command::withTimeout).orElse(command),
          settings.outputLimit());
    }
    Duration timeout =
        Collections.min(List.of(asked.orElse(settings.defaultTimeout()), settings.maxTimeout()));
    ModelText output = new ModelText(settings.outputLimit());
    ShellState.Reports reports = new ShellState.Reports();
    Outcome outcome =
        current.session.run(
            command
                .withTimeout(timeout)
                .withStdout(Output.to(output))
                .withStderr(Output.to(reports)));

    String before = state.directory();
    if (reports.toString(UTF_8).equals(ShellState.NO_DIRECTORY)) {
      return noDirectory(state, workdir).explain(outcome);
    }
    state.update(reports.toString(UTF_8), workdir.isPresent());
    boolean failed = outcome.timedOut() || outcome.exitCode() != 0;
    Report report =
        new Report(
            outcome.timedOut() ? timedOutAfter(timeout) : "exit code " + outcome.exitCode(),
            failed);
    report.output(output.take()).explain(outcome);
    if (!state.directory().equals(before)) {
      report.note("The current directory is now " + Text.printable(state.directory()));
    }
    current.activateAdvised(outcome, notes);
    if (failed) {
      current
          .newAdvice()
          .forEach(advice -> report.note("Sandbox, on a background process: " + advice));
      if (approvals.askAbout(outcome, text, notes)) {
        endSession("For that the sandbox starts afresh, so run the command again.");
      }
    }
    return report;
  }

  private static String timedOutAfter(Duration timeout) {
    String seconds = Double.toString(timeout.toMillis() / 1_000.0).replaceFirst("\\.0$", "");
    return "timed out after "
        + seconds
        + " s and was stopped; give a longer timeout_seconds, or use background";
  }

  /** The command is not run in another directory instead, where it could delete the wrong files. */
  private static Report noDirectory(ShellState state, Optional<String> workdir) {
    String current = Text.quoted(state.directory());
    if (workdir.isPresent()) {
      return Report.failure(
          "Nothing ran: the workdir "
              + Text.quoted(workdir.get())
              + " cannot be entered from "
              + current
              + ".");
    }
    state.returnToStart();
    return Report.failure(
        "Nothing ran: the current directory "
            + current
            + " is gone. It is now "
            + Text.quoted(state.directory())
            + ".");
  }

  /** Opens the session now, so that a host hears at once of a policy that cannot be enforced. */
  public Session open() throws FenceException {
    turn.lock();
    try {
      return session().session;
    } finally {
      turn.unlock();
    }
  }

  private ToolSession session() throws FenceException {
    ToolSession current = open;
    if (current != null && current.session.isOpen()) {
      return current;
    } else if (current != null) {
      endSession(
          "The sandbox had ended, as it does when all of its processes are killed, and was started"
              + " afresh.");
    }
    checkOpen();
    Conversation given = source.get();
    Policy policy = approvals.addTo(given.policy());
    if (!given.folder().equals(folder)) {
      folder = given.folder();
      shell = new ShellState(given.folder());
    }
    current =
        new ToolSession(
            sandbox, id, Conversation.of(policy, given.folder()), hostChanges, settings);
    open = current;
    if (closed) {
      current.close();
    }
    checkOpen();
    return current;
  }

  private void checkOpen() {
    if (closed) {
      throw new IllegalStateException("The tools are closed");
    }
  }

  private void endSession(String why) {
    ToolSession current = open;
    open = null;
    if (current != null) {
      current.close();
      hostChanges = current.session.hostChanges();
      requireNonNull(shell).forgetVariables();
      notes.add(why + " " + LOST);
    }
  }

  /**
   * Closes the session, unless a call is under way or came within that time. Returns whether it was
   * idle.
   */
  public boolean closeIfIdle(Duration idle) {
    if (System.nanoTime() - lastUsed >= idle.toNanos() && turn.tryLock()) {
      try {
        endSession(
            "The sandbox was closed while this conversation was idle, and was started afresh.");
        return true;
      } finally {
        turn.unlock();
      }
    }
    return false;
  }

  boolean hasSession() {
    return open != null;
  }

  /** Stops any call that is under way, and does not wait for its turn. */
  public void close() {
    closed = true;
    ToolSession current = open;
    if (current != null) {
      current.close();
    }
  }
}
