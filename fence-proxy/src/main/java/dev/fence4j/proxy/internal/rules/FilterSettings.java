package dev.fence4j.proxy.internal.rules;

import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletionStage;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/**
 * The rules that a host configures once, on top of each launch's lists.
 *
 * @param decider takes a host and the launch's id
 */
public record FilterSettings(
    List<HostRegex> allowedRegexes,
    List<HostRegex> deniedRegexes,
    List<AddressRange> privateRanges,
    @Nullable BiFunction<String, Optional<String>, CompletionStage<Boolean>> decider) {}
