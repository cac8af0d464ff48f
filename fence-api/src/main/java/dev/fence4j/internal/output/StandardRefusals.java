package dev.fence4j.internal.output;

import dev.fence4j.Event;
import dev.fence4j.FenceException;
import dev.fence4j.internal.files.RealPaths;
import dev.fence4j.spi.Access;
import dev.fence4j.spi.Endpoint;
import dev.fence4j.spi.FileRules;
import dev.fence4j.spi.HostRules;
import dev.fence4j.spi.WrapRequest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;

/** Keeps the complaints that a launch's policy accounts for: the rest are ordinary errors. */
public final class StandardRefusals {
  private static final int HTTPS = 443;

  private final WrapRequest launch;
  private final HostRules hosts;
  private final RealPaths paths = new RealPaths();

  private StandardRefusals(WrapRequest launch, HostRules hosts) {
    this.launch = launch;
    this.hosts = hosts;
  }

  public static List<Event> in(String text, WrapRequest launch, HostRules hosts) {
    StandardRefusals judge = new StandardRefusals(launch, hosts);
    List<Event> events = new ArrayList<>();
    for (Complaint complaint : new LinkedHashSet<>(Complaints.in(text))) {
      try {
        boolean network = complaint.kind() == Complaint.Kind.NETWORK;
        (network ? judge.host(complaint) : judge.file(complaint)).ifPresent(events::add);
      } catch (FenceException | IllegalArgumentException notAPathOrHost) {
        // The line only looked like an error.
      }
    }
    return events;
  }

  private Optional<Event> file(Complaint complaint) throws FenceException {
    FileRules files = launch.files();
    Path path = paths.resolve(launch.directory().resolve(complaint.target())).real();
    Access access = files.access(path);
    if (access == Access.WRITE) {
      return switch (complaint.kind()) {
        case WRITE, READ_ONLY ->
            files.pins().contains(path) ? event(Event.WRITE, path, complaint) : Optional.empty();
        default -> Optional.empty();
      };
    }
    return switch (complaint.kind()) {
      case DENIED ->
          event(access == Access.NONE ? Event.READ : Event.WRITE, path, complaint)
              .filter(event -> access == Access.NONE || !isUnreadable(path));
      case IS_FOLDER ->
          isPlaceholder(path) ? event(Event.WRITE, path, complaint) : Optional.empty();
      default -> event(Event.WRITE, path, complaint);
    };
  }

  /** If the host cannot read it either, the file's own mode explains the error. */
  private static boolean isUnreadable(Path path) {
    return !Files.isReadable(path) && !Files.notExists(path);
  }

  private boolean isPlaceholder(Path path) {
    return launch.files().regions().stream()
        .anyMatch(region -> region.needsPlaceholder() && region.path().equals(path));
  }

  private Optional<Event> host(Complaint complaint) {
    Endpoint endpoint = Endpoint.parse(complaint.target(), HTTPS);
    boolean hasPort = complaint.target().contains(":");
    boolean refused =
        !launch.openNetwork()
            && !hosts.allows(endpoint)
            && (!endpoint.isLoopback() || (hasPort && hostListensOn(endpoint.port())));
    return refused
        ? event(Event.CONNECT, hasPort ? endpoint : endpoint.host(), complaint)
        : Optional.empty();
  }

  /** Tells a closed port of the host from a server of the child's that is not up yet. */
  private static boolean hostListensOn(int port) {
    String listening = String.format(Locale.ROOT, ".*:%04X 0++:0000 0A .*", port);
    for (String table : List.of("/proc/net/tcp", "/proc/net/tcp6")) {
      try (Stream<String> sockets = Files.lines(Path.of(table))) {
        if (sockets.anyMatch(socket -> socket.matches(listening))) {
          return true;
        }
      } catch (IOException noSuchTable) {
        // Without evidence, no refusal is claimed.
      }
    }
    return false;
  }

  private static Optional<Event> event(String operation, Object target, Complaint complaint) {
    Event.Builder event = Event.builder(operation, target.toString(), Event.Source.OUTPUT);
    String program = complaint.program();
    return Optional.of((program == null ? event : event.program(program)).build());
  }
}
