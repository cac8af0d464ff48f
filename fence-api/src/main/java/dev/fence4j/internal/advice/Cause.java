package dev.fence4j.internal.advice;

import java.util.Optional;

/**
 * Why something was refused. Refusals with equal causes are explained together.
 *
 * @param reason a clause
 * @param action a sentence that says what to do
 */
record Cause(String reason, String action, Optional<Remedy> remedy) {
  static final String DO_WITHOUT = "It should stay closed: do the work without it.";

  static Cause closed(String reason, String action) {
    return new Cause(reason, action, Optional.empty());
  }

  static Cause allowedBy(String kind, Object value, String reason, String action) {
    return new Cause(reason, action, Optional.of(new Remedy(kind, value.toString())));
  }
}
