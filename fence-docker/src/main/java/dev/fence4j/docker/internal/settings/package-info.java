/** The validated settings of a {@code Docker} backend. */
@NullMarked
package dev.fence4j.docker.internal.settings;

import org.jspecify.annotations.NullMarked;
