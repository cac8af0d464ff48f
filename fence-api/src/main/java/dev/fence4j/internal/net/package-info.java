/** Host names, ports and host lists. Shared with the other modules of Fence. */
@NullMarked
package dev.fence4j.internal.net;

import org.jspecify.annotations.NullMarked;
