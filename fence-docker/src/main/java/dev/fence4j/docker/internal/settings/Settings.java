package dev.fence4j.docker.internal.settings;

import dev.fence4j.FenceException;
import dev.fence4j.docker.internal.engine.ClientConfig;
import dev.fence4j.docker.internal.image.Dockerfiles;
import dev.fence4j.docker.internal.image.Image;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** What a {@code Docker.Builder} was given. At most one of the two image sources is present. */
public record Settings(
    ClientConfig engine,
    Optional<String> image,
    Optional<Dockerfiles> images,
    Optional<Path> home,
    Optional<PersistentMounts> persistent,
    List<ExtraFlag> flags,
    List<ExtraMount> mounts,
    List<Path> shown) {

  /** For the trial, which has no workspace and must not create the persistent folders. */
  public Settings withoutFolders() {
    return new Settings(engine, image, images, home, Optional.empty(), flags, List.of(), List.of());
  }

  public Optional<Image> imageToRun() throws FenceException {
    return images.isPresent()
        ? Optional.of(Image.of(images.get()))
        : image.map(tag -> new Image(tag, false));
  }
}
