package dev.fence4j.internal.events;

import org.jspecify.annotations.Nullable;

/**
 * An error that a tool printed. The policy may or may not have caused it.
 *
 * @param target a path, which may be relative, or a host with an optional port
 */
public record ToolError(Kind kind, String target, @Nullable String program) {
  /** What the error's wording shows. */
  public enum Kind {
    /** A write met a read-only mount. */
    READ_ONLY,
    /** A write failed in a way that may or may not be the fence. */
    WRITE,
    /** A read was denied. */
    READ,
    /** A file was not found, as happens where a mount hides it. */
    NOT_FOUND,
    /** The folder for a new file was not found. */
    FOLDER_NOT_FOUND,
    /** Access was denied, and the wording does not say which. */
    DENIED,
    /** A file was expected and a folder found, as at a placeholder. */
    IS_FOLDER,
    /** A host could not be resolved or reached. */
    NETWORK
  }
}
