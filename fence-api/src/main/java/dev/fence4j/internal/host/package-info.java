/**
 * Facts about this machine, such as real paths, mounts, credential stores and git's files, and the
 * parts of a resolved policy that Fence's own backends read. Shared between modules.
 */
@NullMarked
package dev.fence4j.internal.host;

import org.jspecify.annotations.NullMarked;
