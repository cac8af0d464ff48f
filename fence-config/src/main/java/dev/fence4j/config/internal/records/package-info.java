/** The content of a run record, its JSON format and its text view. */
@NullMarked
package dev.fence4j.config.internal.records;

import org.jspecify.annotations.NullMarked;
