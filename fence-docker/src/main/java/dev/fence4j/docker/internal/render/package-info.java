/** Turns one launch's policy into the container's mounts and command line. */
@NullMarked
package dev.fence4j.docker.internal.render;

import org.jspecify.annotations.NullMarked;
