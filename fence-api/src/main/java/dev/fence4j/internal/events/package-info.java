/**
 * Collects a launch's refusals and accesses, and reads them out of the child's untrusted output.
 */
@NullMarked
package dev.fence4j.internal.events;

import org.jspecify.annotations.NullMarked;
