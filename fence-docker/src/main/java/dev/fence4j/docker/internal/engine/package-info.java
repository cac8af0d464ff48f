/** Runs the {@code docker} client, explains its failures, and removes containers. */
@NullMarked
package dev.fence4j.docker.internal.engine;

import org.jspecify.annotations.NullMarked;
