/** A launch's mounts and stand-in files, as values that any backend can render. */
@NullMarked
package dev.fence4j.launcher.plan;

import org.jspecify.annotations.NullMarked;
