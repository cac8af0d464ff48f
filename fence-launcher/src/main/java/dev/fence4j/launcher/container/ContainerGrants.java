package dev.fence4j.launcher.container;

import dev.fence4j.FenceException;
import dev.fence4j.PathRule;
import dev.fence4j.internal.host.Checkout;
import dev.fence4j.internal.host.HomeRules;
import dev.fence4j.internal.util.Text;
import dev.fence4j.launcher.plan.MountPlan;
import dev.fence4j.spi.Access;
import dev.fence4j.spi.FileRules;
import dev.fence4j.spi.WrapRequest;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;

/** Which of the host's paths a container gets. It has its image in place of all the others. */
public final class ContainerGrants {
  /** The paths to show, each with its reason. */
  public final Map<Path, String> wanted = new HashMap<>();

  /** The denied paths, each with its reason. */
  public final Map<Path, String> denies = new HashMap<>();

  public final List<String> warnings = new ArrayList<>();
  private final FileRules files;
  private final Predicate<Path> isImages;

  /** {@code isImages} holds for a path that the image supplies, where no host's file can go. */
  public ContainerGrants(FileRules files, Predicate<Path> isImages) throws FenceException {
    this.files = files;
    this.isImages = isImages;
    for (PathRule rule : files.rules()) {
      addRule(rule);
    }
  }

  private void addRule(PathRule rule) throws FenceException {
    Path path = rule.path();
    String reason = rule.reason().isEmpty() ? "the policy" : rule.reason();
    // Every container has these, so a grant needs no mount.
    boolean isDevice = MountPlan.DEVICES.contains(path);
    // The image has its own system folders, and its own tools in place of those in the home.
    boolean isSupplied = rule.origin() == PathRule.Origin.SYSTEM || HomeRules.showsTool(rule);
    if (isSupplied || (isDevice && rule.kind().isGrant())) {
      return;
    }
    if (ImagePaths.isKernel(path)) {
      throw new FenceException(
          FenceException.BAD_PATH,
          "A container has its own /dev, /proc and /sys, so it cannot " + rule + ".",
          "Remove that rule.");
    }
    if (!rule.kind().isGrant()) {
      denies.put(path, reason);
    } else if (!isImages.test(path)) {
      wanted.put(path, reason);
    } else if (rule.kind() == PathRule.Kind.ALLOW_WRITE) {
      throw new FenceException(
          FenceException.BAD_PATH,
          "The image supplies " + Text.quoted(path) + ", so a container cannot " + rule + ".",
          isImages.test(path.resolve("entry"))
              ? "Grant a folder outside the system's."
              : "Grant the folders in it that the command needs.");
    } else if (isImages.test(path.resolve("entry"))) {
      warnings.add(Text.quoted(path) + " is the image's.");
    } else {
      warnings.add(Text.quoted(path) + " is the image's; grant folders in it to see the host's.");
    }
  }

  public void wantIfReadable(Path path, String reason) {
    boolean containersOwn =
        isImages.test(path) || ImagePaths.isKernel(path) || path.equals(MountPlan.TMP);
    if (containersOwn && !wanted.containsKey(path)) {
      warnings.add(Text.quoted(path) + " (" + reason + ") is the container's own.");
    } else if (files.access(path) != Access.NONE) {
      wanted.putIfAbsent(path, reason);
    }
  }

  /** Warns of these symlinks, which lead to a grant on the host and are missing in a container. */
  public void warnOfLinks(Set<Path> links) {
    for (Path link : links) {
      if (!ImagePaths.isSystem(link) && !HomeRules.of(files).toolLinks().contains(link)) {
        warnings.add(
            "The container lacks the symlink " + Text.quoted(link) + "; use the real path.");
      }
    }
  }

  /** For a failure to look at the launch's files. One that has a remedy already is kept. */
  public static FenceException refusal(IOException e) {
    return e instanceof FenceException explained
        ? explained
        : new FenceException(
            FenceException.BAD_PATH,
            "Cannot examine the launch's files: " + Text.printable(e.toString()),
            "Fix what the message names.",
            e);
  }

  /** The checkouts that are granted, or are the working directory. */
  public static List<Checkout> checkouts(WrapRequest request) throws IOException {
    Set<Path> folders = new LinkedHashSet<>(List.of(request.directory()));
    request.files().rules().stream()
        .filter(rule -> rule.kind().isGrant() && !HomeRules.showsTool(rule))
        .forEach(rule -> folders.add(rule.path()));
    List<Checkout> checkouts = new ArrayList<>();
    for (Path folder : folders) {
      if (request.files().access(folder) != Access.NONE) {
        Checkout.at(folder).ifPresent(checkouts::add);
      }
    }
    return checkouts;
  }
}
