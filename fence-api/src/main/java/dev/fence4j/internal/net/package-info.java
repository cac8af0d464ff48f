/**
 * Host names, ports, host lists, keys and request rules. Shared with the other modules of Fence.
 */
@NullMarked
package dev.fence4j.internal.net;

import org.jspecify.annotations.NullMarked;
