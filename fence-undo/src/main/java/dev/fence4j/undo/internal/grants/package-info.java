/** Chooses the paths of which a launch gets checkpoints. */
@NullMarked
package dev.fence4j.undo.internal.grants;

import org.jspecify.annotations.NullMarked;
