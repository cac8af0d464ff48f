/** Reads and writes the folder that a launch can change. */
@NullMarked
package dev.fence4j.undo.internal.folder;

import org.jspecify.annotations.NullMarked;
