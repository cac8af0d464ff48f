/** What changed in a folder, and putting it back. Start at {@link dev.fence4j.undo.Checkpoint}. */
@NullMarked
package dev.fence4j.undo;

import org.jspecify.annotations.NullMarked;
