/**
 * What a backend or a proxy implements, and what the core gives it.
 *
 * <p>Providers implement {@code Fence} and {@code Egress}. The other interfaces are implemented by
 * the core alone and may gain methods.
 */
@NullMarked
package dev.fence4j.spi;

import org.jspecify.annotations.NullMarked;
