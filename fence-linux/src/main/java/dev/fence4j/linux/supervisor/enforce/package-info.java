/**
 * Decides trapped calls, and makes the allowed ones for the child where that is needed. It makes no
 * event. It returns a verdict, and answers a call itself only to hand over a descriptor, which the
 * kernel does in one step with the answer.
 */
@NullMarked
package dev.fence4j.linux.supervisor.enforce;

import org.jspecify.annotations.NullMarked;
