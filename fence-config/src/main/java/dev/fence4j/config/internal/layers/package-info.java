/** Finds and protects the machine's and projects' files, and tracks the launches under them. */
@NullMarked
package dev.fence4j.config.internal.layers;

import org.jspecify.annotations.NullMarked;
