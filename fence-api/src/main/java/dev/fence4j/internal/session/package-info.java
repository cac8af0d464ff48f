/** Keeps one boundary for many commands, with its published ports and live host rules. */
@NullMarked
package dev.fence4j.internal.session;

import org.jspecify.annotations.NullMarked;
