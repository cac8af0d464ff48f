/** Facts about this machine: real paths, mounts and credential stores. Shared between modules. */
@NullMarked
package dev.fence4j.internal.host;

import org.jspecify.annotations.NullMarked;
