/** The kernel's numbers, and seccomp programs. */
@NullMarked
package dev.fence4j.launcher.kernel;

import org.jspecify.annotations.NullMarked;
