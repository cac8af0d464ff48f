package dev.fence4j.srt;

import dev.fence4j.FenceException;
import dev.fence4j.PathRule;
import dev.fence4j.launcher.kernel.Sysctl;
import dev.fence4j.spi.GeneratedFile;
import dev.fence4j.spi.WrapRequest;
import dev.fence4j.spi.Wrapping;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * How srt is started on either system: in an empty folder of the launch's, which is also its home
 * and its temporary folder.
 *
 * <p>If it started in a project, srt would put placeholders there that break {@code git add -A},
 * survive a kill, and are removed when the first of several launches ends. If it had the user's
 * home, it would make two folders in it writable.
 */
final class Invocation {
  /** One setting keeps socat from trying [::1], where anyone may listen on the proxy's port. */
  private static final String START =
      "cd \"$1\" && export HOME=\"$1\" TMPDIR=\"$1\" PATH=\"$2\" NODE_NO_WARNINGS=1"
          + " SOCAT_PREFERRED_RESOLVE_IP=4 && shift 2 && exec \"$@\"";

  /** srt puts the paths of its sockets into shell text and socat addresses with no quoting. */
  private static final Pattern PLAIN = Pattern.compile("[\\w./@+-]+");

  /** A socket's path has at most 103 bytes, which must include srt's longest socket name. */
  private static final int MAX_FOLDER = 103 - "/claude-http-0123456789abcdef.sock".length();

  final Path folder;

  private final WrapRequest request;
  private final Installation installed;

  Invocation(WrapRequest request, Installation installed) throws FenceException {
    this.request = request;
    this.installed = installed;
    folder = request.folder().resolve("srt");
    if (!PLAIN.matcher(folder.toString()).matches() || folder.toString().length() > MAX_FOLDER) {
      throw new FenceException(
          FenceException.STATE_FOLDER,
          "srt cannot keep its sockets in %s: it needs at most %d letters, digits and ./@+-_"
              .formatted(folder, MAX_FOLDER),
          "Choose a shorter and plainer state folder.");
    }
  }

  /** The argv that runs srt on {@code inside}. Node gets {@code before} ahead of srt's script. */
  List<String> argv(List<?> before, GeneratedFile settings, List<?> inside) {
    return words(
        List.of("/bin/sh", "-c", START, "sh", folder, installed.searchPath()),
        List.of(installed.program("node")),
        before,
        List.of(installed.script(), "--settings", settings.path(), "--"),
        inside);
  }

  static List<String> words(List<?>... parts) {
    return Stream.of(parts).flatMap(List::stream).map(Object::toString).toList();
  }

  /** The child's variables, to be applied inside. */
  Map<String, String> environment() {
    Map<String, String> environment = new LinkedHashMap<>(request.environment());
    if (OwnProxy.isUsed(request)) {
      OwnProxy.addVariables(request, installed.javaAgent(), environment);
    }
    return environment;
  }

  /** Adds srt's settings file, its folder and its warnings. */
  Wrapping.Builder complete(Wrapping.Builder wrapping, GeneratedFile settings) {
    wrapping
        .file(settings)
        .diagnosis(output -> Diagnosis.of(output, Sysctl::read))
        .backendRule(
            PathRule.of(
                PathRule.Kind.DENY_WRITE,
                folder,
                "srt starts here, so the names that it protects on its own are protected here"))
        .companion(
            observer -> {
              Files.createDirectory(folder);
              // It is removed with the launch's folder.
              return () -> {};
            });
    if (OwnProxy.isUsed(request)) {
      wrapping.warning(OwnProxy.WARNING);
    }
    if (request.openNetwork()) {
      wrapping.warning("srt has no open network, so the network is closed.");
    }
    return wrapping;
  }
}
