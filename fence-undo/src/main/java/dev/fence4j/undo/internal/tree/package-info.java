/** The values that describe a folder's entries. */
@NullMarked
package dev.fence4j.undo.internal.tree;

import org.jspecify.annotations.NullMarked;
