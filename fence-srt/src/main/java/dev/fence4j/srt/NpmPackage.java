package dev.fence4j.srt;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.attribute.PosixFilePermission.GROUP_WRITE;
import static java.nio.file.attribute.PosixFilePermission.OTHERS_WRITE;

import dev.fence4j.FenceException;
import dev.fence4j.shaded.jackson.core.JsonParser;
import dev.fence4j.shaded.jackson.core.JsonToken;
import dev.fence4j.spi.CheckRequest;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.UserPrincipal;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** An installed npm package. All of its code runs outside the sandbox, so all of it is admitted. */
record NpmPackage(Path folder, String name, String version, List<String> dependencies) {
  static final String NAME = "@anthropic-ai/sandbox-runtime";

  private static final String MANIFEST = "package.json";

  /** Admits the package whose {@code dist} holds the script, and every package that it loads. */
  static NpmPackage admitAround(Path script, CheckRequest request) throws FenceException {
    Path folder = script.resolveSibling("..").normalize();
    if (!Files.isRegularFile(folder.resolve(MANIFEST))) {
      throw notSrt(script);
    }
    try {
      NpmPackage srt = read(request.admit(folder));
      request.admit(folder.resolve(MANIFEST));
      if (!srt.name().equals(NAME)) {
        throw notSrt(script);
      }
      srt.admitContent(request, new HashSet<>(Set.of(folder)));
      return srt;
    } catch (FenceException e) {
      throw e;
    } catch (IOException | UncheckedIOException e) {
      throw broken("cannot be read: " + e.getMessage(), folder);
    }
  }

  static FenceException notSrt(Path script) {
    return new FenceException(
        FenceException.NOT_ADMITTED,
        "%s is not admitted: it is not the Node script of the package %s, so what it would run is unknown."
            .formatted(script, NAME),
        "If it is a version manager's shim, give the package's dist/cli.js to Srt.Builder.program,"
            + " or put a link to that first on PATH.");
  }

  static FenceException broken(String how, Path folder) {
    return new FenceException(
        FenceException.BACKEND_FAILED,
        "The package in " + folder + " " + how + ".",
        "Reinstall " + NAME + ".");
  }

  /** Streaming, because an ObjectMapper takes as long to set up as srt does to start. */
  private static NpmPackage read(Path folder) throws IOException {
    String name = "";
    String version = "";
    List<String> dependencies = new ArrayList<>();
    try (JsonParser json = Settings.JSON.createParser(folder.resolve(MANIFEST).toFile())) {
      json.nextToken();
      for (String key = json.nextFieldName(); key != null; key = json.nextFieldName()) {
        boolean isObject = json.nextToken() == JsonToken.START_OBJECT;
        if (key.equals("name")) {
          name = json.getText();
        } else if (key.equals("version")) {
          version = json.getText();
        } else if (key.equals("dependencies") && isObject) {
          for (String each = json.nextFieldName(); each != null; each = json.nextFieldName()) {
            dependencies.add(each);
            json.nextToken();
          }
        }
        json.skipChildren();
      }
    }
    if (!version.matches("[\\w.+-]{1,64}")) {
      throw broken("states no version", folder);
    }
    return new NpmPackage(folder, name, version, dependencies);
  }

  /** npm may have put a dependency outside the package's folder, so each is admitted too. */
  private void admitContent(CheckRequest request, Set<Path> seen) throws IOException {
    if (seen.stream().noneMatch(other -> !other.equals(folder) && folder.startsWith(other))) {
      admitFiles(request);
    }
    for (String dependency : dependencies) {
      Path real = request.admit(locate(dependency));
      if (seen.add(real)) {
        read(real).admitContent(request, seen);
      }
    }
  }

  private Path locate(String dependency) throws FenceException {
    for (Path above = folder; above != null; above = above.getParent()) {
      Path candidate = above.resolve("node_modules").resolve(dependency);
      if (Files.isDirectory(candidate)) {
        return candidate;
      }
    }
    throw broken("lacks its dependency " + dependency, folder);
  }

  /** Names only symlinks and other owners' files, since each launch repeats an admission. */
  private void admitFiles(CheckRequest request) throws IOException {
    UserPrincipal owner = Files.getOwner(folder);
    try (Stream<Path> paths = Files.walk(folder)) {
      for (Path path : paths.toList()) {
        PosixFileAttributes file =
            Files.readAttributes(path, PosixFileAttributes.class, NOFOLLOW_LINKS);
        if (file.isSymbolicLink() || !file.owner().equals(owner)) {
          request.admit(path);
        } else if (!Collections.disjoint(file.permissions(), Set.of(GROUP_WRITE, OTHERS_WRITE))) {
          throw new FenceException(
              FenceException.NOT_ADMITTED,
              folder + " is not admitted: its group or other users can write " + path + ".",
              "Run chmod -R go-w on " + folder + ".");
        }
      }
    }
  }
}
