/** Compares two checkpoints. */
@NullMarked
package dev.fence4j.undo.internal.diff;

import org.jspecify.annotations.NullMarked;
