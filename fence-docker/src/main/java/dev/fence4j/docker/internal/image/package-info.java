/** Keeps the Dockerfile and the record of its image, and builds images. */
@NullMarked
package dev.fence4j.docker.internal.image;

import org.jspecify.annotations.NullMarked;
