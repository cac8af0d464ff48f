/** Spells a {@code docker run}, and checks what the engine and its containers can do. */
@NullMarked
package dev.fence4j.docker.internal.container;

import org.jspecify.annotations.NullMarked;
