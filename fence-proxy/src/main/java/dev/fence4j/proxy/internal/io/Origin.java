package dev.fence4j.proxy.internal.io;

import dev.fence4j.internal.net.Endpoint;
import dev.fence4j.proxy.internal.rules.Ruling;
import dev.fence4j.proxy.internal.rules.Upstream;
import org.jspecify.annotations.Nullable;

/**
 * A connection that was approved and made.
 *
 * @param upstream the company's proxy, if that is what {@code wire} leads to
 */
record Origin(Wire wire, Endpoint target, Ruling ruling, @Nullable Upstream upstream) {}
