import org.jspecify.annotations.NullMarked;

/** The Docker backend, with its images and containers. */
@NullMarked
module dev.fence4j.docker {
  requires transitive dev.fence4j;
  requires dev.fence4j.launcher;

  exports dev.fence4j.docker;

  provides dev.fence4j.spi.Fence with
      dev.fence4j.docker.Docker;
}
