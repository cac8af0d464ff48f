package dev.fence4j.examples.backend;

import dev.fence4j.FenceException;
import dev.fence4j.Guarantee;
import dev.fence4j.PathRule;
import dev.fence4j.spi.Access;
import dev.fence4j.spi.CheckRequest;
import dev.fence4j.spi.Fence;
import dev.fence4j.spi.Mechanism;
import dev.fence4j.spi.Region;
import dev.fence4j.spi.ShellScript;
import dev.fence4j.spi.WrapRequest;
import dev.fence4j.spi.Wrapping;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * A backend made of bwrap's options alone. It is for reading: the backend bubblewrap keeps more.
 */
public final class PlainBwrap implements Fence {
  private static final String BWRAP = "bwrap";

  @Override
  public String id() {
    return "plain-bwrap";
  }

  @Override
  public Mechanism check(CheckRequest request) throws FenceException {
    Optional<Path> found = request.find(BWRAP);
    if (found.isEmpty()) {
      throw new FenceException(
          FenceException.BACKEND_MISSING,
          "bwrap is not on the PATH.",
          "Install the package bubblewrap.");
    }
    Path bwrap = request.admit(found.get());
    return Mechanism.ABSENT
        .withVersion(request.ask(bwrap, "--version"), List.of("bubblewrap 0.12.0"))
        .withFact(BWRAP, bwrap.toString());
  }

  /**
   * Two gaps refuse every launch that does not tolerate them. A read-only mount does not close a
   * Unix socket, and root can change the mode of the devices that bwrap binds.
   */
  @Override
  public Set<Guarantee> guarantees(Mechanism mechanism) {
    return Set.of(
        Guarantee.WRITES_CONFINED,
        Guarantee.READ_DENY,
        Guarantee.LIVE_FILES,
        Guarantee.SIGNALS_CONFINED,
        Guarantee.HOST_ENVIRONMENT_HIDDEN,
        Guarantee.NETWORK_CLOSED,
        Guarantee.OPEN_NETWORK,
        Guarantee.OWN_SERVERS,
        Guarantee.OWN_UDP);
  }

  @Override
  public Wrapping wrap(WrapRequest request) throws FenceException {
    // The child can read bwrap's variables in /proc, so the spawner's must not reach bwrap.
    List<String> argv = new ArrayList<>(List.of("/usr/bin/env", "-i"));
    argv.add(request.mechanism().fact(BWRAP).orElse(BWRAP));
    Collections.addAll(argv, "--unshare-all", "--new-session", "--cap-drop", "ALL");
    if (request.openNetwork()) {
      argv.add("--share-net");
    }

    List<String> seals = new ArrayList<>(List.of("--remount-ro", "/proc"));
    for (Region region : request.files().regions()) {
      String path = region.path().toString();
      if (!region.exists()) {
        continue;
      }
      if (region.access() != Access.NONE) {
        Collections.addAll(
            argv, region.access() == Access.WRITE ? "--bind" : "--ro-bind", path, path);
      } else if (region.isFolder()) {
        // Sealed last, once bwrap has made the mount points of the regions beneath it.
        Collections.addAll(argv, "--tmpfs", path);
        Collections.addAll(seals, "--remount-ro", path);
      } else {
        Collections.addAll(argv, "--ro-bind", request.mask(false).toString(), path);
      }
    }

    ShellScript script = ShellScript.of(request);
    String file = script.file().path().toString();
    Collections.addAll(argv, "--ro-bind", file, file, "--dev", "/dev", "--proc", "/proc");
    argv.addAll(seals);
    argv.add("--");
    argv.addAll(script.argv());
    return Wrapping.builder(argv)
        .file(script.file())
        .backendRule(
            PathRule.of(PathRule.Kind.ALLOW_WRITE, Path.of("/dev"), "private to the launch"))
        .backendRule(
            PathRule.of(PathRule.Kind.ALLOW_READ, Path.of("/proc"), "private to the launch"))
        .warning("A denied path that the host makes or replaces during the launch is open.")
        .warning("The host's FIFOs and inherited files can be written.")
        .build();
  }
}
