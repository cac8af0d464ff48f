/**
 * What a backend or a proxy implements, and what the core gives it.
 *
 * <p>Providers implement {@code Fence}, {@code Companion}, {@code Egress} with its {@code Session},
 * and {@code Resolver}. The core implements the other interfaces. Any method that a later release
 * adds has a default.
 */
@NullMarked
package dev.fence4j.spi;

import org.jspecify.annotations.NullMarked;
