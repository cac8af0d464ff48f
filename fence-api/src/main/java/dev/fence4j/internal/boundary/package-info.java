/** Prepares a boundary, starts commands in it and cleans it up. */
@NullMarked
package dev.fence4j.internal.boundary;

import org.jspecify.annotations.NullMarked;
