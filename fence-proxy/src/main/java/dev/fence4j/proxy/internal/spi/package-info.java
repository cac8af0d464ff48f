/** What {@code fence-tls} gives the proxy. */
@NullMarked
package dev.fence4j.proxy.internal.spi;

import org.jspecify.annotations.NullMarked;
