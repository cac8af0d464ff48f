/** The backend {@code srt}. */
@NullMarked
package dev.fence4j.srt;

import org.jspecify.annotations.NullMarked;
