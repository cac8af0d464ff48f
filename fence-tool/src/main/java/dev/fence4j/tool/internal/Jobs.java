package dev.fence4j.tool.internal;

import dev.fence4j.Command;
import dev.fence4j.FenceException;
import dev.fence4j.FencedProcess;
import dev.fence4j.Outcome;
import dev.fence4j.Output;
import dev.fence4j.Session;
import dev.fence4j.internal.util.Daemons;
import dev.fence4j.internal.util.Log;
import dev.fence4j.internal.util.Text;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;

/** A session's background jobs. Thread-safe. */
final class Jobs {
  private static final int MAX_RUNNING = 32;

  /** Past this many, the oldest that have ended are forgotten. */
  private static final int MAX_KEPT = 64;

  /** Long enough to see a job fail as it starts, which saves the model a call. */
  private static final long START_MILLIS = 500;

  private static final long FIRST_LOOK_MILLIS = 100;
  private static final long LAST_LOOK_MILLIS = 2_000;

  private record Job(
      String id,
      FencedProcess process,
      ModelText output,
      Set<Integer> toldPorts,
      Set<String> toldAdvice) {}

  private final Session session;
  private final Optional<BiConsumer<String, Integer>> portListener;
  private final Map<String, Job> jobs = new LinkedHashMap<>();

  /** The jobs whose outcome has been reported. */
  private final Set<String> reported = ConcurrentHashMap.newKeySet();

  Jobs(Session session, Optional<BiConsumer<String, Integer>> portListener) {
    this.session = session;
    this.portListener = portListener;
  }

  synchronized List<String> running() {
    return jobs.values().stream().filter(job -> job.process().isAlive()).map(Job::id).toList();
  }

  Report start(String id, Command command, int outputLimit)
      throws BadCall, FenceException, InterruptedException {
    if (running().size() >= MAX_RUNNING) {
      throw new BadCall(
          MAX_RUNNING + " jobs are running. Stop one first: " + String.join(", ", running()) + ".");
    }
    ModelText output = new ModelText(outputLimit);
    FencedProcess process =
        session.start(command.withStdout(Output.to(output)).withStderr(Output.DISCARD));
    Job job = new Job(id, process, output, new HashSet<>(), new HashSet<>());
    add(job);
    portListener.ifPresent(listener -> Daemons.start("fence-job", () -> watchPorts(job, listener)));
    process.waitFor(START_MILLIS, TimeUnit.MILLISECONDS);
    return report(job, "");
  }

  private synchronized void add(Job job) {
    jobs.put(job.id(), job);
    if (jobs.size() > MAX_KEPT) {
      jobs.values().stream()
          .filter(old -> !old.process().isAlive())
          .findFirst()
          .ifPresent(this::forget);
    }
  }

  /** Logs the notices of the ended jobs that the model never looked at again. */
  synchronized void forgetEnded() {
    List.copyOf(jobs.values()).stream()
        .filter(job -> !job.process().isAlive())
        .forEach(this::forget);
  }

  private void forget(Job ended) {
    jobs.remove(ended.id());
    try {
      if (!reported.remove(ended.id())) {
        ended.process().outcome().notices().forEach(notice -> Log.warn(notice.toString()));
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private synchronized Job find(String id) throws BadCall {
    Job job = jobs.get(id);
    if (job == null) {
      String known =
          running().isEmpty()
              ? "No job is running."
              : "These are running: " + String.join(", ", running()) + ".";
      throw new BadCall("There is no job " + Text.quoted(id) + ". " + known);
    }
    return job;
  }

  Report look(String id, boolean stop) throws BadCall, FenceException, InterruptedException {
    Job job = find(id);
    if (!stop || !job.process().isAlive()) {
      return report(job, "");
    }
    job.process().destroy();
    job.process().waitFor();
    return report(job, "was stopped");
  }

  private Report report(Job job, String how) throws FenceException, InterruptedException {
    String name = "job " + job.id() + " ";
    if (!job.process().isAlive()) {
      Outcome outcome = job.process().outcome();
      reported.add(job.id());
      String ending =
          !how.isEmpty()
              ? how
              : outcome.timedOut()
                  ? "timed out and was stopped"
                  : "ended with exit code " + outcome.exitCode();
      return new Report(name + ending, how.isEmpty() && outcome.exitCode() != 0)
          .output(job.output().take())
          .explain(outcome);
    }
    List<Integer> ports = session.listeningPorts(job.process().plan());
    String listening =
        ports.isEmpty()
            ? ""
            : ", listening on port "
                + ports.stream().map(String::valueOf).collect(Collectors.joining(", "));
    Report report = new Report(name + "is running" + listening, false).output(job.output().take());
    job.process().advice().stream()
        .filter(advice -> job.toldAdvice().add(advice.refusals().get(0).target()))
        .forEach(advice -> report.note("Sandbox: " + advice));
    return report;
  }

  /** Looks often at first, because a server usually listens within seconds. */
  private void watchPorts(Job job, BiConsumer<String, Integer> listener) {
    try {
      for (long pause = FIRST_LOOK_MILLIS;
          !job.process().waitFor(pause, TimeUnit.MILLISECONDS);
          pause = Math.min(pause + pause / 8, LAST_LOOK_MILLIS)) {
        session.listeningPorts(job.process().plan()).stream()
            .filter(job.toldPorts()::add)
            .forEach(port -> tell(listener, job, port));
      }
    } catch (FenceException | IllegalStateException | InterruptedException sessionHasEnded) {
      // The job has ended with it, so there is nothing left to watch.
    }
  }

  private static void tell(BiConsumer<String, Integer> listener, Job job, int port) {
    try {
      listener.accept(job.id(), port);
    } catch (RuntimeException e) {
      Log.warn("The listener for ports threw " + e);
    }
  }
}
