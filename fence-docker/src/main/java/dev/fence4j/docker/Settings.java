package dev.fence4j.docker;

import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** What a {@link Docker.Builder} was given. At most one of the two image sources is present. */
record Settings(
    Engine engine,
    Optional<String> image,
    Optional<Images> images,
    Optional<Path> home,
    Optional<PersistentFolders> persistent,
    List<ExtraFlag> flags,
    List<ExtraMount> mounts,
    List<Path> shown) {

  /** For the trial, which has no workspace to expand and must make nothing of the person's. */
  Settings withoutFolders() {
    return new Settings(engine, image, images, home, Optional.empty(), flags, List.of(), List.of());
  }
}
