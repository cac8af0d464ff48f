/** The backend {@code docker}. Start at {@link dev.fence4j.docker.Docker}. */
@NullMarked
package dev.fence4j.docker;

import org.jspecify.annotations.NullMarked;
