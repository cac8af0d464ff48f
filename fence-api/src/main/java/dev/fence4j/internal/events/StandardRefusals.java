package dev.fence4j.internal.events;

import dev.fence4j.Event;
import dev.fence4j.FenceException;
import dev.fence4j.internal.events.ToolErrorParser.ToolError;
import dev.fence4j.internal.host.RealPaths;
import dev.fence4j.internal.net.Endpoint;
import dev.fence4j.internal.net.HostRules;
import dev.fence4j.spi.Access;
import dev.fence4j.spi.FileRules;
import dev.fence4j.spi.WrapRequest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;

/** Turns the tool errors that a launch's policy explains into events, and drops the others. */
public final class StandardRefusals {
  private static final int HTTPS = 443;

  private final WrapRequest launch;
  private final HostRules hosts;
  private final boolean watched;
  private final RealPaths paths = new RealPaths();

  private StandardRefusals(WrapRequest launch, HostRules hosts, boolean watched) {
    this.watched = watched;
    this.launch = launch;
    this.hosts = hosts;
  }

  /**
   * {@code watched} says whether the kernel reports refused files, under their whole paths. It may
   * wait, so it is asked only if the text has an error.
   */
  public static List<Event> in(
      String text, WrapRequest launch, HostRules hosts, BooleanSupplier watched) {
    List<ToolError> errors = ToolErrorParser.in(text);
    if (errors.isEmpty()) {
      return List.of();
    }
    StandardRefusals filter = new StandardRefusals(launch, hosts, watched.getAsBoolean());
    List<Event> events = new ArrayList<>();
    for (ToolError error : new LinkedHashSet<>(errors)) {
      try {
        boolean network = error.kind() == ToolError.Kind.NETWORK;
        (network ? filter.host(error) : filter.file(error)).ifPresent(events::add);
      } catch (FenceException | IllegalArgumentException notAPathOrHost) {
        // The line only looked like an error.
      }
    }
    return events;
  }

  private Optional<Event> file(ToolError error) throws FenceException {
    Optional<Event> found = oneFile(error);
    ToolError source = error.source();
    return found.isPresent() || source == null ? found : oneFile(source);
  }

  private Optional<Event> oneFile(ToolError error) throws FenceException {
    Path named = Path.of(error.target());
    if (!named.isAbsolute()) {
      Optional<Path> start = watched ? Optional.empty() : WorkingFolder.of(launch);
      if (start.isEmpty()) {
        // No other cause is likely for this error, though its path is unknown.
        boolean refused = !watched && error.kind() == ToolError.Kind.READ_ONLY;
        return refused ? event(Event.WRITE, Event.UNNAMED, error) : Optional.empty();
      }
      named = start.get().resolve(named);
      // The name was meant from some other folder.
      if (!Files.exists(named.resolveSibling("."))) {
        return Optional.empty();
      }
    }
    // The host's /proc and /dev say nothing about the child's.
    if (named.startsWith("/proc") || named.startsWith("/dev")) {
      return Optional.empty();
    }
    Path folder = named.getParent();
    Path path =
        error.ofName() && folder != null && Files.isSymbolicLink(named)
            ? paths.resolve(folder).real().resolve(named.getFileName())
            : paths.resolve(named).real();
    return operation(error, path).flatMap(operation -> event(operation, path, error));
  }

  /** The operation that the fence refused, if the policy explains this error. */
  private Optional<String> operation(ToolError error, Path path) {
    FileRules files = launch.files();
    Access access = files.access(path);
    boolean closed = access != Access.WRITE;
    // A relative name may be meant from another folder, where it really is missing.
    boolean absolute = error.target().startsWith("/");
    return switch (error.kind()) {
      case READ_ONLY, WRITE -> when(closed || files.pins().contains(path), Event.WRITE);
      case READ -> when(access == Access.NONE, Event.READ);
      case DENIED ->
          when(access == Access.NONE, Event.READ)
              .or(() -> when(closed && !isUnreadable(path), Event.WRITE));
      case IS_FOLDER -> when(isPlaceholder(path), Event.WRITE);
      case NOT_FOUND -> when(closed && absolute && Files.exists(path), Event.READ);
      case FOLDER_NOT_FOUND ->
          when(closed && absolute && Files.isDirectory(path.resolveSibling(".")), Event.WRITE);
      case NETWORK -> Optional.empty();
    };
  }

  private static Optional<String> when(boolean refused, String operation) {
    return refused ? Optional.of(operation) : Optional.empty();
  }

  /** If the host cannot read it either, the file's own mode explains the error. */
  private static boolean isUnreadable(Path path) {
    return !Files.isReadable(path) && !Files.notExists(path);
  }

  private boolean isPlaceholder(Path path) {
    return launch.files().regions().stream()
        .anyMatch(region -> region.needsPlaceholder() && region.path().equals(path));
  }

  private Optional<Event> host(ToolError error) {
    Endpoint endpoint = Endpoint.parse(error.target(), HTTPS);
    boolean hasPort = error.target().contains(":");
    boolean refused =
        !launch.openNetwork()
            && !hosts.allows(endpoint)
            && (!endpoint.isLoopback() || (hasPort && hostListensOn(endpoint.port())));
    return refused
        ? event(Event.CONNECT, hasPort ? endpoint : endpoint.host(), error)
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

  private static Optional<Event> event(String operation, Object target, ToolError error) {
    Event.Builder event = Event.builder(operation, target.toString(), Event.Source.OUTPUT);
    String program = error.program();
    return Optional.of((program == null ? event : event.program(program)).build());
  }
}
