/** The default backends on Linux. A host names them only to change their options. */
@NullMarked
package dev.fence4j.linux;

import org.jspecify.annotations.NullMarked;
