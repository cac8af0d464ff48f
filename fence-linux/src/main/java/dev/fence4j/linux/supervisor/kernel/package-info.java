/** The supervisor's access to the kernel: trapped calls, its own system calls, and /proc. */
@NullMarked
package dev.fence4j.linux.supervisor.kernel;

import org.jspecify.annotations.NullMarked;
