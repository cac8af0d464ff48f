package dev.fence4j.tool;

import static java.util.Objects.requireNonNull;

import dev.fence4j.FenceException;
import dev.fence4j.Session;
import java.net.InetSocketAddress;
import java.util.Optional;

/** A port on which a model's job has begun to listen. */
public final class ListeningPort {
  private final Optional<String> conversation;
  private final String job;
  private final int port;
  private final Session session;

  private ListeningPort(Optional<String> conversation, String job, int port, Session session) {
    this.conversation = conversation;
    this.job = job;
    this.port = port;
    this.session = session;
  }

  /** For a host's own tests; the tools make these themselves. */
  public static ListeningPort of(
      Optional<String> conversation, String job, int port, Session session) {
    return new ListeningPort(
        requireNonNull(conversation), requireNonNull(job), port, requireNonNull(session));
  }

  /** Empty where there is only one. */
  public Optional<String> conversation() {
    return conversation;
  }

  /** The job's id, as the model knows it. */
  public String job() {
    return job;
  }

  /** The port inside the session. */
  public int port() {
    return port;
  }

  /** As {@link Session#publish(int)}. It lasts as long as the conversation's session. */
  public InetSocketAddress publish() throws FenceException {
    return session.publish(port);
  }

  /** As {@link Session#publish(int, int)}. */
  public InetSocketAddress publish(int hostPort) throws FenceException {
    return session.publish(hostPort, port);
  }

  @Override
  public String toString() {
    return "job " + job + " listens on port " + port;
  }
}
