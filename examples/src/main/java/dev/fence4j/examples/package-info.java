/** Short programs that show the library in use. */
@NullMarked
package dev.fence4j.examples;

import org.jspecify.annotations.NullMarked;
