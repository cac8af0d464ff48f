/** A sandboxed shell and file tools for a model. */
@NullMarked
package dev.fence4j.tool;

import org.jspecify.annotations.NullMarked;
