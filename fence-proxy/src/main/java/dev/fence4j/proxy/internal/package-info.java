/** The provider that a sandbox finds by itself. */
@NullMarked
package dev.fence4j.proxy.internal;

import org.jspecify.annotations.NullMarked;
