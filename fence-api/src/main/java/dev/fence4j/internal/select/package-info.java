/** Finds backends, proves them with a trial, and chooses one for each launch. */
@NullMarked
package dev.fence4j.internal.select;

import org.jspecify.annotations.NullMarked;
