/** {@link FenceContract} for a backend's tests, and {@link FakeFence} for a host's. */
@NullMarked
package dev.fence4j.testkit;

import org.jspecify.annotations.NullMarked;
