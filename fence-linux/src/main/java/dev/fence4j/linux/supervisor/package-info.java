/**
 * Answers the system calls that a launch's seccomp program traps. Not exported.
 *
 * <p>Two rules hold throughout. A call is let through only where the kernel itself confines it, or
 * where the verdict rests on registers alone; otherwise the supervisor makes the call, on what it
 * has copied and opened. And a path is a {@code String} of bytes, one to a character, since a
 * file's name need not be text.
 */
@NullMarked
package dev.fence4j.linux.supervisor;

import org.jspecify.annotations.NullMarked;
