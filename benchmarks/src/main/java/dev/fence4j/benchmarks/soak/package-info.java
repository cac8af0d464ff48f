/** Load and faults, judged from outside. Start it with {@code benchmarks/soak}. */
@NullMarked
package dev.fence4j.benchmarks.soak;

import org.jspecify.annotations.NullMarked;
