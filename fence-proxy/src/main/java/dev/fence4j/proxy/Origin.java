package dev.fence4j.proxy;

import dev.fence4j.internal.net.Endpoint;
import org.jspecify.annotations.Nullable;

/**
 * A connection that was approved and made.
 *
 * @param upstream the company's proxy, if that is what {@code wire} leads to
 */
record Origin(Wire wire, Endpoint target, Decision decision, @Nullable Upstream upstream) {}
