/** A backend as a third party would write it. */
@NullMarked
package dev.fence4j.examples.backend;

import org.jspecify.annotations.NullMarked;
