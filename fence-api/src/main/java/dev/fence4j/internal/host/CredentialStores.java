package dev.fence4j.internal.host;

import dev.fence4j.FenceException;
import dev.fence4j.internal.host.StoreList.Store;
import dev.fence4j.internal.util.OperatingSystem;
import dev.fence4j.internal.util.Recent;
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

/** Where one host's tools keep keys, tokens, cookies and histories. No launch reads these. */
public final class CredentialStores {
  private static final int WORTH_A_LISTING = 8;

  public final LinkSearch links = new LinkSearch();

  /** What a sandbox remembers of its searches for patterns, by the texts that they looked for. */
  public final Recent<Set<String>, NameListings> searches = new Recent<>(4);

  private final Map<String, String> hostEnvironment;
  private final Map<Set<Path>, Stores> byHomes = new ConcurrentHashMap<>();

  public CredentialStores(Map<String, String> hostEnvironment) {
    this.hostEnvironment = hostEnvironment;
  }

  private record Stores(List<Store> all, Map<Path, Set<Path>> byFolder, StoreSearch search) {}

  /** Lists the stores, and tells {@code paths} which are absent, to save it the look-ups. */
  public List<Store> list(RealPaths paths) throws FenceException {
    Set<Path> homes = homes();
    Stores stores = byHomes.get(homes);
    if (stores == null) {
      StoreList list = new StoreList(homes, hostEnvironment);
      StoreSearch search = new StoreSearch(list.gradleHomes(), list.cargoHomes());
      stores = group(list.all(OperatingSystem.MACOS.isCurrent()), search);
      if (!list.dependsOnDisk) {
        byHomes.put(homes, stores);
      }
    }
    stores.byFolder().forEach(paths::noteAbsent);
    List<Store> present = counting(stores.all());
    present.addAll(stores.search().find());
    return present;
  }

  private static List<Store> counting(List<Store> all) {
    List<Store> stores = new ArrayList<>(all);
    stores.removeIf(
        store ->
            switch (store.when()) {
              case ALWAYS -> false;
              case ITS_FOLDER_EXISTS -> !Files.isDirectory(store.path().resolveSibling(""));
              case IT_HOLDS_A_LOGIN -> !Logins.inSettings(store.path());
            });
    return stores;
  }

  /** Where the stores would be, with no link resolved. */
  public List<Path> paths() throws FenceException {
    return list(new RealPaths()).stream().map(Store::path).toList();
  }

  private static Stores group(List<Store> all, StoreSearch search) {
    Map<Path, Set<Path>> byFolder = new HashMap<>();
    for (Store store : all) {
      for (Path entry = store.path(); entry.getParent() != null; entry = entry.getParent()) {
        byFolder.computeIfAbsent(entry.getParent(), folder -> new HashSet<>()).add(entry);
      }
    }
    byFolder.values().removeIf(entries -> entries.size() < WORTH_A_LISTING);
    return new Stores(all, byFolder, search);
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
