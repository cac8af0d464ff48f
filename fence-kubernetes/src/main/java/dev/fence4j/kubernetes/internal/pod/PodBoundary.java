package dev.fence4j.kubernetes.internal.pod;

import dev.fence4j.Event;
import dev.fence4j.internal.spi.GitJudge;
import java.nio.ByteBuffer;
import java.io.IOException;
import java.util.concurrent.ExecutionException;
import dev.fence4j.kubernetes.internal.cluster.PodFailures;
import java.nio.channels.SocketChannel;
import java.net.SocketAddress;
import dev.fence4j.kubernetes.internal.link.Copiers;
import dev.fence4j.Notice;
import dev.fence4j.kubernetes.internal.files.PodFiles;
import dev.fence4j.internal.util.Steps;
import java.util.Optional;
import java.io.InputStream;
import dev.fence4j.FenceException;
import dev.fence4j.kubernetes.internal.cluster.Cluster;
import java.util.function.Consumer;
import static java.nio.charset.StandardCharsets.UTF_8;
import java.net.InetSocketAddress;
import java.net.UnixDomainSocketAddress;
import java.util.concurrent.atomic.AtomicBoolean;
import dev.fence4j.internal.util.Waits;
import java.time.Duration;
import dev.fence4j.internal.util.Text;
import dev.fence4j.kubernetes.internal.link.Link;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.ArrayList;
import java.io.Closeable;
import java.io.OutputStream;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import dev.fence4j.spi.Observer;
import dev.fence4j.kubernetes.internal.cluster.PodFailures.Cause;
import dev.fence4j.kubernetes.internal.link.Channel;

/**
 * One pod, from its creation to its deletion. The launcher in it is an ordinary {@code outside} with
 * a command server, whose sockets this brings to the launch's folder. Thread-safe.
 */
public final class PodBoundary implements Closeable {
  private static final int MAX_TEXT = 4_096;
  private static final Duration START_TIMEOUT = Duration.ofMinutes(1);

  /** As in {@code launcher.h}. */
  private static final int CATCH_UP = 126;

  private static final String LOST = " What its commands changed since the last one ended is lost.";

  final Rendered launch;
  final Link link;
  final PodFiles files;

  /** Completes once the boundary has gone, and the files are back or known to be lost. */
  final CompletableFuture<Boolean> ended = new CompletableFuture<>();

  /** Set for a session's command that ended by itself, and whose changes were then lost. */
  final AtomicBoolean hasLostChanges = new AtomicBoolean();

  private final Cluster cluster;
  private final String name;
  private final CompletableFuture<Channel> opened = new CompletableFuture<>();
  private final Steps cleanUp;
  private final StringBuffer messages = new StringBuffer();

  /** For a single launch: the end of what the watcher has said. */
  private final StringBuffer reports = new StringBuffer();

  private volatile Optional<FenceException> failure = Optional.empty();
  private volatile boolean isFollowed;
  private volatile boolean isEnding;
  private volatile boolean hasRunCommands;
  private volatile boolean isOutOfMemory;

  /** Whether the link was ended here, so that the cluster knows nothing of the cause. */
  private volatile boolean isBrokenByHost;

  /** Returns once the pod has its files, and serves commands. Otherwise the pod is gone. */
  public static PodBoundary start(Cluster cluster, Rendered launch, Observer observer, Optional<GitJudge> git) throws IOException {
    PodFiles.checkSize(launch.files());
    PodBoundary pod = new PodBoundary(cluster, cluster.start(launch.pod()), launch, observer::event, git);
    try {
      pod.prepare();
      return pod;
    } catch (IOException | RuntimeException e) {
      FenceException explained = pod.explainFailedStart(e);
      pod.cleanUp.run().forEach(explained::addSuppressed);
      throw explained;
    }
  }

  private PodBoundary(Cluster cluster, String name, Rendered launch, Consumer<Event> refusals, Optional<GitJudge> git) throws IOException {
    this.cluster = cluster;
    this.name = name;
    this.launch = launch;
    link = new Link(this::accept, launch.connectionTimeout());
    Channel channel = link.open(Link.FILES);
    files = new PodFiles(launch.files(), launch.folder(), refusals, git, channel.in, channel.out);
    cleanUp = new Steps(launch.pod().launchId());
    cleanUp.add("delete the pod", () -> cluster.delete(name));
    cleanUp.add("close the pod's stream", () -> link.end("the launch was closed"));
  }

  private void prepare() throws IOException {
    cluster.attach(name, link);
    var unused = link.ended.thenAccept(reason -> opened.completeExceptionally(new IOException(reason)));
    Channel script = link.open(Link.SCRIPT);
    try (OutputStream out = script.out) {
      out.write(launch.script());
    }
    CompletableFuture<Void> said = CompletableFuture.runAsync(() -> keepText(script.in, messages, text -> {}), Cluster.THREADS);
    files.send();
    try {
      if (!Waits.forResult(opened.thenApplyAsync(PodBoundary::awaitServer, Cluster.THREADS).applyToEither(said.thenApply(none -> false), Function.identity()), START_TIMEOUT)) {
        Waits.forResult(said, START_TIMEOUT);
        throw new IOException("its launcher ended");
      }
    } catch (ExecutionException | TimeoutException e) {
      throw new IOException("its launcher did not start", e);
    }
    cleanUp.add("stop serving the pod's sockets", new HostSockets(this));
    if (!launch.isSession()) {
      follow(() -> keepText(opened.join().in, reports, this::endIfOutOfMemory), () -> {});
    }
  }

  /** What comes before the zero byte is among the launcher's messages too. */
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
    } else if (messages.isEmpty()) {
      return new FenceException(
          FenceException.BACKEND_FAILED, Text.printable("The pod " + name + " could not be prepared: " + cause), "Fix what the message names.", cause);
    }
    return new FenceException(
        FenceException.BACKEND_FAILED,
        Text.printable("The boundary cannot be made in the pod " + name + ": " + messages.toString().strip()),
        "Select nodes with Linux 5.19 or later, and a runtime that allows a seccomp listener, as runc does and gVisor does not.",
        cause);
  }

  private static void keepText(InputStream in, StringBuffer kept, Consumer<String> onMore) {
    byte[] buffer = new byte[MAX_TEXT];
    try (in) {
      for (int count; (count = in.read(buffer)) >= 0; ) {
        kept.append(new String(buffer, 0, count, UTF_8)).delete(0, Math.max(0, kept.length() - MAX_TEXT));
        onMore.accept(kept.toString());
      }
    } catch (IOException lost) {
      // The link has the reason.
    }
  }

  /** The kernel has killed one process, and in a single launch the rest go with it. */
  private void endIfOutOfMemory(String said) {
    if (said.contains("oom-kill") && !isEnding) {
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
      // The trial judges by its own listener, for which the pod's stands.
      try {
        SocketChannel.open(new InetSocketAddress("127.0.0.1", Integer.parseInt(launch.pod().trialPort().get()))).close();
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
    Cluster.THREADS.execute(
() -> Copiers.toPod(core, control));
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
      Optional<Cause> cause = link.ended.isDone() ? Optional.of(causeOfLoss()) : cluster.causeOfEnd(name, false);
      failure = cause.map(each -> each.of(name, hasRunCommands ? " Its changes have come back." : ""));
    }
  }

  private Cause causeOfLoss() {
    Cause lost = PodFailures.lostConnection(link.ended.getNow(""));
    return isBrokenByHost ? lost : cluster.causeOfEnd(name, true).orElse(lost);
  }

  /** Returns false, with the link ended, if the changes could not be fetched. */
  boolean collect(String launchId) {
    try {
      files.collect(launchId);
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

  public List<Notice> takeNotices() {
    return files.takeNotices();
  }

  /** Throws if some change has not come back since the last call. */
  public void checkFailures() throws FenceException {
    files.checkFailures();
    if (hasLostChanges.getAndSet(false) && failure.isPresent()) {
      throw failure.get();
    }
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
    cleanUp.add("report on the files", files::checkFailures);
    failures.addAll(cleanUp.run());
    if (!failures.isEmpty()) {
      failures.stream().skip(1).forEach(failures.get(0)::addSuppressed);
      throw failures.get(0);
    }
  }
}
