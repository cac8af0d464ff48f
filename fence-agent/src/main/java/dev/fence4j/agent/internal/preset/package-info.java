/** Reads preset files, and sets up a coding agent from one. */
@NullMarked
package dev.fence4j.agent.internal.preset;

import org.jspecify.annotations.NullMarked;
