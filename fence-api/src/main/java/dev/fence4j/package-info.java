/**
 * What a host application uses. Start at {@code Sandbox} and {@code Policy}.
 *
 * <p>A later release may add constants to any enum of Fence's, so give a {@code switch} a default.
 */
@NullMarked
package dev.fence4j;

import org.jspecify.annotations.NullMarked;
