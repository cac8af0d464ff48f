package dev.fence4j.spi;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** What a backend's check found, handed back to it at each launch. Immutable. */
public final class Mechanism {
  /** Nothing found. Start from here with the {@code with} methods. */
  public static final Mechanism ABSENT =
      new Mechanism(
          Optional.empty(),
          false,
          List.of(),
          Map.of(),
          List.of("bash", "-c", ": </dev/tcp/$1/$2", "probe"));

  /** The name of the fact that says, for a person, what keeps limits on this machine. */
  public static final String LIMITS = "limits";

  private final Optional<String> version;
  private final boolean versionTested;
  private final List<String> testedVersions;
  private final Map<String, String> facts;
  private final List<String> connectProbe;

  private Mechanism(
      Optional<String> version,
      boolean versionTested,
      List<String> testedVersions,
      Map<String, String> facts,
      List<String> connectProbe) {
    this.version = version;
    this.versionTested = versionTested;
    this.testedVersions = testedVersions;
    this.facts = facts;
    this.connectProbe = connectProbe;
  }

  /** The mechanism's version. An untested one is warned about once and is not refused. */
  public Mechanism withVersion(String version, boolean tested) {
    return new Mechanism(Optional.of(version), tested, List.of(), facts, connectProbe);
  }

  /** As {@link #withVersion(String, boolean)}, with the versions for the warning to name. */
  public Mechanism withVersion(String version, List<String> tested) {
    return new Mechanism(
        Optional.of(version), tested.contains(version), List.copyOf(tested), facts, connectProbe);
  }

  /** Something that the backend wants back later, such as a program's path. */
  public Mechanism withFact(String name, String value) {
    Map<String, String> all = new HashMap<>(facts);
    all.put(name, value);
    return new Mechanism(version, versionTested, testedVersions, Map.copyOf(all), connectProbe);
  }

  /**
   * The command with which the trial tries a direct TCP connection, both inside and outside the
   * fence. An address and a port are appended. The default uses bash.
   */
  public Mechanism withConnectProbe(List<String> argv) {
    return new Mechanism(version, versionTested, testedVersions, facts, List.copyOf(argv));
  }

  /** What {@code withVersion} set. */
  public Optional<String> version() {
    return version;
  }

  /** Whether the backend was tested with that version. */
  public boolean versionTested() {
    return versionTested;
  }

  /** The versions for a warning to name; may be empty. */
  public List<String> testedVersions() {
    return testedVersions;
  }

  /** What {@link #withFact} set under this name. */
  public Optional<String> fact(String name) {
    return Optional.ofNullable(facts.get(name));
  }

  /** What {@link #withConnectProbe} set, or the default. */
  public List<String> connectProbe() {
    return connectProbe;
  }
}
