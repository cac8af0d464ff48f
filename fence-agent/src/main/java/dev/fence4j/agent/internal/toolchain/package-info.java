/** Sets up each build tool: its private caches, its settings and its registries. */
@NullMarked
package dev.fence4j.agent.internal.toolchain;

import org.jspecify.annotations.NullMarked;
