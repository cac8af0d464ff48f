/** The backend {@code seatbelt}, for macOS. */
@NullMarked
package dev.fence4j.seatbelt;

import org.jspecify.annotations.NullMarked;
