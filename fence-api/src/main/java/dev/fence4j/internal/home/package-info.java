/** Finds the tools that are installed in a person's home, and what they need to run. */
@NullMarked
package dev.fence4j.internal.home;

import org.jspecify.annotations.NullMarked;
