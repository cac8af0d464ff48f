package dev.fence4j.tool;

import static java.util.Objects.requireNonNull;

import dev.fence4j.Command;
import dev.fence4j.FenceException;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import dev.fence4j.Session;
import dev.fence4j.agent.Part;
import dev.fence4j.agent.Run;
import dev.fence4j.agent.Toolchain;
import dev.fence4j.internal.util.Log;
import dev.fence4j.tool.internal.CallCheckpoints;
import dev.fence4j.tool.internal.ConversationState;
import dev.fence4j.tool.internal.Conversations;
import dev.fence4j.tool.internal.ToolSettings;
import dev.fence4j.undo.Checkpoints;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletionStage;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A shell and file tools for a model, inside a {@link Session}. Thread-safe.
 *
 * <pre>{@code
 * try (AgentTools tools = AgentTools.open(Policy.builder().workspace(project).build())) {
 *   ToolResult result = tools.call("shell", "{\"command\": \"make test\"}");
 * }
 * }</pre>
 *
 * <p>By default the policy gets a private home, and the toolchains that the project turns out to
 * need. No host is allowed that the policy does not name. A call never throws: each failure is a
 * result that the model can act on.
 */
public final class AgentTools implements AutoCloseable {
  /** The key of the only conversation. */
  private static final String ONLY = "";

  private final Sandbox sandbox;
  private final boolean ownsSandbox;
  private final Optional<Conversation> only;
  private final Function<String, Conversation> byId;
  private final ToolSettings settings;
  private final Conversations conversations;

  private AgentTools(Builder builder) throws FenceException {
    only = builder.only;
    byId = builder.byId;
    settings = builder.settings();
    ownsSandbox = builder.sandbox == null;
    sandbox = builder.sandbox == null ? Sandbox.open() : builder.sandbox;
    conversations =
        new Conversations(
            id ->
                new ConversationState(
                    sandbox,
                    Optional.of(id).filter(any -> only.isEmpty()),
                    () -> byId.apply(id),
                    settings),
            builder.idleTimeout);
  }

  /**
   * Tools for one conversation, with the defaults. See {@link Conversation#of(Policy)} for its
   * folder.
   */
  public static AgentTools open(Policy policy) throws FenceException {
    return builder(policy).build();
  }

  /** Starts from what {@link #open} does. */
  public static Builder builder(Policy policy) {
    return builder(Conversation.of(policy));
  }

  /** For one conversation. Any id that a call has is ignored. */
  public static Builder builder(Conversation conversation) {
    return new Builder(Optional.of(conversation), id -> conversation);
  }

  /**
   * For many conversations, each with a session of its own, which its first call opens. A call with
   * no id is refused.
   *
   * @param byId is asked each time that a session is opened or its tools are described. An id may
   *     come from a user, so check it before you make a path of it
   */
  public static Builder perConversation(Function<String, Conversation> byId) {
    return new Builder(Optional.empty(), requireNonNull(byId)).idleTimeout(Duration.ofMinutes(30));
  }

  /** The five tools. With many conversations, the sandbox is described only in general terms. */
  public List<ToolDefinition> definitions() {
    return Descriptions.of(only, settings);
  }

  /** As {@link #definitions()}, with what this conversation's policy allows. */
  public List<ToolDefinition> definitions(@Nullable String conversation) {
    try {
      return Descriptions.of(keyOf(conversation).map(byId), settings);
    } catch (RuntimeException refusedByTheHost) {
      // The conversation's first call reports the failure, so general terms will do.
      return definitions();
    }
  }

  private Optional<String> keyOf(@Nullable String conversation) {
    return only.isPresent()
        ? Optional.of(ONLY)
        : Optional.ofNullable(conversation).filter(id -> !id.isBlank());
  }

  /** As {@link #call(String, String, String)}, with no id. */
  public ToolResult call(String tool, @Nullable String arguments) {
    return call(null, tool, arguments);
  }

  /**
   * Carries out a model's call, after those of its conversation that came before it. An interrupt
   * stops the command, and the thread's flag stays set.
   *
   * @param arguments a JSON object. Keys that the tool does not have are ignored
   */
  public ToolResult call(@Nullable String conversation, String tool, @Nullable String arguments) {
    Optional<String> key = keyOf(conversation);
    if (key.isEmpty()) {
      Log.warn(
          "A tool call had no conversation's id, and was refused. Pass one with each request.");
      return ToolResult.of(
          "Error: Nothing ran, because the host application gave no conversation id. Tell the"
              + " user.",
          true);
    }
    return conversations
        .use(
            key.get(),
            state -> state.call(String.valueOf(tool), Objects.requireNonNullElse(arguments, "")))
        .orElse(ToolResult.of("Error: The tools have been closed.", true));
  }

  /**
   * The conversation's session, which is opened if it is not: to publish a port, change the hosts
   * or listen. It is replaced when it has ended, so do not keep it.
   *
   * @throws IllegalArgumentException if there are many conversations and no id is given
   */
  public Session session(@Nullable String conversation) throws FenceException {
    String key =
        keyOf(conversation)
            .orElseThrow(() -> new IllegalArgumentException("Give the conversation's id"));
    return conversations
        .use(key, ConversationState::open)
        .orElseThrow(() -> new IllegalStateException("The tools are closed"));
  }

  /** As {@link #session(String)}, for the only conversation. */
  public Session session() throws FenceException {
    return session(null);
  }

  /** Ends a conversation's session and jobs. A later call with that id starts anew. */
  public void close(String conversation) {
    keyOf(conversation).ifPresent(conversations::close);
  }

  /** Ends every session, and closes the sandbox unless the host supplied it. */
  @Override
  public void close() {
    conversations.close();
    if (ownsSandbox) {
      sandbox.close();
    }
  }

  /** Makes the parts of one session, such as a lane or a preset. */
  @FunctionalInterface
  public interface Parts {
    /** Called for each session, with the run that it belongs to. */
    List<Part> of(Run run) throws FenceException;
  }

  /**
   * Builds {@link AgentTools}. Not thread-safe. A malformed value throws {@link
   * IllegalArgumentException}.
   */
  public static final class Builder {
    private static final int LEAST_OUTPUT = 300;
    private static final int MOST_OUTPUT = 16 << 20;
    private static final Duration LONGEST = Duration.ofDays(365);

    private final Optional<Conversation> only;
    private final Function<String, Conversation> byId;
    private @Nullable Sandbox sandbox;
    private boolean privateHome = true;
    private boolean defaultLimits = true;
    private List<Toolchain> toolchains = Toolchain.all();
    private Parts parts = run -> List.of();
    private Command defaults = Command.of("/bin/sh");
    private Duration defaultTimeout = Duration.ofMinutes(2);
    private Duration maxTimeout = Duration.ofMinutes(30);
    private int outputLimit = 16_000;
    private Optional<Duration> idleTimeout = Optional.empty();
    private Optional<Function<AccessRequest, CompletionStage<Boolean>>> approver = Optional.empty();
    private Optional<Consumer<ListeningPort>> portListener = Optional.empty();
    private Optional<CallCheckpoints.Settings> checkpoints = Optional.empty();

    private Builder(Optional<Conversation> only, Function<String, Conversation> byId) {
      this.only = only;
      this.byId = byId;
    }

    /** Uses the host's sandbox, with its backend and listener. The host closes it. */
    public Builder sandbox(Sandbox sandbox) {
      this.sandbox = requireNonNull(sandbox);
      return this;
    }

    /** Adds no private home, so the model can read all of the user's but its credential stores. */
    public Builder useRealHome() {
      privateHome = false;
      return this;
    }

    /**
     * Adds no limits to the policy's own. By default, where the backend can keep them, a session
     * may use three quarters of the machine's memory and 4,096 processes and threads.
     */
    public Builder withoutDefaultLimits() {
      defaultLimits = false;
      return this;
    }

    /**
     * The toolchains that may be set up when they are needed: all unless set. Each lets the model
     * read the user's caches for it.
     */
    public Builder toolchains(List<Toolchain> toolchains) {
      this.toolchains = List.copyOf(toolchains);
      return this;
    }

    /**
     * Adds parts to each session. A toolchain that is named here also gets its registry's hosts.
     */
    public Builder parts(Parts parts) {
      this.parts = requireNonNull(parts);
      return this;
    }

    /** Sets a variable for every command. The model can read it. */
    public Builder env(String name, String value) {
      defaults = defaults.withEnv(name, value);
      return this;
    }

    /**
     * How long a command runs if the model gives no timeout, and the longest that it may give: 2
     * and 30 minutes unless set.
     */
    public Builder timeouts(Duration usual, Duration longest) {
      if (checked(usual).compareTo(checked(longest)) > 0) {
        throw new IllegalArgumentException(
            "Invalid timeouts: " + usual + " must not be above " + longest);
      }
      defaultTimeout = usual;
      maxTimeout = longest;
      return this;
    }

    /**
     * The most characters of a command's output, and bytes of a file, in one result: 16,000 unless
     * set.
     */
    public Builder outputLimit(int characters) {
      if (characters < LEAST_OUTPUT || characters > MOST_OUTPUT) {
        throw new IllegalArgumentException(
            "Invalid limit " + characters + ": give " + LEAST_OUTPUT + " to " + MOST_OUTPUT);
      }
      outputLimit = characters;
      return this;
    }

    /**
     * Closes a session, with its jobs, when its conversation has made no call for this long. With
     * many conversations it is 30 minutes unless set; with one, never.
     */
    public Builder idleTimeout(Duration idle) {
      idleTimeout = Optional.of(checked(idle));
      return this;
    }

    private static Duration checked(Duration time) {
      if (time.isNegative() || time.isZero() || time.compareTo(LONGEST) > 0) {
        throw new IllegalArgumentException(
            "Invalid time " + time + ": it must be above zero and at most a year");
      }
      return time;
    }

    /**
     * Asks a person about what the policy does not allow, once for each host or folder. A host is
     * asked about while the command waits. A folder is asked about when a command has failed for
     * lack of it, and a yes starts the session afresh. Anything but {@code true} refuses.
     */
    public Builder askBeforeRefusing(Function<AccessRequest, CompletionStage<Boolean>> approver) {
      this.approver = Optional.of(approver);
      return this;
    }

    /**
     * Hears, on a thread of Fence's, when a job begins to listen on a port. Only the backends on
     * Linux can tell.
     */
    public Builder onListening(Consumer<ListeningPort> listener) {
      portListener = Optional.of(listener);
      return this;
    }

    /**
     * Takes a checkpoint of the policy's workspaces and write grants before each call that can
     * write. If that fails, the call is refused. Before the call returns, the listener hears of
     * each folder in which something changed.
     */
    public Builder checkpoints(Checkpoints store, Consumer<CallChanges> listener) {
      checkpoints =
          Optional.of(
              new CallCheckpoints.Settings(requireNonNull(store), requireNonNull(listener)));
      return this;
    }

    private ToolSettings settings() {
      return new ToolSettings(
          privateHome,
          defaultLimits,
          toolchains,
          parts::of,
          defaults,
          defaultTimeout,
          maxTimeout,
          outputLimit,
          approver,
          portListener,
          checkpoints);
    }

    /**
     * Builds the tools. For one conversation it also opens the session.
     *
     * @throws FenceException if that is refused
     */
    public AgentTools build() throws FenceException {
      AgentTools tools = new AgentTools(this);
      try {
        if (only.isPresent()) {
          tools.session();
        }
        return tools;
      } catch (FenceException | RuntimeException e) {
        tools.close();
        throw e;
      }
    }
  }
}
