/** The command line behind {@code examples/fence}: a thin layer over the public API. */
@NullMarked
package dev.fence4j.examples.runner;

import org.jspecify.annotations.NullMarked;
