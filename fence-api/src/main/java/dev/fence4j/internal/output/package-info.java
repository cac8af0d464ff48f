/** Reads refusals out of what a child prints. All of it is untrusted text. */
@NullMarked
package dev.fence4j.internal.output;

import org.jspecify.annotations.NullMarked;
