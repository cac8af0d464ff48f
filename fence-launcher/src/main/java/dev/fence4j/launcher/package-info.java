/** Installs the launcher on the host. This module is internal to Fence's own backends. */
@NullMarked
package dev.fence4j.launcher;

import org.jspecify.annotations.NullMarked;
