package dev.fence4j.config;

import dev.fence4j.Event;
import dev.fence4j.Guarantee;
import dev.fence4j.Mode;
import dev.fence4j.Outcome;
import dev.fence4j.PathRule;
import dev.fence4j.Plan;
import dev.fence4j.Watching;
import dev.fence4j.spi.HostRules;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What one launch was allowed and what it did, for an audit. Immutable.
 *
 * <p>It holds no argument, no output and no variable's value; see {@link Plan#redact} for values
 * that the child put in a path or a host. Those targets are the child's text: {@link #toString} and
 * {@link #toJson} escape their control characters, and the accessors do not.
 */
public final class RunRecord {
  private final RecordData data;

  RunRecord(RecordData data) {
    this.data = data;
  }

  public static RunRecord of(Outcome outcome) {
    return new RunRecord(RecordData.of(outcome));
  }

  public static RunRecord read(Path file) throws ConfigException {
    return new RunRecord(
        RecordFormat.read(Source.read(file.toAbsolutePath(), Limits.RECORD).parse()));
  }

  /** Refuses now a place that {@link #write} would refuse after a long run. */
  public static void checkWritable(Path file) throws ConfigException {
    AtomicFile.checkWritable(file.toAbsolutePath());
  }

  /**
   * Replaces the file in one step, readable by its owner alone. A link at its name is replaced, and
   * one on the way to it is refused.
   */
  public void write(Path file) throws IOException {
    AtomicFile.write(file.toAbsolutePath(), toJson(), Limits.RECORD, AtomicFile.PRIVATE);
  }

  public String toJson() {
    return JsonWriter.write(RecordFormat.write(data));
  }

  public String launchId() {
    return data.launchId();
  }

  public String backend() {
    return data.backend().id();
  }

  public Optional<String> backendVersion() {
    return data.backend().version();
  }

  public boolean versionTested() {
    return data.backend().tested();
  }

  /** What the backend's trial showed, a line each. */
  public List<String> trial() {
    return data.backend().trial();
  }

  /** What the backend granted or hid of its own accord. */
  public List<PathRule> backendRules() {
    return data.backend().rules();
  }

  /** The command's first word, cut at any space or equals sign. */
  public String program() {
    return data.command().program();
  }

  public int argumentCount() {
    return data.command().argumentCount();
  }

  /** As text, since the record may be read on another machine. */
  public String directory() {
    return data.command().directory();
  }

  public List<String> environmentNames() {
    return data.command().variables();
  }

  public String policyDigest() {
    return data.policy().digest();
  }

  public Mode mode() {
    return data.policy().mode();
  }

  /** False under Monitor, and with the fence off. */
  public boolean enforced() {
    return data.policy().enforced();
  }

  /** As {@link Plan#rules}. */
  public List<PathRule> rules() {
    return data.policy().paths();
  }

  public boolean confinesReads() {
    return data.policy().confinesReads();
  }

  public HostRules hostRules() {
    return data.policy().hosts();
  }

  public boolean allowsAllNetwork() {
    return data.policy().allNetwork();
  }

  public List<Guarantee> toleratedGaps() {
    return data.policy().toleratedGaps();
  }

  public Instant started() {
    return data.ending().started();
  }

  public Instant ended() {
    return data.ending().ended();
  }

  public int exitCode() {
    return data.ending().exitCode();
  }

  public boolean timedOut() {
    return data.ending().timedOut();
  }

  public List<String> cleanupFailures() {
    return data.ending().cleanupFailures();
  }

  public List<String> warnings() {
    return data.warnings();
  }

  public Watching watching() {
    return data.watching();
  }

  public List<Event> refusals() {
    return data.refusals().all();
  }

  public boolean refusalsTruncated() {
    return data.refusals().truncated();
  }

  /** What Monitor saw; otherwise empty. */
  public List<Event> activity() {
    return data.activity().all();
  }

  public boolean activityTruncated() {
    return data.activity().truncated();
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof RunRecord that && toJson().equals(that.toJson());
  }

  @Override
  public int hashCode() {
    return launchId().hashCode();
  }

  /** The whole record, laid out for a person. */
  @Override
  public String toString() {
    return RecordText.of(this);
  }
}
