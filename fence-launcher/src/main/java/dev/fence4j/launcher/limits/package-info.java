/** Finds what can keep limits on this machine, and renders a policy's limits for the launcher. */
@NullMarked
package dev.fence4j.launcher.limits;

import org.jspecify.annotations.NullMarked;
