/** Runs {@code ssh} through a proxy. */
@NullMarked
package dev.fence4j.proxy.internal.ssh;

import org.jspecify.annotations.NullMarked;
