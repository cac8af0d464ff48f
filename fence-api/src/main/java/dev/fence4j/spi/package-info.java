/**
 * What a backend implements, and what the core gives it.
 *
 * <p>Providers implement {@code Fence}, {@code Companion} and {@code Resolver}. The core implements
 * the other interfaces, and later releases may add methods to those.
 */
@NullMarked
package dev.fence4j.spi;

import org.jspecify.annotations.NullMarked;
