/**
 * A launch's file rules as the broker's table and as Landlock rules. Nothing here has a side
 * effect.
 */
@NullMarked
package dev.fence4j.linux.files;

import org.jspecify.annotations.NullMarked;
