/** The command line behind {@code examples/fence}. */
@NullMarked
package dev.fence4j.examples.runner;

import org.jspecify.annotations.NullMarked;
