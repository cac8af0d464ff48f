/** The kernel's numbers, and seccomp programs. Not exported. */
@NullMarked
package dev.fence4j.linux.kernel;

import org.jspecify.annotations.NullMarked;
