/** The allow-list proxy. Start at {@link dev.fence4j.proxy.AllowListProxy}. */
@NullMarked
package dev.fence4j.proxy;

import org.jspecify.annotations.NullMarked;
