/** Fence's tools for Spring AI. */
@NullMarked
package dev.fence4j.springai;

import org.jspecify.annotations.NullMarked;
