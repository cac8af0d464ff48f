package dev.fence4j.internal.advice;

import dev.fence4j.Event;
import java.util.List;
import java.util.Optional;

/** The refusals that have one cause, with the text for them. No remedy means to keep it closed. */
public record Explanation(String text, List<Event> refusals, Optional<Remedy> remedy) {}
