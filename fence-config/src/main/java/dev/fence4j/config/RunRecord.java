package dev.fence4j.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fence4j.Ending;
import dev.fence4j.Event;
import dev.fence4j.Guarantee;
import dev.fence4j.HostChange;
import dev.fence4j.Mode;
import dev.fence4j.Outcome;
import dev.fence4j.PathRule;
import dev.fence4j.Plan;
import dev.fence4j.ResourceUsage;
import dev.fence4j.Watching;
import dev.fence4j.config.internal.json.AtomicFile;
import dev.fence4j.config.internal.json.JsonWriter;
import dev.fence4j.config.internal.json.Limits;
import dev.fence4j.config.internal.records.RecordData;
import dev.fence4j.config.internal.records.RecordFile;
import dev.fence4j.config.internal.records.RecordFormat;
import dev.fence4j.config.internal.records.RecordText;
import dev.fence4j.config.internal.records.RuleList;
import dev.fence4j.internal.util.Trees;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * What one launch was allowed and what it did, for an audit. Immutable.
 *
 * <p>It holds no argument, no output and no variable's value. For values that the child put in a
 * path or a host name, see {@link Plan#redact}. The child chooses those paths and names, so {@link
 * #toString} and {@link #toJson} escape their control characters. The accessors do not.
 */
public final class RunRecord {
  private final RecordData data;

  RunRecord(RecordData data) {
    this.data = data;
  }

  /** The record of an ended launch. */
  public static RunRecord of(Outcome outcome) {
    return new RunRecord(RecordData.of(outcome));
  }

  /** Reads what {@link #write} wrote, in this release or an earlier one. */
  public static RunRecord read(Path file) throws ConfigException {
    return new RunRecord(RecordFile.read(file.toAbsolutePath()));
  }

  /**
   * Gives the lines of a stored record's {@link #toString}, with one event in memory at a time. A
   * file that {@link #read} would refuse gives no line.
   */
  public static void readText(Path file, Consumer<String> lines) throws ConfigException {
    RecordFile.readText(file.toAbsolutePath(), lines);
  }

  /** Checks the place that {@link #write} will use, so that a long run is not wasted. */
  public static void checkWritable(Path file) throws ConfigException {
    AtomicFile.checkWritable(file.toAbsolutePath());
  }

  /**
   * Replaces the file in one step, readable by its owner alone. A link at its name is replaced, and
   * one on the way to it is refused.
   */
  public void write(Path file) throws IOException {
    AtomicFile.write(file.toAbsolutePath(), this::writeTo, Limits.RECORD, Trees.PRIVATE_FILE);
  }

  /** The text that {@link #write} writes. */
  public String toJson() {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try {
      writeTo(bytes);
    } catch (IOException e) {
      throw new UncheckedIOException("The text goes to memory", e);
    }
    return bytes.toString(UTF_8);
  }

  private void writeTo(OutputStream out) throws IOException {
    JsonWriter.write(RecordFormat.write(data), out);
  }

  /** As {@link Plan#launchId}. */
  public String launchId() {
    return data.launchId();
  }

  /** As {@link Plan#backend}. */
  public String backend() {
    return data.backend().id();
  }

  /** As {@link dev.fence4j.Check#version}. */
  public Optional<String> backendVersion() {
    return data.backend().version();
  }

  /** As {@link dev.fence4j.Check#versionTested}. */
  public boolean versionTested() {
    return data.backend().tested();
  }

  /** What the backend's trial showed, a line each. */
  public List<String> trial() {
    return data.backend().trial();
  }

  /** What the backend itself granted or hid, beyond the policy. */
  public List<PathRule> backendRules() {
    return data.backend().rules();
  }

  /** The command's first word, cut at any space or equals sign. */
  public String program() {
    return data.command().program();
  }

  /** How many arguments followed the program. */
  public int argumentCount() {
    return data.command().argumentCount();
  }

  /** As text, since the record may be read on another machine. */
  public String directory() {
    return data.command().directory();
  }

  /** As {@link Plan#environmentNames}. */
  public List<String> environmentNames() {
    return data.command().variables();
  }

  /** As {@link dev.fence4j.Policy#digest}. */
  public String policyDigest() {
    return data.policy().digest();
  }

  /** As {@link dev.fence4j.Policy#mode}. */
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

  /** As {@link dev.fence4j.Policy#confinesReads}. */
  public boolean confinesReads() {
    return data.policy().confinesReads();
  }

  /** As {@link dev.fence4j.Policy#hasPrivateHome}. */
  public boolean hasPrivateHome() {
    return data.policy().hasPrivateHome();
  }

  /** As {@link dev.fence4j.Policy#allowedHosts}. */
  public List<String> allowedHosts() {
    return data.policy().allowedHosts();
  }

  /** As {@link dev.fence4j.Policy#deniedHosts}. */
  public List<String> deniedHosts() {
    return data.policy().deniedHosts();
  }

  /** As {@link dev.fence4j.Policy#allowsAllNetwork}. */
  public boolean allowsAllNetwork() {
    return data.policy().allNetwork();
  }

  /** As {@link dev.fence4j.Policy#allowedRequests}. */
  public List<String> allowedRequests() {
    return data.policy().lists().getOrDefault(RuleList.REQUESTS, List.of());
  }

  /** The variable, hosts and headers of each key, as text. A record has no key's value. */
  public List<String> keys() {
    return data.policy().lists().getOrDefault(RuleList.KEYS, List.of());
  }

  /** As {@link dev.fence4j.ResourceLimits#entries}. */
  public List<String> limits() {
    return data.policy().lists().getOrDefault(RuleList.LIMITS, List.of());
  }

  /** As {@link Plan#toleratedGaps}. */
  public Set<Guarantee> toleratedGaps() {
    return Collections.unmodifiableSet(new LinkedHashSet<>(data.policy().toleratedGaps()));
  }

  /** As {@link Outcome#started}. */
  public Instant started() {
    return data.result().started();
  }

  /** As {@link Outcome#ended}. */
  public Instant ended() {
    return data.result().ended();
  }

  /** As {@link Outcome#exitCode}. */
  public int exitCode() {
    return data.result().exitCode();
  }

  /** As {@link Outcome#ending}. Empty in a record of an earlier release. */
  public Optional<Ending> ending() {
    return data.result().ending();
  }

  /** As {@link Outcome#usage}. Empty if it was not measured. */
  public Optional<ResourceUsage> usage() {
    return data.result().usage();
  }

  /** As {@link Outcome#timedOut}. */
  public boolean timedOut() {
    return data.result().timedOut();
  }

  /** The messages of {@link Outcome#failures}. */
  public List<String> failures() {
    return data.result().failures();
  }

  /** The texts of {@link Outcome#notices}. */
  public List<String> notices() {
    return data.result().notices();
  }

  /** As {@link Outcome#hostChanges}. They apply on top of the two lists of hosts. */
  public List<HostChange> hostChanges() {
    return data.result().hostChanges();
  }

  /** As {@link Plan#warnings}. */
  public List<String> warnings() {
    return data.warnings();
  }

  /** As {@link Outcome#watching}. */
  public Watching watching() {
    return data.watching();
  }

  /** As {@link Outcome#refusals}. */
  public List<Event> refusals() {
    return data.refusals().all();
  }

  /** As {@link Outcome#refusalsTruncated}. */
  public boolean refusalsTruncated() {
    return data.refusals().truncated();
  }

  /** What Monitor saw; otherwise empty. */
  public List<Event> activity() {
    return data.activity().all();
  }

  /** As {@link Outcome#activityTruncated}. */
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

  /** The whole record, laid out for reading. */
  @Override
  public String toString() {
    StringBuilder text = new StringBuilder();
    RecordText.write(data, line -> text.append(line).append('\n'));
    return text.toString();
  }
}
