package dev.fence4j.docker;

import java.time.Clock;
import java.time.Instant;
import java.time.LocalDate;
import java.time.temporal.ChronoUnit;

/** How often a host offers to {@linkplain Images#refresh refresh} its image. */
public enum Refresh {

  /** Never due. */
  OFF(Long.MAX_VALUE),

  /** Due from the day after the build. */
  DAILY(1),

  /** Due from the seventh day after the build. */
  WEEKLY(7);

  private final long days;

  Refresh(long days) {
    this.days = days;
  }

  /** Counts calendar days in the clock's zone: last night's image is due this morning. */
  public boolean isDue(Instant lastBuilt, Clock clock) {
    LocalDate built = LocalDate.ofInstant(lastBuilt, clock.getZone());
    return ChronoUnit.DAYS.between(built, LocalDate.now(clock)) >= days;
  }
}
