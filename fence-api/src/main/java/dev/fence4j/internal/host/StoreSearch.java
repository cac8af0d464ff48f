package dev.fence4j.internal.host;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.fence4j.internal.host.StoreList.Store;
import dev.fence4j.internal.host.StoreList.When;
import dev.fence4j.internal.util.FileStart;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Finds the credential stores that have no fixed name, and so are looked for at each launch. */
record StoreSearch(Set<Path> gradleHomes, Set<Path> cargoHomes) {
  private static final Path TMP = Path.of("/tmp");
  private static final Pattern TICKETS = Pattern.compile("krb5cc_[\\w.-]+");
  private static final Pattern INIT_SCRIPT = Pattern.compile("(?s).*\\.gradle(\\.kts)?");

  /** cargo includes only files with this ending, so its TOML need not be parsed. */
  private static final Pattern INCLUDED =
      Pattern.compile("\"([^\"\\n]+\\.toml)\"|'([^'\\n]+\\.toml)'");

  private static final int MAX_INCLUDED = 256;

  List<Store> find() {
    List<Store> stores = new ArrayList<>();
    for (Path tickets : entries(TMP, TICKETS)) {
      // Anyone can put a link there, and a deny would hide its target.
      if (Files.isRegularFile(tickets, NOFOLLOW_LINKS) && Files.isReadable(tickets)) {
        stores.add(new Store(BuiltInDeny.file(tickets, StoreList.REASON), 0, When.ALWAYS));
      }
    }
    for (Path home : gradleHomes) {
      List<Path> scripts = entries(home.resolve("init.d"), INIT_SCRIPT);
      scripts.addAll(List.of(home.resolve("init.gradle"), home.resolve("init.gradle.kts")));
      scripts.stream().filter(Logins::inScript).map(StoreSearch::blank).forEach(stores::add);
    }
    for (Path home : cargoHomes) {
      Set<Path> included = new LinkedHashSet<>();
      addIncludes(home.resolve("config"), included);
      addIncludes(home.resolve("config.toml"), included);
      included.stream().filter(Logins::inSettings).map(StoreSearch::blank).forEach(stores::add);
    }
    return stores;
  }

  private static Store blank(Path settings) {
    return new Store(new BuiltInDeny(settings, StoreList.REASON, "", true), 0, When.ALWAYS);
  }

  private static void addIncludes(Path file, Set<Path> found) {
    String text;
    try {
      text =
          file.toFile().isFile() ? new String(FileStart.read(file, Logins.MAX_BYTES), UTF_8) : "";
    } catch (IOException unreadable) {
      // Then cargo cannot follow its includes either.
      return;
    }
    Matcher name = INCLUDED.matcher(text.contains("include") ? text : "");
    while (name.find() && found.size() < MAX_INCLUDED) {
      for (Path other :
          resolve(file.resolveSibling(""), name.group(name.group(1) == null ? 2 : 1))) {
        if (found.add(other)) {
          addIncludes(other, found);
        }
      }
    }
  }

  private static List<Path> entries(Path folder, Pattern names) {
    List<Path> entries = new ArrayList<>();
    String[] listing = folder.toFile().list();
    for (String name : listing == null ? new String[0] : listing) {
      if (names.matcher(name).matches()) {
        entries.addAll(resolve(folder, name));
      }
    }
    return entries;
  }

  /** Empty for a name that the JVM cannot spell, on which no rule could be made. */
  private static List<Path> resolve(Path folder, String name) {
    try {
      return List.of(folder.resolve(name));
    } catch (InvalidPathException unspellable) {
      return List.of();
    }
  }
}
