/** Carries the launcher and writes its instructions. Internal to Fence's own backends. */
@NullMarked
package dev.fence4j.launcher;

import org.jspecify.annotations.NullMarked;
