package dev.fence4j.spi;

import dev.fence4j.FenceException;
import dev.fence4j.internal.util.Text;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/**
 * Starts a request's command through a generated {@code sh} script, for a mechanism that cannot set
 * the child's environment and directory itself. It enforces nothing.
 */
public final class ShellScript {
  private static final Pattern SHELL_NAME = Pattern.compile("[A-Za-z_][A-Za-z0-9_]*");

  private final GeneratedFile file;

  private ShellScript(GeneratedFile file) {
    this.file = file;
  }

  /**
   * Renders the script.
   *
   * @throws FenceException for a variable whose name a shell would drop
   */
  public static ShellScript of(WrapRequest request) throws FenceException {
    return of(request, request.environment());
  }

  /** As {@link #of(WrapRequest)}, for a backend that has added to the request's environment. */
  public static ShellScript of(WrapRequest request, Map<String, String> environment)
      throws FenceException {
    for (String name : environment.keySet()) {
      if (!SHELL_NAME.matcher(name).matches()) {
        throw new FenceException(
            FenceException.BACKEND_FAILED,
            "This backend cannot pass the variable " + Text.quoted(name) + ".",
            "Use only letters, digits and underscores in its name, or choose another backend.");
      }
    }
    Path path = request.folder().resolve("command.sh");
    byte[] content = render(request, environment, true).getBytes(request.charset());
    return new ShellScript(
        GeneratedFile.of(path, content, () -> render(request, environment, false)));
  }

  private static String render(
      WrapRequest request, Map<String, String> environment, boolean withValues) {
    StringBuilder script = new StringBuilder();
    script.append("cd ").append(Text.shellWord(request.directory().toString()));
    script.append(" || exit 125\nunset OLDPWD\n");
    for (Map.Entry<String, String> variable : environment.entrySet()) {
      String value = withValues ? Text.shellWord(variable.getValue()) : "...";
      script.append("export ").append(variable.getKey()).append('=').append(value).append('\n');
    }
    return script.append("exec ").append(Text.shellWords(request.argv())).append('\n').toString();
  }

  /** Runs the script with an empty environment. The child must be able to read {@link #file}. */
  public List<String> argv() {
    return List.of("/usr/bin/env", "-i", "/bin/sh", file.path().toString());
  }

  /** The script, for {@link Wrapping.Builder#file}. */
  public GeneratedFile file() {
    return file;
  }
}
