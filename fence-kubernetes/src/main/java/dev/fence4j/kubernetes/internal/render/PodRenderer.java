package dev.fence4j.kubernetes.internal.render;

import static java.util.Objects.requireNonNull;

import dev.fence4j.FenceException;
import dev.fence4j.Notice;
import dev.fence4j.internal.host.ExtendedRequest;
import dev.fence4j.internal.host.GitLocations;
import dev.fence4j.internal.spi.GitJudge;
import dev.fence4j.internal.spi.RemoteServer;
import dev.fence4j.kubernetes.internal.cluster.Cluster;
import dev.fence4j.kubernetes.internal.cluster.Manifest;
import dev.fence4j.kubernetes.internal.cluster.PodSettings;
import dev.fence4j.kubernetes.internal.cluster.Settings;
import dev.fence4j.kubernetes.internal.pod.PodBoundary;
import dev.fence4j.kubernetes.internal.pod.Rendered;
import dev.fence4j.launcher.container.ContainerGrants;
import dev.fence4j.launcher.container.ContainerVariables;
import dev.fence4j.launcher.kernel.Architecture;
import dev.fence4j.launcher.limits.LimitRenderer;
import dev.fence4j.launcher.plan.SharedMemory;
import dev.fence4j.launcher.script.BrokerDirective;
import dev.fence4j.launcher.script.LauncherScript;
import dev.fence4j.spi.GeneratedFile;
import dev.fence4j.spi.WrapRequest;
import dev.fence4j.spi.Wrapping;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Renders one launch or session as a pod, which a companion starts. */
public final class PodRenderer implements RemoteServer {
  private final WrapRequest request;
  private final String user;
  private final PodLayout layout;
  private final Rendered launch;
  private final List<String> limits;
  private final GeneratedFile serverScript;
  private volatile Optional<GitJudge> git = Optional.empty();
  private volatile @Nullable PodBoundary pod;

  public PodRenderer(WrapRequest request, Settings settings) throws FenceException {
    this.request = request;
    // The pod's user is not root, whatever the host's is.
    user =
        ContainerVariables.userName(request)
            .replaceFirst("^root$", ContainerVariables.DEFAULT_USER);
    try {
      layout = new PodLayout(request, settings);
    } catch (IOException e) {
      throw ContainerGrants.refusal(e);
    }
    LauncherScript script = new LauncherScript(request, Manifest.LAUNCHER);
    script.seccompSupervised(
        PodFilter.program(
            settings.isForArm() ? Architecture.ARM64 : Architecture.X86_64, request.isTrial()));
    script.broker(BrokerDirective.LOOPBACK_ONLY);
    script.memoryFolder(SharedMemory.FOLDER);
    new LimitRenderer(request, script).inPod();
    limits = script.describedLimits();
    serverScript = script.serveInPod(Manifest.FOLDER);
    PodSettings podSettings =
        new PodSettings(
            request.launchId(),
            layout.mounts,
            Manifest.USER.passwd(user, layout.home),
            Manifest.USER.group(user),
            request.limits(),
            Optional.of(request.argv().get(request.argv().size() - 1))
                .filter(port -> request.isTrial()));
    boolean isSession = ExtendedRequest.purposeOf(request) == ExtendedRequest.Purpose.SESSION;
    launch =
        new Rendered(
            podSettings,
            layout.copied,
            serverScript.content(),
            request.folder(),
            request.proxy(),
            isSession,
            settings.connectionTimeout());
  }

  public Wrapping render(Cluster cluster) {
    Wrapping.Builder wrapping = command(request).commandServer(this);
    // These two are only for the plan to show.
    wrapping.file(
        GeneratedFile.of(
            request.folder().resolve("pod.yaml"),
            new byte[0],
            () -> cluster.manifest.yaml(launch.pod())));
    wrapping.file(GeneratedFile.of(serverScript.path(), new byte[0], serverScript::preview));
    if (launch.isSession()) {
      wrapping.portSocket(launch.portSocket(), true);
    }
    layout.rules.forEach(wrapping::backendRule);
    layout.warnings.forEach(wrapping::warning);
    return wrapping
        .warning(
            "The pod has copies of the files. A change comes back when a command ends, and a write"
                + " that the policy forbids is refused then.")
        .companion(
            observer -> {
              PodBoundary started = PodBoundary.start(cluster, launch, observer, git);
              pod = started;
              return started;
            })
        .build();
  }

  /** The first file is the command's script, as a command server's must be. */
  private Wrapping.Builder command(WrapRequest command) {
    Map<String, String> own =
        Map.of(
            "HOME",
            layout.home.toString(),
            "USER",
            user,
            GitLocations.SYSTEM,
            PodLayout.GIT_SETTINGS.toString());
    GeneratedFile script =
        new LauncherScript(command, Manifest.LAUNCHER).forPod(ContainerVariables.of(command, own));
    Path control = command.folder().resolve("control");
    GeneratedFile jar = ClientJar.in(command.folder());
    List<String> argv = new ArrayList<>(ClientJar.argv(jar));
    Stream.of(socket(), control, script.path(), command.terminal())
        .map(Object::toString)
        .forEach(argv::add);
    Wrapping.Builder wrapping =
        Wrapping.builder(argv).controlSocket(control).file(script).file(jar);
    limits.forEach(wrapping::limit);
    return wrapping;
  }

  @Override
  public Path socket() {
    return launch.commandSocket();
  }

  @Override
  public Wrapping join(WrapRequest command) {
    return command(command).build();
  }

  @Override
  public void judgeGitWith(GitJudge judge) {
    git = Optional.of(judge);
  }

  @Override
  public void connect() throws IOException {
    requireNonNull(pod).connect();
  }

  @Override
  public Optional<FenceException> failure() {
    return Optional.ofNullable(pod).flatMap(PodBoundary::failure);
  }

  @Override
  public boolean isReturningFiles() {
    return Optional.ofNullable(pod).filter(PodBoundary::isReturningFiles).isPresent();
  }

  @Override
  public void checkFailures(String launchId) throws IOException {
    requireNonNull(pod).checkFailures(launchId);
  }

  @Override
  public List<Notice> takeNotices(String launchId) {
    return Optional.ofNullable(pod).map(started -> started.takeNotices(launchId)).orElse(List.of());
  }
}
