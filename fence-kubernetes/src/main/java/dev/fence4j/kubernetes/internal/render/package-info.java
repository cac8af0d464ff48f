/** Turns a launch into a manifest and the scripts for the launcher. */
@NullMarked
package dev.fence4j.kubernetes.internal.render;

import org.jspecify.annotations.NullMarked;
