/** What Fence's own proxy and backends implement beyond the public SPI. Shared with them. */
@NullMarked
package dev.fence4j.internal.spi;

import org.jspecify.annotations.NullMarked;
