/**
 * Facts about this machine: real paths, mounts and credential stores. Shared with the other modules
 * of Fence.
 */
@NullMarked
package dev.fence4j.internal.host;

import org.jspecify.annotations.NullMarked;
