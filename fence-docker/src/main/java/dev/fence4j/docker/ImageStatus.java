package dev.fence4j.docker;

import java.time.Instant;
import java.util.Optional;

/** The state of a host's {@link Images} at one moment. Immutable. */
public final class ImageStatus {
  private final String tag;
  private final Optional<String> builtTag;
  private final Optional<Instant> lastBuilt;
  private final boolean edited;

  ImageStatus(String tag, Optional<String> builtTag, Optional<Instant> lastBuilt, boolean edited) {
    this.tag = tag;
    this.builtTag = builtTag;
    this.lastBuilt = lastBuilt;
    this.edited = edited;
  }

  /** The tag that the Dockerfile's content gives. */
  public String tag() {
    return tag;
  }

  /** The image that a launch would run; empty until one is built, or once it has been removed. */
  public Optional<String> builtTag() {
    return builtTag;
  }

  /** When the engine made that image. */
  public Optional<Instant> lastBuilt() {
    return lastBuilt;
  }

  /** Whether the Dockerfile has changed since that image was built. */
  public boolean stale() {
    return builtTag.isPresent() && !builtTag.get().equals(tag);
  }

  /** Whether the user has changed the Dockerfile from the default that it came from. */
  public boolean edited() {
    return edited;
  }

  @Override
  public String toString() {
    String state = lastBuilt.map(time -> stale() ? "stale" : "built " + time).orElse("not built");
    return tag + ": " + state + (edited ? ", edited" : "");
  }
}
