package dev.fence4j.examples.runner;

import dev.fence4j.Command;
import dev.fence4j.FenceException;
import dev.fence4j.Outcome;
import dev.fence4j.Session;
import dev.fence4j.internal.util.Text;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.Option;

/** The option that publishes ports, for which the command runs in a session. */
final class PublishOption {
  private static final Pattern FORM = Pattern.compile("(?:(\\d{1,5}):)?(\\d{1,5})");
  private static final int MAX_PORT = 65_535;

  private record Ports(int host, int inside) {}

  @Option(
      names = "--publish",
      paramLabel = "HOSTPORT:PORT",
      description = "Carry 127.0.0.1:HOSTPORT to the command's server; 0 for any port.")
  List<String> entries = new ArrayList<>();

  /** Parses each entry too, so that a malformed one is refused before anything starts. */
  boolean isEmpty() {
    return entries.stream().map(PublishOption::parse).toList().isEmpty();
  }

  private static Ports parse(String entry) {
    Matcher form = FORM.matcher(entry);
    if (form.matches()) {
      int inside = Integer.parseInt(form.group(2));
      int host = form.group(1) == null ? inside : Integer.parseInt(form.group(1));
      if (inside >= 1 && Math.max(host, inside) <= MAX_PORT) {
        return new Ports(host, inside);
      }
    }
    throw new IllegalArgumentException(
        "Invalid --publish "
            + Text.quoted(entry)
            + ": write HOSTPORT:PORT, as in 8080:5173. It always listens on 127.0.0.1");
  }

  void publish(Session session) throws FenceException {
    for (String entry : entries) {
      Ports ports = parse(entry);
      int port = session.publish(ports.host(), ports.inside()).getPort();
      Messages.print("port " + ports.inside() + " is published at localhost:" + port);
    }
  }

  /** Runs the command that the session was opened for, and closes the session. */
  Outcome run(Session session, Command command) throws FenceException, InterruptedException {
    try (session) {
      publish(session);
      // The session has the variables and the arguments as the parts have left them.
      return session.run(command.withoutEnv(name -> true).withArgv(session.plan().command()));
    } finally {
      session.notices().forEach(notice -> Messages.print(notice.toString()));
    }
  }
}
