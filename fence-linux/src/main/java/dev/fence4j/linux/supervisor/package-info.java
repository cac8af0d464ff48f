/**
 * Answers the system calls that a launch's seccomp program traps. This package receives each call,
 * asks {@code enforce} for a verdict, and tells {@code report}.
 *
 * <p>Two rules hold throughout. First, a call is let through only if the kernel itself confines it,
 * or if the verdict depends on registers alone. Otherwise the supervisor makes the call, with what
 * it has copied and opened. Second, a path is a {@code String} with one byte in each character,
 * since a file's name need not be text.
 */
@NullMarked
package dev.fence4j.linux.supervisor;

import org.jspecify.annotations.NullMarked;
