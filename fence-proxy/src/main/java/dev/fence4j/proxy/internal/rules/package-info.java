/**
 * Decides which hosts, addresses and clients are allowed, and which upstream to use. It uses no
 * Netty.
 */
@NullMarked
package dev.fence4j.proxy.internal.rules;

import org.jspecify.annotations.NullMarked;
