package dev.fence4j.internal.boundary;

import static java.nio.file.StandardOpenOption.CREATE_NEW;

import dev.fence4j.Event;
import dev.fence4j.Notice;
import dev.fence4j.Watching;
import dev.fence4j.internal.events.EventLog;
import dev.fence4j.internal.git.GitGuard;
import dev.fence4j.internal.git.Judging;
import dev.fence4j.internal.process.CommandSocket;
import dev.fence4j.internal.process.CommandSpec;
import dev.fence4j.internal.process.Control;
import dev.fence4j.internal.process.SignalControl;
import dev.fence4j.internal.process.SocketControl;
import dev.fence4j.internal.process.Threads;
import dev.fence4j.internal.spi.Caller;
import dev.fence4j.internal.spi.RemoteServer;
import dev.fence4j.internal.util.Steps;
import dev.fence4j.internal.util.Trees;
import dev.fence4j.spi.Companion;
import dev.fence4j.spi.GeneratedFile;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * What one wrapper needs on the host before it is spawned: its files, its backend's companions, the
 * guard of its workspaces' repositories, and its control channel.
 */
public final class WrapperSetup {
  private final BoundarySpec spec;
  private final EventLog log;
  private final Steps connections;
  private final Steps files;
  private volatile @Nullable GitGuard guard;
  private volatile Optional<RemoteServer> remote = Optional.empty();

  /** Makes nothing yet. Call {@link #close} even if a later step fails. */
  public WrapperSetup(BoundarySpec spec, Path folder, EventLog log) {
    this.spec = spec;
    this.log = log;
    String id = spec.context().state().launchId(folder);
    connections = new Steps(id);
    files = new Steps(id);
  }

  /** For a session's command, whose folder is not the boundary's. */
  public void makeFolder(Path folder) throws IOException {
    files.add("remove " + folder, () -> Trees.delete(folder));
    spec.context().state().create(folder);
  }

  /** For a wrapper that makes a boundary, and so can change the workspaces. */
  public void guardRepositories(LaunchPlan plan, Threads threads) throws IOException {
    if (!plan.enforced() || spec.resolved().files().git().roots().isEmpty()) {
      return;
    }
    Path folder = plan.request.folder();
    Optional<Path> socket = plan.wrapping.gitSocket();
    Optional<RemoteServer> server = RemoteServer.of(plan.wrapping);
    Judging judging =
        socket.isPresent()
            ? Judging.BY_BROKER
            : server.isPresent() ? Judging.ON_RETURN : Judging.NEVER;
    GitGuard begun = GitGuard.begin(spec.context().git(), spec.resolved().files(), folder, judging);
    guard = begun;
    server.ifPresent(remote -> remote.judgeGitWith(begun.judge()));
    files.add("disarm the workspaces' repositories", () -> begun.finish(this::git));
    if (socket.isPresent()) {
      BiConsumer<Caller, Event> events =
          (caller, event) -> log.event(caller.addTo(event.toBuilder(), spec.id()).build());
      connections.add(
          "stop answering about git", begun.serve(inside(folder, socket.get()), events, threads));
    }
  }

  private Optional<Path> git() {
    return spec.admittedGit("The launch's commits were not looked through");
  }

  /** Writes the wrapper's files and starts its companions. */
  public Control prepare(LaunchPlan plan) throws IOException {
    Path folder = plan.request.folder();
    for (GeneratedFile file : plan.wrapping.files()) {
      Files.write(inside(folder, file.path()), file.content(), CREATE_NEW);
    }
    startCompanions(plan);
    Optional<Path> socket = plan.wrapping.controlSocket();
    Control control =
        socket.isPresent()
            ? new SocketControl(inside(folder, socket.get()))
            : new SignalControl(plan.wrapping.reportFile());
    addControl(control);
    return control;
  }

  /** In place of {@link #prepare}: sends the command's script straight to a command server. */
  public CommandSocket.Connection connect(
      LaunchPlan plan, CommandSocket server, CommandSpec command) throws IOException {
    startCompanions(plan);
    CommandSocket.Connection connection =
        server.start(plan.wrapping.files().get(0).content(), command);
    addControl(connection);
    return connection;
  }

  private void startCompanions(LaunchPlan plan) throws IOException {
    remote = RemoteServer.of(plan.wrapping);
    if (!plan.request.watch()) {
      log.watching(Watching.OFF);
    }
    for (Companion companion : plan.wrapping.companions()) {
      connections.add("stop a companion of the backend", companion.start(log));
    }
  }

  private void addControl(Closeable control) {
    connections.add("close the control channel", control);
  }

  private static Path inside(Path folder, Path path) {
    if (!folder.equals(path.getParent())) {
      throw new IllegalStateException(path + " is not directly in the launch's folder");
    }
    return path;
  }

  /** Disarms what a session's commands have left so far. */
  public void checkRepositories(BooleanSupplier runsGit) throws IOException {
    GitGuard begun = guard;
    if (begun != null) {
      begun.check(this::git, runsGit);
    }
  }

  /** What was done to the files since the last call, given the log of the command. */
  public List<Notice> takeNotices(EventLog ofCommand) {
    GitGuard begun = guard;
    List<Notice> notices =
        new ArrayList<>(
            remote.map(server -> server.takeNotices(ofCommand.launchId)).orElse(List.of()));
    notices.addAll(begun == null ? List.of() : begun.takeNotices(ofCommand.refusals()));
    return List.copyOf(notices);
  }

  public boolean isReturningFiles() {
    return remote.filter(RemoteServer::isReturningFiles).isPresent();
  }

  /** As {@link Boundary#close}. */
  public List<IOException> close(boolean treeEnded) {
    List<IOException> failures = new ArrayList<>(connections.run());
    // A tree on another machine can change nothing here once its companion is closed.
    if (treeEnded || remote.isPresent()) {
      failures.addAll(files.run());
    }
    return failures;
  }
}
