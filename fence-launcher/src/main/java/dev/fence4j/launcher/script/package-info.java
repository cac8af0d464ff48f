/** Writes the launcher's script, whose language script.c describes. */
@NullMarked
package dev.fence4j.launcher.script;

import org.jspecify.annotations.NullMarked;
