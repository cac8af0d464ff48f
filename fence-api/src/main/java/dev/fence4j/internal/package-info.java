/** Helpers that the other packages share. Not exported. */
@NullMarked
package dev.fence4j.internal;

import org.jspecify.annotations.NullMarked;
