package dev.fence4j.docker.internal.image;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fence4j.FenceException;
import dev.fence4j.docker.internal.engine.Client;
import dev.fence4j.docker.internal.engine.Remedies;
import dev.fence4j.internal.util.Daemons;
import dev.fence4j.internal.util.Text;
import dev.fence4j.internal.util.Waits;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.OutputStream;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.regex.Pattern;

/** Builds one Dockerfile with no build context, so that no file of the host gets into the image. */
public record ImageBuild(Client client) {
  private static final Pattern FROM =
      Pattern.compile("(?im)^\uFEFF?[ \\t]*FROM\\s+(?:--\\S+\\s+)*(\\S+)");

  public static List<String> bases(String dockerfile) {
    return FROM.matcher(dockerfile).results().map(found -> found.group(1)).toList();
  }

  public Optional<Instant> created(String tag) throws FenceException {
    return inspect(tag, "{{json .Created}}")
        .map(time -> OffsetDateTime.parse(time.replace("\"", "")).toInstant());
  }

  private Optional<String> inspect(String image, String format) throws FenceException {
    Client.Reply reply = client.call(List.of("image", "inspect", "--format", format, "--", image));
    String said = reply.err().toLowerCase(Locale.ROOT);
    if (reply.status() != 0
        && !said.contains("no such image")
        && !said.contains("invalid reference")) {
      throw Remedies.forFailure(reply.err());
    }
    return reply.status() == 0 ? Optional.of(reply.out()) : Optional.empty();
  }

  public void run(
      String dockerfile,
      String tag,
      List<String> options,
      Consumer<String> log,
      CompletableFuture<?> wanted)
      throws IOException {
    List<String> arguments = new ArrayList<>(List.of("build", "--force-rm", "--tag=" + tag));
    arguments.addAll(options);
    arguments.add("-");
    Process build = Client.prepare(client.argv(arguments)).redirectErrorStream(true).start();
    // The engine stops a build whose client has gone.
    wanted.whenComplete((status, failure) -> build.toHandle().destroyForcibly()).getNow(null);
    Daemons.start("fence-docker", () -> feed(build, dockerfile));
    String last = "";
    try (BufferedReader lines = build.inputReader(UTF_8)) {
      for (String line = lines.readLine(); line != null; line = lines.readLine()) {
        log.accept(line);
        last = line.isBlank() ? last : line;
      }
    }
    Waits.uninterruptibly(build::waitFor);
    if (build.exitValue() != 0) {
      throw new FenceException(
          FenceException.BACKEND_FAILED,
          "The build of " + tag + " failed: " + Text.quoted(last),
          "Fix the Dockerfile, or reset it to the default. Launches keep the image before it.");
    }
  }

  /**
   * The options for a build with no cache. A local base image is not pulled: the pull would fail,
   * or fetch someone else's image of the same name.
   */
  public List<String> refreshOptions(String dockerfile, String shipped) throws FenceException {
    // The containerd store gives every image a digest, so there only the default base is known to
    // come from a registry.
    boolean allHaveDigests =
        client.ask("info", "--format", "{{.DriverStatus}}").contains("io.containerd.snapshotter");
    for (String base : bases(dockerfile)) {
      Optional<String> digests =
          base.contains("$") ? Optional.empty() : inspect(base, "{{len .RepoDigests}}");
      if (digests.isPresent()
          && (digests.get().equals("0") || (allHaveDigests && !bases(shipped).contains(base)))) {
        return List.of("--no-cache");
      }
    }
    return List.of("--no-cache", "--pull");
  }

  private static void feed(Process build, String dockerfile) {
    try (OutputStream in = build.getOutputStream()) {
      in.write(dockerfile.getBytes(UTF_8));
    } catch (IOException endedEarly) {
      // Its output and status say why.
    }
  }
}
