package dev.fence4j.srt;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.fence4j.FenceException;
import dev.fence4j.PathRule;
import dev.fence4j.PathRule.Kind;
import dev.fence4j.spi.Access;
import dev.fence4j.spi.FileRules;
import dev.fence4j.spi.GeneratedFile;
import dev.fence4j.spi.Region;
import dev.fence4j.spi.ShellScript;
import dev.fence4j.spi.WrapRequest;
import dev.fence4j.spi.Wrapping;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/** Renders one launch as {@code node supervisor.mjs srt -- sh command.sh}. */
final class MacRenderer {
  private static final Path SRT_TEMPORARY = Path.of("/private/tmp/claude");
  private static final List<String> DEVICES =
      List.of("stdout", "stderr", "null", "tty", "dtracehelper", "autofs_nowait");

  /** What a program reads as it starts, beyond the policy's system folders. */
  private static final List<String> START_UP =
      List.of("/dev", "/System/Volumes/Preboot/Cryptexes", "/private/var/select");

  private final WrapRequest request;
  private final FileRules files;
  private final Installation installed;
  private final Settings settings = new Settings();
  private final List<PathRule> backendRules = new ArrayList<>();

  MacRenderer(WrapRequest request) {
    this.request = request;
    files = request.files();
    installed = new Installation(request.mechanism());
  }

  Wrapping render() throws FenceException {
    Invocation srt = new Invocation(request, installed);
    ShellScript script = ShellScript.of(request, environment(srt));
    Path control = request.folder().resolve("control");
    Path mark = request.folder().resolve("started");
    addRegions();
    addOwnRules(script.file().path(), srt.folder, mark);

    GeneratedFile file = settings.toFile(request, Optional.empty());
    String source = supervisor();
    GeneratedFile supervisor =
        GeneratedFile.of(
            request.folder().resolve("supervisor.mjs"),
            source.getBytes(UTF_8),
            () -> source.substring(0, source.indexOf('\n')));
    List<String> argv =
        Invocation.words(
            List.of("/usr/bin/env", "-i"),
            srt.argv(
                List.of(supervisor.path(), control, mark),
                file,
                List.of("/bin/sh", "-c", entry(), mark, script.file().path())));
    Wrapping.Builder wrapping = srt.complete(Wrapping.builder(argv), file);
    wrapping.controlSocket(control).file(supervisor).file(script.file());
    backendRules.forEach(wrapping::backendRule);
    return wrapping.build();
  }

  /** Creates the file that shows the start, and drops srt's variables except those of its proxy. */
  private String entry() {
    String kept =
        OwnProxy.inherited(request).stream()
            .map(name -> name + "=\"$" + name + "\" ")
            .collect(Collectors.joining());
    return ": > \"$0\" && exec /usr/bin/env -i " + kept + "/bin/sh \"$1\"";
  }

  private Map<String, String> environment(Invocation srt) {
    Map<String, String> environment = srt.environment();
    // Go asks the trust service, which srt closes, unless it is given a file of certificates.
    environment.putIfAbsent("SSL_CERT_FILE", "/etc/ssl/cert.pem");
    // A dual-stack JVM dials ::ffff:127.0.0.1, which the rule for localhost does not match.
    environment.merge(
        "JAVA_TOOL_OPTIONS",
        "-Djava.net.preferIPv4Stack=true",
        (given, ours) -> ours + " " + given);
    return environment;
  }

  /** On macOS srt has separate rules for reading and writing, so a hidden path needs both. */
  private void addRegions() throws FenceException {
    for (Region region : files.regions()) {
      Path path = region.path();
      Access above = path.getParent() == null ? Access.READ : files.access(path.getParent());
      if (region.access() == Access.NONE) {
        settings.denyRead.add(path);
      } else if (above == Access.NONE) {
        settings.allowRead.add(path);
      }
      if (region.access() == Access.WRITE) {
        refuseIfUnderWriteDeny(path);
        settings.allowWrite.add(path);
      } else if (above == Access.WRITE) {
        settings.denyWrite.add(path);
      }
    }
    settings.denyWrite.addAll(files.pinnedLinks());
    for (Path pin : files.pins()) {
      // srt keeps a folder from being renamed only if it holds a deny, so deny a dummy name in it.
      if (settings.denyWrite.stream().noneMatch(denied -> denied.startsWith(pin))) {
        settings.denyWrite.add(pin.resolve(".fence-pin"));
      }
    }
    files.links().keySet().stream()
        .filter(link -> files.access(link) == Access.NONE && link.getNameCount() > 1)
        .forEach(settings.allowRead::add);
  }

  private void refuseIfUnderWriteDeny(Path grant) throws FenceException {
    for (Path denied : settings.denyWrite) {
      if (grant.startsWith(denied)) {
        throw new FenceException(
            FenceException.BAD_PATH,
            "srt cannot grant writing %s, which lies in %s, hidden inside another write grant."
                .formatted(grant, denied),
            "Narrow the outer grant, or choose another backend.");
      }
    }
  }

  private void addOwnRules(Path script, Path folder, Path mark) {
    showIfHidden(script, "the script that sets the command up");
    showIfHidden(folder, "where srt starts its shell");
    showIfHidden(installed.program("bash"), "srt's shell");
    if (OwnProxy.isUsed(request)) {
      showIfHidden(installed.javaAgent(), "gives a JVM the password of srt's proxy");
    }
    START_UP.forEach(path -> showIfHidden(Path.of(path), "programs read it as they start"));
    settings.allowWrite.add(mark);
    backendRules.add(PathRule.of(Kind.ALLOW_WRITE, mark, "shows that the command started"));
    for (String device : DEVICES) {
      backendRules.add(PathRule.of(Kind.ALLOW_WRITE, Path.of("/dev", device), "srt grants it"));
    }
    if (settings.allowWrite.stream().anyMatch(grant -> grant.startsWith(SRT_TEMPORARY))) {
      backendRules.add(PathRule.of(Kind.ALLOW_WRITE, SRT_TEMPORARY, "srt grants all of it"));
    } else if (files.access(SRT_TEMPORARY) != Access.WRITE) {
      settings.denyWrite.add(SRT_TEMPORARY);
      backendRules.add(PathRule.of(Kind.DENY_WRITE, SRT_TEMPORARY, "srt would grant it"));
    }
  }

  private void showIfHidden(Path path, String reason) {
    if (files.access(path) == Access.NONE) {
      settings.allowRead.add(path);
      backendRules.add(PathRule.of(Kind.ALLOW_READ, path, reason));
      files.denies().stream()
          .filter(deny -> deny.kind() == Kind.DENY_READ && deny.path().startsWith(path))
          .forEach(deny -> settings.denyRead.add(deny.path()));
    }
  }

  private static String supervisor() {
    try (InputStream in = requireNonNull(MacRenderer.class.getResourceAsStream("supervisor.mjs"))) {
      return new String(in.readAllBytes(), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
