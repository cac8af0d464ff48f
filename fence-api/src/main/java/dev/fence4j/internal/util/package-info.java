/** Small helpers that know nothing of Fence. Shared with its other modules. */
@NullMarked
package dev.fence4j.internal.util;

import org.jspecify.annotations.NullMarked;
