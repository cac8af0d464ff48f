/** Explains refusals: their causes, and the narrowest safe way to allow each. */
@NullMarked
package dev.fence4j.internal.advice;

import org.jspecify.annotations.NullMarked;
