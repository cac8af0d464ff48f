/** Collects a launch's refusals and accesses, also from the child's untrusted output. */
@NullMarked
package dev.fence4j.internal.events;

import org.jspecify.annotations.NullMarked;
