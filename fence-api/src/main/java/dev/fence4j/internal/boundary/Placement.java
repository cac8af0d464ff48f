package dev.fence4j.internal.boundary;

import dev.fence4j.internal.host.ExtendedRequest.Purpose;
import dev.fence4j.internal.net.LiveHosts;
import dev.fence4j.spi.Wrapping.CommandServer;
import java.nio.file.Path;
import java.util.Optional;

/**
 * Where in a boundary a command is rendered.
 *
 * @param folder is for the command's generated files, and gives it its id
 * @param joined the session's server, if that is to start the command
 */
record Placement(
    Purpose purpose,
    Path folder,
    LiveHosts hosts,
    Optional<ProxyRouting> routing,
    Optional<CommandServer> joined) {}
