package dev.fence4j.seatbelt;

import dev.fence4j.FenceException;
import dev.fence4j.Guarantee;
import dev.fence4j.Mode;
import dev.fence4j.PathRule;
import dev.fence4j.seatbelt.Rule.Action;
import dev.fence4j.spi.GeneratedFile;
import dev.fence4j.spi.ShellScript;
import dev.fence4j.spi.WrapRequest;
import dev.fence4j.spi.Wrapping;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/** Renders one launch as {@code supervisor -> sandbox-exec -> sh -> the command}. */
final class Renderer {
  private static final String SUPERVISOR = Resources.text("supervisor.pl");

  /**
   * The first script that runs inside the fence. It reports that to the supervisor, which can then
   * tell a failure of {@code sandbox-exec} from a command that exits with the same status.
   */
  private static final String ENTRY =
      ": <\"$0\" || exit; printf '\\000' >&2; exec 2>&3 3>&-; . \"$0\"";

  private final WrapRequest request;
  private final Options options;
  private final Programs programs;
  private final MktempShim mktemp;
  private final ShellScript script;
  private final List<Rule> enforcing = new ArrayList<>();

  Renderer(WrapRequest request, Options options, Programs programs) throws FenceException {
    this.request = request;
    this.options = options;
    this.programs = programs;
    checkRequest();
    mktemp = new MktempShim(request.folder().resolve("bin"));
    script = ShellScript.of(request, environment());
    enforcing.add(Rule.always(Action.DENY, "All that no rule allows is denied.", Rule.DEFAULT));
    enforcing.addAll(Baseline.ALWAYS.rules());
    if (options.keychain()) {
      enforcing.addAll(Baseline.KEYCHAIN.rules());
    }
    enforcing.addAll(NetworkSection.rules(request, options));
    List<Path> generated = List.of(script.file().path(), mktemp.folder());
    enforcing.addAll(new FileSection(request, options, generated, programs.all()).rules());
    enforcing.addAll(Baseline.LAST.rules());
  }

  private void checkRequest() throws FenceException {
    Set<Guarantee> required = request.required();
    if (required.contains(Guarantee.NETWORK_CLOSED)
        && (required.contains(Guarantee.OWN_SERVERS) || required.contains(Guarantee.OWN_UDP))) {
      throw new FenceException(
          FenceException.GUARANTEE_MISSING,
          "Seatbelt cannot keep both network-closed and the child's own servers: it shares the"
              + " host's loopback.",
          "Require only one of the two, or choose another backend.");
    }
    List<PathRule> grants =
        request.files().rules().stream().filter(rule -> rule.kind().isGrant()).toList();
    MacPaths.checkOverlaps(grants, request.files().denies().stream().map(PathRule::path).toList());
    MacPaths.checkOverlaps(
        grants.stream().filter(grant -> grant.kind() == PathRule.Kind.ALLOW_WRITE).toList(),
        programs.all());
  }

  private Map<String, String> environment() {
    Map<String, String> environment = new TreeMap<>(request.environment());
    if (request.mode() == Mode.MONITOR) {
      return environment;
    }
    environment.computeIfPresent("PATH", (name, searchPath) -> mktemp.addTo(searchPath));
    // zsh keeps here-documents in /tmp, whatever TMPDIR says.
    environment.putIfAbsent("TMPPREFIX", request.temporaryFolder().resolve("zsh").toString());
    // xcrun, which Apple's git and make run, would keep its cache in the user's temporary folder.
    environment.putIfAbsent("xcrun_db", request.temporaryFolder().resolve("xcrun_db").toString());
    if (request.openNetwork()) {
      return environment;
    }
    // A dual-stack JVM dials ::ffff:127.0.0.1, which Seatbelt does not take for localhost.
    String ipv4 = "-Djava.net.preferIPv4Stack=true";
    environment.merge("JAVA_TOOL_OPTIONS", ipv4, (theirs, ours) -> ours + " " + theirs);
    Optional<Integer> port = NetworkSection.proxyPort(request);
    if (port.isPresent()) {
      // ssh reads no proxy variable.
      environment.putIfAbsent(
          "GIT_SSH_COMMAND",
          "ssh -o 'ProxyCommand=/usr/bin/nc -X connect -x 127.0.0.1:" + port.get() + " %h %p'");
      if (!NetworkSection.hasTrustService(request, options)) {
        // From Go 1.27, this keeps Go from asking the trust service.
        environment.putIfAbsent("SSL_CERT_FILE", "/etc/ssl/cert.pem");
      }
    }
    return environment;
  }

  Profile profile() {
    List<Rule> rules =
        request.mode() == Mode.MONITOR
            ? List.of(Rule.always(Action.REPORT, "Block nothing, and report.", Rule.DEFAULT))
            : enforcing;
    return Printer.print(rules, LogMessage.tag(request.launchId()));
  }

  Wrapping wrapping() {
    Profile profile = profile();
    Path profileFile = request.folder().resolve("profile.sb");
    Path supervisor = request.folder().resolve("supervisor.pl");
    Path control = request.folder().resolve("control");
    // env -i keeps a spawner's PERL5OPT away from the supervisor, which runs outside the fence.
    List<Object> argv = new ArrayList<>(List.of(Programs.ENV, "-i", programs.perl(), supervisor));
    argv.addAll(List.of(control, request.terminal() ? "terminal" : "session"));
    argv.addAll(profile.shell(programs.sandboxExec(), profileFile));
    argv.addAll(List.of(ENTRY, script.file().path()));
    byte[] perl = SUPERVISOR.getBytes(request.charset());
    String shown = "(the same for every launch: supervisor.pl in fence-seatbelt's jar)\n";
    Wrapping.Builder wrapping =
        Wrapping.builder(argv.stream().map(Object::toString).toList())
            .file(GeneratedFile.text(profileFile, profile.text()))
            .file(script.file())
            .file(GeneratedFile.of(supervisor, perl, () -> shown))
            .controlSocket(control)
            .diagnosis(Renderer::startFailure);
    if (request.mode() != Mode.MONITOR) {
      wrapping.companion(new PinnedFolders(request.files().pins())).companion(mktemp);
      wrapping.backendRule(
          PathRule.of(PathRule.Kind.ALLOW_READ, mktemp.folder(), "a mktemp that obeys TMPDIR"));
      wrapping.backendRule(
          PathRule.of(PathRule.Kind.ALLOW_READ, script.file().path(), "starts the command"));
      PlanNotes.addTo(wrapping, request, options, profile);
    }
    if (request.watch()) {
      LogWatcher watcher = new LogWatcher(programs, request, new LogEvents(request, enforcing));
      watcher.files().forEach(wrapping::file);
      wrapping.companion(watcher);
    }
    return wrapping.build();
  }

  /** Explains why {@code sandbox-exec} ended early. The supervisor appends its exit status. */
  private static FenceException startFailure(String output) {
    if (output.contains("sandbox_apply")) {
      return failed(
          "This JVM is already inside a Seatbelt sandbox, and they cannot be nested: " + output,
          "Start it outside, or turn off the sandbox of the agent or tool that started it.");
    }
    if (output.endsWith("(status 65)")) {
      return failed(
          "Seatbelt did not compile the profile: " + output,
          "If you gave regex rules, check them. Otherwise report this with your macOS version and"
              + " the profile, which the plan shows.");
    }
    return failed(
        "Seatbelt did not start a shell inside the fence: " + output,
        "Check that the policy leaves /bin, /usr and /System readable.");
  }

  private static FenceException failed(String problem, String remedy) {
    return new FenceException(FenceException.BACKEND_FAILED, problem, remedy);
  }
}
