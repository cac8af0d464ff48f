/** Measurements, each as a ratio to a baseline in the same run. */
@NullMarked
package dev.fence4j.benchmarks;

import org.jspecify.annotations.NullMarked;
