package dev.fence4j.kubernetes.internal.pod;

import dev.fence4j.Event;
import dev.fence4j.FenceException;
import dev.fence4j.Notice;
import dev.fence4j.internal.spi.GitJudge;
import dev.fence4j.internal.util.Steps;
import dev.fence4j.internal.util.Text;
import dev.fence4j.internal.util.Waits;
import dev.fence4j.kubernetes.internal.cluster.Cluster;
import dev.fence4j.kubernetes.internal.cluster.PodFailures;
import dev.fence4j.kubernetes.internal.cluster.PodFailures.Cause;
import dev.fence4j.kubernetes.internal.files.PodFiles;
import dev.fence4j.kubernetes.internal.files.Report;
import dev.fence4j.kubernetes.internal.link.Channel;
import dev.fence4j.kubernetes.internal.link.Copiers;
import dev.fence4j.kubernetes.internal.link.Link;
import dev.fence4j.kubernetes.internal.link.Tail;
import dev.fence4j.spi.Observer;
import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * One pod, from its creation to its deletion. The launcher in it is an ordinary {@code outside}
 * with a command server, whose sockets this brings to the launch's folder. Thread-safe.
 */
public final class PodBoundary implements Closeable {
  private static final Duration START_TIMEOUT = Duration.ofMinutes(1);

  /** As in {@code launcher.h}. */
  private static final int CATCH_UP = 126;

  private static final String LOST = " What its commands changed since the last one ended is lost.";

  final Rendered launch;
  final Link link;
  final PodFiles files;

  /** Completes once the boundary has gone, and the files are back or known to be lost. */
  final CompletableFuture<Boolean> ended = new CompletableFuture<>();

  private final Cluster cluster;
  private final String name;
  private final Consumer<Event> refusals;

  /** By launch id, until that command has been cleaned up. */
  private final Map<String, Report> returns = new ConcurrentHashMap<>();

  private final CompletableFuture<Channel> opened = new CompletableFuture<>();
  private final Steps cleanUp;
  private final Tail messages = new Tail();

  /** For a single launch: the end of what the watcher has said. */
  private final Tail reports = new Tail();

  private volatile Optional<FenceException> failure = Optional.empty();
  private volatile boolean isFollowed;
  private volatile boolean isEnding;
  private volatile boolean hasRunCommands;
  private volatile boolean isOutOfMemory;

  /** Whether the link was ended here, so that the cluster knows nothing of the cause. */
  private volatile boolean isBrokenByHost;

  /** Returns once the pod has its files, and serves commands. Otherwise the pod is gone. */
  public static PodBoundary start(
      Cluster cluster, Rendered launch, Observer observer, Optional<GitJudge> git)
      throws IOException {
    PodFiles.checkSize(launch.files());
    PodBoundary pod =
        new PodBoundary(cluster, cluster.start(launch.pod()), launch, observer::event, git);
    try {
      pod.prepare();
      return pod;
    } catch (IOException | RuntimeException e) {
      FenceException explained = pod.explainFailedStart(e);
      pod.cleanUp.run().forEach(explained::addSuppressed);
      throw explained;
    }
  }

  private PodBoundary(
      Cluster cluster,
      String name,
      Rendered launch,
      Consumer<Event> refusals,
      Optional<GitJudge> git)
      throws IOException {
    this.cluster = cluster;
    this.name = name;
    this.launch = launch;
    this.refusals = refusals;
    link = new Link(this::accept, launch.connectionTimeout());
    Channel channel = link.open(Link.FILES);
    files = new PodFiles(launch.files(), launch.folder(), git, channel.in, channel.out);
    cleanUp = new Steps(launch.pod().launchId());
    cleanUp.add("delete the pod", () -> cluster.delete(name));
    cleanUp.add("close the pod's stream", () -> link.end("the launch was closed"));
  }

  private void prepare() throws IOException {
    cluster.attach(name, link);
    var unused =
        link.ended.thenAccept(reason -> opened.completeExceptionally(new IOException(reason)));
    Channel script = link.open(Link.SCRIPT);
    try (OutputStream out = script.out) {
      out.write(launch.script());
    }
    CompletableFuture<Void> said =
        CompletableFuture.runAsync(() -> messages.readFrom(script, () -> {}), Cluster.THREADS);
    files.send();
    try {
      if (!Waits.forResult(
          opened
              .thenApplyAsync(PodBoundary::awaitServer, Cluster.THREADS)
              .applyToEither(said.thenApply(none -> false), Function.identity()),
          START_TIMEOUT)) {
        Waits.forResult(said, START_TIMEOUT);
        throw new IOException("its launcher ended");
      }
    } catch (ExecutionException | TimeoutException e) {
      throw new IOException("its launcher did not start", e);
    }
    cleanUp.add("stop serving the pod's sockets", new HostSockets(this));
    if (!launch.isSession()) {
      follow(() -> reports.readFrom(opened.join(), this::endIfOutOfMemory), () -> {});
    }
  }

  /** Waits for the zero byte that marks the start. Any text before it is also in the messages. */
  private static boolean awaitServer(Channel control) {
    try {
      int next;
      do {
        next = control.in.read();
      } while (next > 0);
      return next == 0;
    } catch (IOException lost) {
      return false;
    }
  }

  private FenceException explainFailedStart(Exception cause) {
    if (cause instanceof FenceException explained) {
      return explained;
    } else if (link.ended.isDone()) {
      return causeOfLoss().of(name, "");
    } else if (messages.toString().isEmpty()) {
      return new FenceException(
          FenceException.BACKEND_FAILED,
          Text.printable("The pod " + name + " could not be prepared: " + cause),
          "Fix what the message names.",
          cause);
    }
    return new FenceException(
        FenceException.BACKEND_FAILED,
        Text.printable(
            "The boundary cannot be made in the pod " + name + ": " + messages.toString().strip()),
        "Select nodes with Linux 5.19 or later, and a runtime that allows a seccomp listener, as"
            + " runc does and gVisor does not.",
        cause);
  }

  /** The kernel has killed one process, and in a single launch the rest go with it. */
  private void endIfOutOfMemory() {
    if (reports.toString().contains("oom-kill") && !isEnding) {
      isOutOfMemory = true;
      endTree();
    }
  }

  private void accept(char kind, Channel channel) {
    if (kind == Link.CONTROL && opened.complete(channel)) {
      return;
    } else if (kind == Link.PROXY && launch.proxy().isPresent()) {
      Cluster.THREADS.execute(() -> carry(channel, launch.proxy().get()));
      return;
    } else if (kind == Link.TRIAL && launch.pod().trialPort().isPresent()) {
      // The command reached the listener in the pod. The trial watches only its listener on the
      // host, so connect to that one too.
      try {
        SocketChannel.open(
                new InetSocketAddress(
                    "127.0.0.1", Integer.parseInt(launch.pod().trialPort().get())))
            .close();
      } catch (IOException e) {
        link.end("the trial's listener was reached, and that could not be recorded");
      }
    }
    channel.close();
  }

  private static void carry(Channel channel, SocketAddress proxy) {
    try {
      Copiers.bothWays(SocketChannel.open(proxy), channel, Cluster.THREADS);
    } catch (IOException stopped) {
      channel.close();
    }
  }

  /** For a session: joins the boundary's control channel to the core's socket. */
  public void connect() throws IOException {
    SocketChannel core = SocketChannel.open(UnixDomainSocketAddress.of(launch.controlSocket()));
    Channel control = opened.join();
    Cluster.THREADS.execute(() -> Copiers.toPod(core, control));
    follow(
        () -> {
          try {
            core.write(ByteBuffer.allocate(1));
            control.in.transferTo(Copiers.writingTo(core));
          } catch (IOException eitherHasClosed) {
            endTree();
          }
        },
        () -> Copiers.close(core));
  }

  /** {@code reading} returns when the control channel ends, which is when the tree has. */
  private void follow(Runnable reading, Runnable onEnd) {
    isFollowed = true;
    Cluster.THREADS.execute(
        () -> {
          try {
            reading.run();
            boolean wasAsked = isEnding || opened.join().isEndedByUs();
            isEnding = true;
            finish(wasAsked);
          } finally {
            ended.complete(true);
            onEnd.run();
          }
        });
  }

  private void finish(boolean wasAsked) {
    if (hasRunCommands && !collect(launch.pod().launchId())) {
      Cause cause = causeOfLoss();
      isOutOfMemory |= cause.isMemory();
      failure = Optional.of(cause.of(name, LOST));
    } else if (!wasAsked) {
      Optional<Cause> cause =
          link.ended.isDone() ? Optional.of(causeOfLoss()) : cluster.causeOfEnd(name, false);
      failure =
          cause.map(each -> each.of(name, hasRunCommands ? " Its changes have come back." : ""));
    }
  }

  private Cause causeOfLoss() {
    Cause lost = PodFailures.lostConnection(link.ended.getNow(""));
    return isBrokenByHost ? lost : cluster.causeOfEnd(name, true).orElse(lost);
  }

  Report report(String launchId) {
    return returns.computeIfAbsent(launchId, id -> new Report(id, refusals));
  }

  /** Returns false, with the link ended, if the changes could not be fetched. */
  boolean collect(String launchId) {
    try {
      files.collect(report(launchId));
      return true;
    } catch (IOException | RuntimeException e) {
      isBrokenByHost |= !link.ended.isDone();
      link.end("its files could not be taken, because " + e.getMessage());
      return false;
    }
  }

  /** Returns false if the pod takes no more commands. */
  synchronized boolean admitCommand() {
    boolean admitted = !isEnding && (launch.isSession() || !hasRunCommands);
    hasRunCommands |= admitted;
    return admitted;
  }

  /** Has the launcher say what it has counted, and kill the tree. */
  void endTree() {
    isEnding = true;
    try (OutputStream control = opened.join().out) {
      control.write(CATCH_UP);
    } catch (IOException endedAlready) {
      // Then so has the tree.
    }
  }

  /** The lines about the boundary that also concern a command which has ended with it. */
  String reports() {
    return "\n" + reports + (isOutOfMemory ? "\nended 0 memory-limit\n" : "\n");
  }

  public Optional<FenceException> failure() {
    return failure;
  }

  public boolean isReturningFiles() {
    return files.isReturning();
  }

  public void checkFailures(String launchId) throws FenceException {
    report(launchId).checkFailures();
  }

  public List<Notice> takeNotices(String launchId) {
    return Optional.ofNullable(returns.remove(launchId)).map(Report::notices).orElse(List.of());
  }

  /** The core has waited for the tree by now, so a pod that has not answered is cut off. */
  @Override
  public void close() throws IOException {
    isEnding = true;
    isBrokenByHost |= !link.ended.isDone();
    link.end("the launch was closed before the pod had answered");
    if (isFollowed) {
      ended.join();
    }
    List<IOException> failures = new ArrayList<>(failure.stream().toList());
    cleanUp.add("report on the files", () -> checkFailures(launch.pod().launchId()));
    failures.addAll(cleanUp.run());
    if (!failures.isEmpty()) {
      failures.stream().skip(1).forEach(failures.get(0)::addSuppressed);
      throw failures.get(0);
    }
  }
}
