/** Serves clients: reads HTTP or SOCKS5, connects to what the rules allow, and relays. */
@NullMarked
package dev.fence4j.proxy.internal.io;

import org.jspecify.annotations.NullMarked;
