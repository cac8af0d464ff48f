/** Reads JSON files with the line of each problem, and replaces files in one step. */
@NullMarked
package dev.fence4j.config.internal.json;

import org.jspecify.annotations.NullMarked;
