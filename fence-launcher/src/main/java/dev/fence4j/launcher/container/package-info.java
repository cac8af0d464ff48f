/** What the backends that run a command in an image have in common. */
@NullMarked
package dev.fence4j.launcher.container;

import org.jspecify.annotations.NullMarked;
