package dev.fence4j.internal.host;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.fence4j.FenceException;
import dev.fence4j.internal.host.StoreList.Store;
import dev.fence4j.internal.util.FileStart;
import dev.fence4j.internal.util.OperatingSystem;
import dev.fence4j.internal.util.Recent;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;

/** Where one host's tools keep keys, tokens, cookies and histories. No launch reads these. */
public final class CredentialStores {
  private static final int WORTH_A_LISTING = 8;

  private static final int MAX_SETTINGS = 1 << 16;

  /** A login in a URL, a setting that is named for a secret, or Bundler's login for a host. */
  private static final Pattern LOGIN =
      Pattern.compile(
          "(?i)https?://[^/\\s@]+@|(token|password|secret|_auth|api[_-]?key)[\"']?\\s*[=:]\\s*[\"']?[^\\s\"']|BUNDLE_\\w+:"
              + " \"[^\\s/:]+:[^/]");

  public final LinkSearch links = new LinkSearch();

  /** What a sandbox remembers of its searches for patterns, by the texts that they looked for. */
  public final Recent<Set<String>, NameListings> searches = new Recent<>(4);

  private final Map<String, String> hostEnvironment;
  private final Map<Set<Path>, Stores> byHomes = new ConcurrentHashMap<>();

  public CredentialStores(Map<String, String> hostEnvironment) {
    this.hostEnvironment = hostEnvironment;
  }

  private record Stores(List<Store> all, Map<Path, Set<Path>> byFolder) {}

  /** Lists the stores, and tells {@code paths} which are absent, to save it the look-ups. */
  public List<Store> list(RealPaths paths) throws FenceException {
    Set<Path> homes = homes();
    Stores stores = byHomes.get(homes);
    if (stores == null) {
      StoreList list = new StoreList(homes, hostEnvironment);
      stores = group(list.all(OperatingSystem.MACOS.isCurrent()));
      if (!list.dependsOnDisk) {
        byHomes.put(homes, stores);
      }
    }
    stores.byFolder().forEach(paths::noteAbsent);
    return counting(stores.all());
  }

  private static List<Store> counting(List<Store> all) {
    List<Store> stores = new ArrayList<>(all);
    stores.removeIf(
        store ->
            switch (store.when()) {
              case ALWAYS -> false;
              case ITS_FOLDER_EXISTS -> !Files.isDirectory(store.path().resolveSibling(""));
              case IT_HOLDS_A_LOGIN -> !holdsLogin(store.path());
            });
    return stores;
  }

  /** Whether a settings file holds a login. One that is too long or unreadable is assumed to. */
  public static boolean holdsLogin(Path settings) {
    if (!settings.toFile().isFile()) {
      return false;
    }
    try {
      byte[] bytes = FileStart.read(settings, MAX_SETTINGS);
      return bytes.length == MAX_SETTINGS || LOGIN.matcher(new String(bytes, ISO_8859_1)).find();
    } catch (IOException unreadable) {
      return true;
    }
  }

  /** Where the stores would be, with no link resolved. */
  public List<Path> paths() throws FenceException {
    return list(new RealPaths()).stream().map(Store::path).toList();
  }

  private static Stores group(List<Store> all) {
    Map<Path, Set<Path>> byFolder = new HashMap<>();
    for (Store store : all) {
      for (Path entry = store.path(); entry.getParent() != null; entry = entry.getParent()) {
        byFolder.computeIfAbsent(entry.getParent(), folder -> new HashSet<>()).add(entry);
      }
    }
    byFolder.values().removeIf(entries -> entries.size() < WORTH_A_LISTING);
    return new Stores(all, byFolder);
  }

  /** The JVM takes user.home from the password file, while most tools go by HOME. */
  public Set<Path> homes() throws FenceException {
    Set<Path> homes = new LinkedHashSet<>();
    for (String home :
        List.of(hostEnvironment.getOrDefault("HOME", ""), System.getProperty("user.home", ""))) {
      if (home.startsWith("/")) {
        homes.add(FileNames.path(home, "The home folder"));
      }
    }
    return homes;
  }

  /** The host's variables, which may hold secrets. */
  public Map<String, String> hostEnvironment() {
    return hostEnvironment;
  }

  public PersonalGit git() throws FenceException {
    return PersonalGit.of(hostEnvironment);
  }

  /** Whether the store is a file that a variable has moved from its usual place. */
  public boolean isMoved(Store store) throws FenceException {
    return store.builtIn().blank() != null
        && new StoreList(homes(), Map.of())
            .all(OperatingSystem.MACOS.isCurrent()).stream()
                .noneMatch(usual -> usual.path().equals(store.path()));
  }
}
